// Connects a module to the runtime, so that its kernels can wait, print and trap.
// The services themselves are described in abi.hpp.
#pragma once

#include <string_view>

#include "emu/abi.hpp"

namespace hipsweep::emu {

// False if the module was made for another version of the runtime.
[[nodiscard]] bool attach(const ModuleTable& module);

// The device answers as the GPU that the latest module was compiled for.
struct DeviceIdentity {
  char architecture[32];
  int wave_size;
};
DeviceIdentity device_identity();

// Null if there is none of that name.
const Kernel* find_kernel(const ModuleTable& module, std::string_view name);
const Variable* find_variable(const ModuleTable& module, std::string_view name);

}  // namespace hipsweep::emu
