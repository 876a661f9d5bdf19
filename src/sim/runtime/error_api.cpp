// HIP's errors, and the refusal of a call that this runtime does not provide.
#include <cstdio>
#include <mutex>
#include <set>
#include <utility>

#include "sim/runtime/api.hpp"

namespace hipsweep::runtime {

void say_once(const std::string& text) {
  static std::mutex mutex;
  static auto* const said = new std::set<std::string>;  // static destructors may call
  const std::lock_guard lock(mutex);
  if (said->insert(text).second)
    std::fprintf(stderr, "hipsweep %s: %s\n", engine_name(), text.c_str());
}

hipError_t unsupported(const char* what) {
  say_once(last_unmodelled = std::string(what) + " is not supported");
  return failure(hipErrorNotSupported);
}

}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipExtGetLastError() { return hipGetLastError(); }
hipError_t hipPeekAtLastError() { return last_error; }

const char* hipGetErrorName(hipError_t error) {
  const char* const name = error_name(error);
  return name != nullptr ? name : "hipErrorUnknown";
}

const char* hipGetErrorString(hipError_t error) {
  switch (error) {
    case hipSuccess: return "no error";
    case hipErrorInvalidValue: return "invalid argument";
    case hipErrorOutOfMemory: return "out of memory";
    case hipErrorInvalidConfiguration: return "invalid configuration argument";
    case hipErrorInvalidSymbol: return "invalid device symbol";
    case hipErrorMissingConfiguration: return "the launch is not configured";
    case hipErrorInvalidDeviceFunction: return "invalid device function";
    case hipErrorInvalidDevice: return "invalid device ordinal";
    case hipErrorInvalidImage: return "not a module for this target and version";
    case hipErrorFileNotFound: return "file not found";
    case hipErrorInvalidHandle: return "invalid resource handle";
    case hipErrorNotFound: return "named symbol not found";
    case hipErrorLaunchFailure: return "the block exceeds the launch bounds";
    case hipErrorNotSupported:
      return last_unmodelled.empty() ? "not modelled" : last_unmodelled.c_str();
    default: return hipGetErrorName(error);
  }
}

hipError_t hipDrvGetErrorName(hipError_t error, const char** name) {
  return answer(name, hipGetErrorName(error));
}
hipError_t hipDrvGetErrorString(hipError_t error, const char** text) {
  return answer(text, hipGetErrorString(error));
}

}  // extern "C"
