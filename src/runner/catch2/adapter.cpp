#include "runner/catch2/adapter.hpp"

#include <catch2/catch_session.hpp>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runner/core/child.hpp"

namespace hipsweep {
namespace {

using nlohmann::json;

int cases_started = 0;
int cases_skipped = 0;

json ask_driver(const json& request) {
  const char* const named = std::getenv("HIPSWEEP_BUILD_DIR");
  static const std::string build = named != nullptr ? named : ".";
  static Child driver({"/usr/bin/env", std::string("PYTHONPATH=") + HIPSWEEP_SOURCE_ROOT,
                       build + "/python", "-P", "-m", "driver.run.cases", build});
  driver.send(request.dump());
  if (const std::optional<std::string> line = driver.receive()) return json::parse(*line);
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
