// HIP's module API, over the shared objects that the retargeter's output is linked into, and the
// checks that every launch passes.
#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <vector>

#include "emu/runtime/api.hpp"
#include "emu/runtime/launch.hpp"
#include "emu/runtime/services.hpp"

struct ihipModule_t {
  void* library;
  const hipsweep::emu::ModuleTable* table;
  std::vector<ihipModuleSymbol_t> functions;
};

namespace hipsweep::emu {
namespace {

bool fits(uint32_t blocks, uint32_t block_size) {
  const uint64_t items = uint64_t{blocks} * block_size;
  return items != 0 && items <= UINT32_MAX && block_size <= kMaxBlockSize;
}

// `extra` is a list of keys and values that names one buffer with all the arguments in it.
std::vector<void*> unpack_arguments(const Kernel& kernel, void** extra) {
  std::vector<void*> arguments;
  for (; extra[0] != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER) continue;
    for (uint64_t index = 0; index < kernel.argument_count; ++index) {
      arguments.push_back(static_cast<std::byte*>(extra[1]) + kernel.argument_offsets[index]);
    }
  }
  return arguments;
}

}  // namespace

hipError_t launch_checked(const ihipModuleSymbol_t& function, dim3 grid, dim3 block,
                          size_t shared_bytes, void* const* arguments) {
  const Kernel& kernel = *function.kernel;
  if (kernel.entry == nullptr) {
    std::fprintf(stderr, "hipsweep emu: cannot run %s: not modelled: %s\n", kernel.name,
                 kernel.unmodelled);
    return failure(hipErrorNotSupported);
  }
  if (!fits(grid.x, block.x) || !fits(grid.y, block.y) || !fits(grid.z, block.z) ||
      block.x * block.y * block.z > kMaxBlockSize) {
    return failure(hipErrorInvalidConfiguration);
  }
  if (block.x * block.y * block.z > kernel.max_block_size) return failure(hipErrorLaunchFailure);
  if (shared_bytes > kMaxSharedBytes || (arguments == nullptr && kernel.argument_count != 0))
    return failure(hipErrorInvalidValue);
  run({*function.module,
       kernel,
       {grid.x, grid.y, grid.z},
       {block.x, block.y, block.z},
       uint32_t(shared_bytes),
       arguments});
  return hipSuccess;
}

}  // namespace hipsweep::emu

using namespace hipsweep::emu;

extern "C" {

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  if (module == nullptr || path == nullptr) return failure(hipErrorInvalidValue);
  std::error_code error;
  const std::filesystem::path file =
      std::filesystem::canonical(path, error);  // or dlopen would search
  if (error) return failure(hipErrorFileNotFound);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return failure(hipErrorInvalidImage);
  const auto* table = static_cast<const ModuleTable*>(dlsym(library, kModuleSymbol));
  if (table == nullptr || !attach(*table)) {
    dlclose(library);
    return failure(hipErrorInvalidImage);
  }
  *module = new ihipModule_t{library, table, {}};
  for (uint64_t index = 0; index < table->kernel_count; ++index)
    (*module)->functions.push_back({table, &table->kernels[index]});
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  if (module == nullptr) return failure(hipErrorInvalidHandle);
  dlclose(module->library);
  delete module;
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  if (module == nullptr || name == nullptr) return failure(hipErrorInvalidValue);
  const Kernel* kernel = find_kernel(*module->table, name);
  if (kernel == nullptr) return failure(hipErrorNotFound);
  return answer(function, &module->functions[kernel - module->table->kernels]);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                              const char* name) {
  if (module == nullptr || name == nullptr) return failure(hipErrorInvalidValue);
  const Variable* variable = find_variable(*module->table, name);
  if (variable == nullptr) return failure(hipErrorNotFound);
  if (address != nullptr) *address = variable->address;
  if (bytes != nullptr) *bytes = variable->bytes;
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t /*stream*/,
                                 void** arguments, void** extra) {
  if (function == nullptr) return failure(hipErrorInvalidHandle);
  std::vector<void*> unpacked;
  if (arguments == nullptr && extra != nullptr) {
    unpacked = unpack_arguments(*function->kernel, extra);
    arguments = unpacked.data();
  }
  return launch_checked(*function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                        shared_bytes, arguments);
}

}  // extern "C"
