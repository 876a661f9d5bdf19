// Prints each finding once, and changes the exit status when the program ends.
// See findings.hpp.
#include "sim/runtime/findings.hpp"

#include <execinfo.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>

namespace hipsweep::runtime {
namespace {

std::atomic<bool> has_findings = false;

// It is registered before the program's own handlers and destructors, and so runs after them.
[[gnu::constructor(101)]] void watch_exit_status() {
  on_exit(
      [](int status, void* /*unused*/) {
        if (status % 256 == 0 && has_findings) stop();
      },
      nullptr);
}

Checking configured_checking() {
  if (std::getenv("HIPSWEEP_EMU_SILENT_TRAPS") != nullptr) return Checking::nothing;
  const char* const setting = std::getenv("HIPSWEEP_CHECK");
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty() || text == "0") return Checking::addresses;
  if (text == "1") return Checking::everything;
  std::fprintf(stderr, "hipsweep: HIPSWEEP_CHECK is '%s': set it to 1 or 0\n", setting);
  _exit(2);
}

}  // namespace

Checking checking() {
  static const Checking level = configured_checking();
  return level;
}

void report(std::string_view kind, const Remark& error, const std::vector<Remark>& notes) {
  static std::mutex mutex;
  static auto* const reported = new std::set<std::string>;  // static destructors may launch
  const std::string label = " [" + std::string(kind) + "]\n";
  const std::lock_guard lock(mutex);
  if (!reported->insert(error.place + label).second) return;
  has_findings = true;
  std::string lines = error.place + ": error: " + error.text + label;
  for (const Remark& note : notes) lines += note.place + ": note: " + note.text + "\n";
  std::fflush(stdout);
  std::fputs(lines.c_str(), stderr);
  tell_exec(Outcome::finding, lines.substr(0, lines.find('\n')));
}

void tell_exec(Outcome outcome, const std::string& text) {
  // One write appends the whole line, so that those of two processes do not mix.
  if (const char* const file = std::getenv("HIPSWEEP_OUTCOMES"))
    std::ofstream(file, std::ios::app) << std::to_string(int(outcome)) + text + "\n";
}

void stop() {
  std::fflush(nullptr);
  _exit(1);
}

CallStack call_stack() {
  CallStack calls{};
  if (checking() != Checking::nothing) backtrace(calls.data(), int(calls.size()));
  return calls;
}

std::string counted_bytes(uint64_t count) {
  return std::to_string(count) + (count == 1 ? " byte" : " bytes");
}

std::string hexadecimal(uint64_t number) {
  return (std::ostringstream() << "0x" << std::hex << number).str();
}

}  // namespace hipsweep::runtime
