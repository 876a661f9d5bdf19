// HIP's module API, over the modules of an engine.
// Its handles are the engine's own objects.
#include "sim/runtime/api.hpp"

using namespace hipsweep::runtime;

static Module* module_of(hipModule_t handle) { return reinterpret_cast<Module*>(handle); }

extern "C" {

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  if (module == nullptr || path == nullptr) return failure(hipErrorInvalidValue);
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::canonical(path, error);  // or dlopen would search
  if (error) return failure(hipErrorFileNotFound);
  std::unique_ptr<Module> opened = open_module(file);
  if (opened != nullptr) take_identity(*opened);
  if (opened == nullptr) opened = open_native(file);
  if (opened == nullptr) return failure(hipErrorInvalidImage);
  return answer(module, reinterpret_cast<hipModule_t>(opened.release()));
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (module == nullptr || image == nullptr) return failure(hipErrorInvalidValue);
  try {
    std::unique_ptr<Module> opened = open_embedded(image);
    take_identity(*opened);
    return answer(module, reinterpret_cast<hipModule_t>(opened.release()));
  } catch (const std::exception&) {
    return failure(hipErrorInvalidImage);
  }
}

// The options are those of NVIDIA's compiler.
hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*option_count*/,
                               hipJitOption* /*options*/, void** /*values*/) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  if (module == nullptr) return failure(hipErrorInvalidHandle);
  delete module_of(module);
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  if (module == nullptr || name == nullptr) return failure(hipErrorInvalidValue);
  const Kernel* kernel = module_of(module)->kernel(name);
  if (kernel == nullptr) return failure(hipErrorNotFound);
  return answer(function, reinterpret_cast<hipFunction_t>(const_cast<Kernel*>(kernel)));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                              const char* name) {
  if (module == nullptr || name == nullptr) return failure(hipErrorInvalidValue);
  const auto found = module_of(module)->variables.find(name);
  if (found == module_of(module)->variables.end()) return failure(hipErrorNotFound);
  if (address != nullptr) *address = found->second.address;
  if (bytes != nullptr) *bytes = found->second.bytes;
  return hipSuccess;
}

}  // extern "C"
