#include "runner/supervisor.hpp"

#include <iostream>

#include "runner/child.hpp"
#include "runner/errors.hpp"
#include "runner/record.hpp"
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

// Relays one request's progress and answer, unless the worker fails first.
std::optional<Mishap> relay(Child& worker, const std::string& request, std::chrono::seconds limit) {
  worker.send(request);
  while (const std::optional<std::string> line = worker.receive(limit)) {
    if (line->starts_with(R"({"crash")")) return {{"crash", Json::parse(*line).at("crash")}};
    std::cout << *line << '\n' << std::flush;
    if (!line->starts_with(R"({"progress")")) return std::nullopt;
  }
  if (!worker.timed_out()) return {{"crash", "the worker died: " + worker.stop()}};
  return {{"timeout", "the kernel made no progress for " + std::to_string(limit.count()) + " s"}};
}

}  // namespace

int serve_as_supervisor(const Options& options, const std::vector<std::string>& worker_command) {
  const Session session(options);
  const std::chrono::seconds limit = patience();
  std::optional<Child> worker;
  for (std::string line; std::getline(std::cin, line);) {
    if (!worker) worker.emplace(worker_command);
    const std::optional<Mishap> mishap = relay(*worker, line, limit);
    if (!mishap) continue;
    worker.reset();
    const Json request = Json::parse(line);
    Json reply{{"error", mishap->verdict + ": " + mishap->reason}};
    if (request.at("op") == "run") {
      const Record record{
          .cell = request.at("cell"), .verdict = mishap->verdict, .reason = mishap->reason};
      reply = {{"record", finish(record, session.known())}};
    }
    std::cout << protocol_line(reply) << '\n' << std::flush;
  }
  return 0;
}

}  // namespace hipsweep
