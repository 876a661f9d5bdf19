// What the files that implement HIP's API share: the last error, the way into a stream, and a
// launch. Only they include HIP's headers.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>

#include "sim/runtime/engine.hpp"

namespace hipsweep::runtime {

inline thread_local hipError_t last_error = hipSuccess;

// Records `error` for hipGetLastError, and returns it.
inline hipError_t failure(hipError_t error) { return last_error = error; }

inline hipError_t require(bool holds, hipError_t otherwise = hipErrorInvalidValue) {
  return holds ? hipSuccess : failure(otherwise);
}

// There is one device.
inline hipError_t check_device(int device) { return require(device == 0, hipErrorInvalidDevice); }

// Sets a result through a pointer that the caller may have left null.
template <typename T, typename Value>
hipError_t answer(T* result, const Value& value) {
  if (result == nullptr) return failure(hipErrorInvalidValue);
  *result = value;
  return hipSuccess;
}

// What the calling thread's last refused call lacked.
inline thread_local std::string last_unmodelled;

// Prints a line on stderr, unless it has been printed before.
void say_once(const std::string& text);
// Says once that `what` is not provided, and fails with hipErrorNotSupported.
hipError_t unsupported(const char* what);

struct KernelCall {
  const Kernel* kernel;
  dim3 grid, block;
  size_t shared_bytes;
  void* const* arguments;
  bool is_cooperative = false;
};

// Runs it now, or adds it to the graph that the stream is capturing.
hipError_t submit(hipStream_t stream, const KernelCall& call);
// The same for any other work, which must hold its operands by value.
hipError_t submit(hipStream_t stream, hipGraphNodeType type, std::function<hipError_t()> work);

hipError_t check_launch(const KernelCall& call);
hipError_t launch_checked(const KernelCall& call);

// The kernel for which a host function stands, or null; and the other way.
const Kernel* kernel_of(const void* stand_in);
const void* stand_in_of(const Kernel* kernel);

inline const Kernel* kernel_of(hipFunction_t handle) {
  return reinterpret_cast<const Kernel*>(handle);
}

// From then on the device answers as the GPU that this module was compiled for.
void take_identity(const Module& module);

// The limits of that GPU.
int wave_size();
size_t shared_bytes_limit();
inline constexpr int kItemsInComputeUnit = 2048;
// How many blocks of this size one compute unit holds at once.
int resident_blocks(const Kernel& kernel, int block_size, size_t dynamic_shared_bytes);
// What hipDeviceSetLimit gave each work-item for recursion and calls through pointers.
uint32_t stack_bytes();

// Generated from HIP's header. Null for a number that it does not name.
const char* error_name(int error);

}  // namespace hipsweep::runtime
