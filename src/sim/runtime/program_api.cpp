// What a whole HIP program needs: the entry points through which clang's host code registers its
// kernels and variables, the shape of a launch by `<<<>>>`, and the calls that name a variable.
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/runtime/api.hpp"

namespace hipsweep::runtime {
namespace {

// By the address of the host's stand-in. A library that is loaded late adds to it.
struct Registry {
  std::shared_mutex mutex;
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
  const std::shared_lock lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) return failure(hipErrorInvalidSymbol);
  const Variable& variable = found->second;
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    const std::string text = "a copy of " + counted_bytes(bytes) + " at offset " +
                             std::to_string(offset) + " runs past the end of a variable of " +
                             counted_bytes(variable.bytes);
    if (checking() != Checking::nothing) report("bad-address", {place_of_call(call_stack()), text});
    return failure(hipErrorInvalidValue);
  }
  return answer(address, static_cast<std::byte*>(variable.address) + offset);
}

}  // namespace

const Kernel* kernel_of(const void* stand_in) {
  const std::shared_lock lock(registry().mutex);
  const auto found = registry().kernels.find(stand_in);
  return found != registry().kernels.end() ? found->second : nullptr;
}

const void* stand_in_of(const Kernel* kernel) {
  const std::shared_lock lock(registry().mutex);
  for (const auto& [stand_in, known] : registry().kernels) {
    if (known == kernel) return stand_in;
  }
  return nullptr;
}

}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

Module* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  try {
    std::unique_ptr<Module> module = open_embedded(wrapper->code);
    take_identity(*module);
    const std::lock_guard lock(registry().mutex);
    return registry().modules.emplace_back(std::move(module)).get();
  } catch (const std::exception& refusal) {
    std::fprintf(stderr, "hipsweep %s: cannot load the program's device code: %s\n", engine_name(),
                 refusal.what());
    std::exit(2);
  }
}

void __hipUnregisterFatBinary(Module* /*module*/) {}

// clang passes more arguments to these three; they describe nothing that the module lacks.
void __hipRegisterFunction(Module* module, const void* stand_in, const char* name) {
  const std::lock_guard lock(registry().mutex);
  if (const Kernel* kernel = module->kernel(name)) registry().kernels[stand_in] = kernel;
}

void __hipRegisterVar(Module* module, const void* stand_in, const char* name) {
  const std::lock_guard lock(registry().mutex);
  if (module->variables.contains(name)) registry().variables[stand_in] = module->variables[name];
}

// Both sides reach a managed variable through a pointer; both get the host's initialised copy.
void __hipRegisterManagedVar(Module* module, void** host_pointer, void* storage, const char* name,
                             size_t bytes) {
  const std::lock_guard lock(registry().mutex);
  *host_pointer = storage;
  registry().variables[storage] = {storage, bytes};
  add_range(storage, bytes, Memory::variable, name);
  if (module->variables.contains(name))
    *static_cast<void**>(module->variables[name].address) = storage;
}

// A program with textures starts, and is refused only when it binds one.
void __hipRegisterTexture() {}
void __hipRegisterSurface() {}
hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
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

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return locate(symbol, 0, 0, address);
}

hipError_t hipGetSymbolSize(size_t* bytes, const void* symbol) {
  const std::shared_lock lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  return found != registry().variables.end() ? answer(bytes, found->second.bytes)
                                             : failure(hipErrorInvalidSymbol);
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes,
                                  size_t offset, hipMemcpyKind kind, hipStream_t stream) {
  void* address = nullptr;
  const hipError_t error = locate(symbol, offset, bytes, &address);
  return error != hipSuccess ? error : hipMemcpyAsync(address, source, bytes, kind, stream);
}

hipError_t hipMemcpyFromSymbolAsync(void* destination, const void* symbol, size_t bytes,
                                    size_t offset, hipMemcpyKind kind, hipStream_t stream) {
  void* address = nullptr;
  const hipError_t error = locate(symbol, offset, bytes, &address);
  return error != hipSuccess ? error : hipMemcpyAsync(destination, address, bytes, kind, stream);
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
  return hipMemcpyToSymbolAsync(symbol, source, bytes, offset, kind, nullptr);
}

hipError_t hipMemcpyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
  return hipMemcpyFromSymbolAsync(destination, symbol, bytes, offset, kind, nullptr);
}

}  // extern "C"
