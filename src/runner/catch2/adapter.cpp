#include "runner/catch2/adapter.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <catch2/catch_session.hpp>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

namespace hipsweep {
namespace {

using nlohmann::json;

int cases_started = 0;
int cases_skipped = 0;

// The driver judges the cells, and ends when this process does.
std::FILE* start_driver(const std::string& build) {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  if (fork() == 0) {
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    setenv("PYTHONPATH", HIPSWEEP_SOURCE_ROOT, 1);
    const std::string python = build + "/python";
    execl(python.c_str(), "python", "-P", "-m", "driver.run.cases", build.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  return fdopen(ends[0], "r");
}

json ask_driver(const json& request) {
  const char* const named = std::getenv("HIPSWEEP_BUILD_DIR");
  const std::string build = named != nullptr ? named : ".";
  static std::FILE* const driver = start_driver(build);
  std::string line = request.dump() + "\n";
  send(fileno(driver), line.data(), line.size(), MSG_NOSIGNAL);
  line.clear();
  for (int letter = 0; (letter = std::fgetc(driver)) != EOF;) {
    if (letter == '\n') return json::parse(line);
    line += static_cast<char>(letter);
  }
  return {"fail", "nothing answers in " + build + "; set HIPSWEEP_BUILD_DIR to a build"};
}

}  // namespace

void check_cell(const char* unit, const char* cell) {
  ++cases_started;
  const auto [outcome, text] = ask_driver({unit, cell}).get<std::array<std::string, 2>>();
  if (outcome == "skip") {
    ++cases_skipped;
    SKIP(text);
  }
  if (outcome == "warn") {
    WARN(text);
  } else if (outcome != "pass") {
    FAIL(text);
  }
  SUCCEED();
}

}  // namespace hipsweep

// Catch2 gives 4 both for four failures and for "all skipped"; Meson wants 77 for the latter.
int main(int count, char** words) {
  const int status = Catch::Session().run(count, words);
  if (hipsweep::cases_started != 0 && hipsweep::cases_skipped == hipsweep::cases_started) return 77;
  return status == 0 ? 0 : 1;
}
