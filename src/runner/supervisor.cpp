#include "runner/supervisor.hpp"

#include <iostream>
#include <variant>

#include "runner/core/child.hpp"
#include "runner/core/errors.hpp"
#include "runner/core/record.hpp"
#include "runner/worker.hpp"

namespace hipsweep {
namespace {

struct Mishap {
  std::string verdict;
  std::string reason;
};

std::chrono::seconds patience() {
  const char* const setting = std::getenv("HIPSWEEP_TIMEOUT");
  if (setting == nullptr) return std::chrono::seconds(60);
  const long seconds = std::strtol(setting, nullptr, 10);
  if (seconds <= 0) throw UsageError("HIPSWEEP_TIMEOUT must be a whole number of seconds above 0");
  return std::chrono::seconds(seconds);
}

// Relays one request's progress and gives the worker's answer, unless the worker fails first.
std::variant<std::string, Mishap> relay(Child& worker, const std::string& request,
                                        std::chrono::seconds limit) {
  worker.send(request);
  while (const std::optional<std::string> line = worker.receive(limit)) {
    if (line->starts_with(R"({"crash")")) return Mishap{"crash", Json::parse(*line).at("crash")};
    if (!line->starts_with(R"({"progress")")) return *line;
    std::cout << *line << '\n' << std::flush;
  }
  if (!worker.timed_out()) return Mishap{"crash", "the worker died: " + worker.stop()};
  return Mishap{"timeout",
                "the kernel made no progress for " + std::to_string(limit.count()) + " s"};
}

std::string answer_for(const Mishap& mishap, const Json& request) {
  if (request.at("op") != "run") {
    return protocol_line({{"error", mishap.verdict + ": " + mishap.reason}});
  }
  const Record record{
      .cell = request.at("cell"), .verdict = mishap.verdict, .reason = mishap.reason};
  return protocol_line({{"record", record.json()}});
}

}  // namespace

int serve_as_supervisor(const std::vector<std::string>& worker_command) {
  const std::chrono::seconds limit = patience();
  std::optional<Child> worker;
  for (std::string line; std::getline(std::cin, line);) {
    if (!worker) worker.emplace(worker_command);
    const std::variant<std::string, Mishap> outcome = relay(*worker, line, limit);
    const Mishap* const mishap = std::get_if<Mishap>(&outcome);
    const std::string answer =
        mishap != nullptr ? answer_for(*mishap, Json::parse(line)) : std::get<std::string>(outcome);
    // A worker also ends after a fatal error, and the next cell must not be blamed for that.
    if (mishap != nullptr || answer.ends_with(R"("fatal":true})")) worker.reset();
    std::cout << answer << '\n' << std::flush;
  }
  return 0;
}

}  // namespace hipsweep
