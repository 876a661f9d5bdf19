#include "runner/worker.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <iostream>

#include "runner/core/errors.hpp"
#include "runner/requests.hpp"

namespace hipsweep {

std::string protocol_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

int serve_as_worker(const Options& options) {
  // What a kernel prints must not be taken for an answer.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answers(fdopen(dup(STDOUT_FILENO), "w"),
                                                                std::fclose);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const auto send = [&](const Json& message) {
    std::fprintf(answers.get(), "%s\n", protocol_line(message).c_str());
    std::fflush(answers.get());
  };
  // A crash is an ordinary verdict, and leaves no core file or message.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  setenv("HIPSWEEP_EMU_SILENT_TRAPS", "1", 1);
  // Work is spread over the cores by running several workers.
  setenv("HIPSWEEP_EMU_THREADS", "1", 0);

  using Clock = std::chrono::steady_clock;
  auto last_word = Clock::now();
  const auto progress = [&](u64 done, u64 total) {
    if (Clock::now() - last_word < std::chrono::milliseconds(200)) return;
    send({{"progress", {{"done", done}, {"total", total}}}});
    last_word = Clock::now();
  };

  Session session(options);
  for (std::string line; std::getline(std::cin, line);) {
    last_word = Clock::now();
    try {
      send(answer(session, Json::parse(line), progress));
    } catch (const UsageError& error) {
      send({{"error", error.what()}});
    } catch (const Unrunnable& error) {
      send({{"error", error.what()}, {"stop", true}});
    } catch (const DeviceError& error) {
      send({{"crash", error.what()}});
      return 1;
    } catch (const std::exception& error) {
      send({{"error", error.what()}, {"fatal", true}});
      return 1;
    }
  }
  return 0;
}

}  // namespace hipsweep
