// What the files that implement HIP's API share: the last error, and the checked way to a launch.
// Only they include HIP's headers.
#pragma once

#include <hip/hip_runtime_api.h>

#include "emu/abi.hpp"

// HIP leaves its handle types to the runtime.
struct ihipModuleSymbol_t {
  const hipsweep::emu::ModuleTable* module;
  const hipsweep::emu::Kernel* kernel;
};

namespace hipsweep::emu {

inline thread_local hipError_t last_error = hipSuccess;

// Records `error` for hipGetLastError, and returns it.
inline hipError_t failure(hipError_t error) { return last_error = error; }

// Sets a result through a pointer that the caller may have left null.
template <typename T, typename Value>
hipError_t answer(T* result, const Value& value) {
  if (result == nullptr) return failure(hipErrorInvalidValue);
  *result = value;
  return hipSuccess;
}

hipError_t launch_checked(const ihipModuleSymbol_t& function, dim3 grid, dim3 block,
                          size_t shared_bytes, void* const* arguments);

}  // namespace hipsweep::emu
