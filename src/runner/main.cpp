// hipsweep-runner BUILD_DIR [--device N]: runs cells for requests on stdin.
// It starts a copy of itself, with --worker, to do the work.
#include <iostream>

#include "runner/core/errors.hpp"
#include "runner/supervisor.hpp"
#include "runner/worker.hpp"

int main(int count, char** words) {
  using namespace hipsweep;
  std::ios::sync_with_stdio(false);
  std::vector<std::string> command(words, words + count);
  try {
    Options options;
    bool is_worker = false;
    for (std::size_t i = 1; i < command.size(); ++i) {
      const bool has_value = i + 1 < command.size();
      if (command[i] == "--worker") {
        is_worker = true;
      } else if (command[i] == "--device" && has_value) {
        options.device = std::stoi(command[++i]);
      } else {
        options.build_dir = command[i];
      }
    }
    if (options.build_dir.empty()) {
      throw UsageError("usage: hipsweep-runner BUILD_DIR [--device N]");
    }
    if (is_worker) return serve_as_worker(options);
    command.front() = "/proc/self/exe";
    command.emplace_back("--worker");
    return serve_as_supervisor(command);
  } catch (const std::exception& error) {
    std::cout << protocol_line({{"error", error.what()}}) << '\n';
    return 2;
  }
}
