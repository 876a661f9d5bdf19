// The services that kernels call, and look-ups in a module's table.
// See services.hpp.
#include "emu/runtime/services.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "emu/runtime/fibers.hpp"

namespace hipsweep::emu {
namespace {

// Only assertions send messages, and their formats hold only %s and %u.
std::string formatted(std::span<const std::string> parts) {
  std::string text;
  std::string_view format = parts.front();
  for (const std::string& part : parts.subspan(1)) {
    const size_t field = format.find('%');
    if (field == std::string_view::npos || field + 1 == format.size()) break;
    text.append(format.substr(0, field)).append(part);
    format.remove_prefix(field + 2);
  }
  return text.append(format);
}

void add_to_message(std::string part, bool last) {
  // A work-item may be switched out between two parts, so each collects its own.
  thread_local std::map<const WorkItem*, std::vector<std::string>> messages;
  std::vector<std::string>& parts = messages[current_item];
  parts.push_back(std::move(part));
  if (!last) return;
  std::fputs(formatted(parts).c_str(), stderr);
  messages.erase(current_item);
}

// HIP, too, ends the process.
void abort_at_trap() {
  const Index3& block = current_item->block;
  std::fflush(stdout);
  if (std::getenv("HIPSWEEP_EMU_SILENT_TRAPS") != nullptr) std::raise(SIGTRAP);
  std::fprintf(stderr, "hipsweep emu: a kernel trapped in block (%u, %u, %u)\n", block.x, block.y,
               block.z);
  std::abort();
}

constexpr Services kServices{
    .current = [] { return current_item; },
    .barrier = wait_at_barrier,
    .exchange = exchange_in_wave,
    .switch_point = reach_switch_point,
    .message_text = [](const char* text,
                       bool last) { add_to_message(text != nullptr ? text : "(null)", last); },
    .message_number = [](uint64_t number,
                         bool last) { add_to_message(std::to_string(number), last); },
    .trap = abort_at_trap,
};

std::mutex identity_mutex;
constinit DeviceIdentity identity{"", kMaxWaveSize};

template <typename Row>
const Row* find_named(const Row* rows, uint64_t count, std::string_view name) {
  const Row* found =
      std::find_if(rows, rows + count, [&](const Row& row) { return row.name == name; });
  return found != rows + count ? found : nullptr;
}

}  // namespace

bool attach(const ModuleTable& module) {
  if (module.abi_version != kAbiVersion) return false;
  *module.services = &kServices;
  const std::lock_guard lock(identity_mutex);
  std::snprintf(identity.architecture, sizeof identity.architecture, "%s", module.architecture);
  identity.wave_size = int(module.wave_size);
  return true;
}

DeviceIdentity device_identity() {
  const std::lock_guard lock(identity_mutex);
  return identity;
}

const Kernel* find_kernel(const ModuleTable& module, std::string_view name) {
  return find_named(module.kernels, module.kernel_count, name);
}

const Variable* find_variable(const ModuleTable& module, std::string_view name) {
  return find_named(module.variables, module.variable_count, name);
}

}  // namespace hipsweep::emu
