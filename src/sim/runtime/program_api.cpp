// What a whole HIP program needs: the entry points through which clang's host code registers its
// kernels and variables, launches by `<<<>>>`, and the calls that name a variable.
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/runtime/api.hpp"

namespace hipsweep::runtime {
namespace {

// By the address of the host's stand-in. Filled before main starts, and only read after that.
struct Registry {
  std::unordered_map<const void*, const Kernel*> kernels;
  std::unordered_map<const void*, Variable> variables;
  std::vector<std::unique_ptr<Module>> modules;
};

Registry& registry() {
  static auto* const instance = new Registry;  // never destroyed: static destructors may launch
  return *instance;
}

struct FatBinaryWrapper {
  uint32_t magic, version;
  const void* code;
};

// A stack, because the arguments of one launch may themselves launch.
thread_local std::vector<std::tuple<dim3, dim3, size_t, hipStream_t>> call_configurations;

hipError_t locate(const void* symbol, size_t offset, size_t bytes, void** address) {
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) return failure(hipErrorInvalidSymbol);
  const Variable& variable = found->second;
  if (offset > variable.bytes || bytes > variable.bytes - offset)
    return failure(hipErrorInvalidValue);
  return answer(address, static_cast<std::byte*>(variable.address) + offset);
}

}  // namespace
}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

Module* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  Module* module = registry().modules.emplace_back(open_embedded(wrapper->code)).get();
  if (module == nullptr) {
    std::fprintf(stderr,
                 "hipsweep %s: the device code is of another kind or version: compile it again\n",
                 engine_name());
    std::exit(2);
  }
  take_identity(*module);
  return module;
}

void __hipUnregisterFatBinary(Module* /*module*/) {}

// clang passes more arguments to these three; they describe nothing that the module lacks.
void __hipRegisterFunction(Module* module, const void* stand_in, const char* name) {
  if (const Kernel* kernel = module->kernel(name)) registry().kernels[stand_in] = kernel;
}

void __hipRegisterVar(Module* module, const void* stand_in, const char* name) {
  if (module->variables.contains(name)) registry().variables[stand_in] = module->variables[name];
}

// Both sides reach a managed variable through a pointer; both get the host's initialised copy.
void __hipRegisterManagedVar(Module* module, void** host_pointer, void* storage, const char* name,
                             size_t bytes) {
  *host_pointer = storage;
  registry().variables[storage] = {storage, bytes};
  add_range(storage, bytes, Memory::variable, name);
  if (module->variables.contains(name))
    *static_cast<void**>(module->variables[name].address) = storage;
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                      hipStream_t stream) {
  call_configurations.emplace_back(grid, block, shared_bytes, stream);
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                     hipStream_t* stream) {
  if (call_configurations.empty()) return failure(hipErrorMissingConfiguration);
  std::tie(*grid, *block, *shared_bytes, *stream) = call_configurations.back();
  call_configurations.pop_back();
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* stand_in, dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes, hipStream_t /*stream*/) {
  const auto found = registry().kernels.find(stand_in);
  if (found == registry().kernels.end()) return failure(hipErrorInvalidDeviceFunction);
  return launch_checked(*found->second, grid, block, shared_bytes, arguments);
}

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return locate(symbol, 0, 0, address);
}

hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol) {
  const auto found = registry().variables.find(symbol);
  return found != registry().variables.end() ? answer(bytes, found->second.bytes)
                                             : failure(hipErrorInvalidSymbol);
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
  void* address = nullptr;
  const hipError_t error = locate(symbol, offset, bytes, &address);
  return error != hipSuccess ? error : hipMemcpy(address, source, bytes, kind);
}

hipError_t hipMemcpyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
  void* address = nullptr;
  const hipError_t error = locate(symbol, offset, bytes, &address);
  return error != hipSuccess ? error : hipMemcpy(destination, address, bytes, kind);
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes,
                                  size_t offset, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpyToSymbol(symbol, source, bytes, offset, kind);
}

hipError_t hipMemcpyFromSymbolAsync(void* destination, const void* symbol, size_t bytes,
                                    size_t offset, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpyFromSymbol(destination, symbol, bytes, offset, kind);
}

}  // extern "C"
