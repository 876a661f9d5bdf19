// HIP's calls that launch a kernel or ask about one. Most come in two forms: one names the kernel
// by its host function, and the other by a module's handle.
#include <hip/hip_version.h>

#include <algorithm>

#include "sim/runtime/api.hpp"
#include "sim/runtime/thread_pool.hpp"

namespace hipsweep::runtime {

// Registers set no limit here.
int resident_blocks(const Kernel& kernel, int block_size, size_t dynamic_shared_bytes) {
  const int waves = (block_size + wave_size() - 1) / wave_size();
  const size_t shared = std::max<size_t>(1, kernel.static_shared_bytes + dynamic_shared_bytes);
  if (block_size > int(kMaxBlockSize)) return 0;
  return int(
      std::min<size_t>(kItemsInComputeUnit / wave_size() / waves, shared_bytes_limit() / shared));
}

namespace {

hipError_t check_kernel(const Kernel* kernel) {
  return require(kernel != nullptr, hipErrorInvalidDeviceFunction);
}

hipError_t active_blocks(int* blocks, const Kernel* kernel, int block_size, size_t shared_bytes) {
  if (const hipError_t error = check_kernel(kernel)) return error;
  if (block_size <= 0) return failure(hipErrorInvalidValue);
  return answer(blocks, resident_blocks(*kernel, block_size, shared_bytes));
}

hipError_t best_shape(int* blocks, int* block_size, const Kernel* kernel, size_t shared_bytes,
                      int limit) {
  if (const hipError_t error = check_kernel(kernel)) return error;
  const int size = std::min(limit > 0 ? limit : INT32_MAX, int(kernel->max_block_size));
  if (const hipError_t error = answer(block_size, size)) return error;
  return answer(blocks, resident_blocks(*kernel, size, shared_bytes) * int(thread_count()));
}

hipFuncAttributes attributes_of(const Kernel& kernel) {
  hipDeviceProp_t device{};
  static_cast<void>(hipGetDeviceProperties(&device, 0));
  hipFuncAttributes attributes{};
  attributes.binaryVersion = attributes.ptxVersion = device.major * 10 + device.minor;
  attributes.localSizeBytes = kernel.private_bytes;
  attributes.sharedSizeBytes = kernel.static_shared_bytes;
  attributes.maxDynamicSharedSizeBytes = int(shared_bytes_limit() - kernel.static_shared_bytes);
  attributes.maxThreadsPerBlock = int(kernel.max_block_size);
  attributes.numRegs = int(kernel.registers);
  return attributes;
}

// `extra` is a list of keys and values, which names one buffer with all the arguments in it.
hipError_t submit_packed(hipStream_t stream, KernelCall call, void** extra) {
  if (call.kernel == nullptr) return failure(hipErrorInvalidHandle);
  std::vector<void*> unpacked;
  if (call.arguments == nullptr && extra != nullptr) {
    for (; extra[0] != HIP_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER) continue;
      for (const uint64_t offset : call.kernel->argument_offsets)
        unpacked.push_back(static_cast<std::byte*>(extra[1]) + offset);
    }
    call.arguments = unpacked.data();
  }
  return submit(stream, call);
}

hipError_t submit_timed(hipStream_t stream, const KernelCall& call, void** extra, hipEvent_t start,
                        hipEvent_t stop) {
  if (start != nullptr) static_cast<void>(hipEventRecord(start, stream));
  const hipError_t error = submit_packed(stream, call, extra);
  if (stop != nullptr) static_cast<void>(hipEventRecord(stop, stream));
  return error;
}

}  // namespace
}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipLaunchKernel(const void* stand_in, dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes, hipStream_t stream) {
  return submit(stream, {kernel_of(stand_in), grid, block, shared_bytes, arguments});
}

hipError_t hipLaunchCooperativeKernel(const void* stand_in, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared_bytes, hipStream_t stream) {
  return submit(stream, {kernel_of(stand_in), grid, block, shared_bytes, arguments, true});
}

hipError_t hipExtLaunchKernel(const void* stand_in, dim3 grid, dim3 block, void** arguments,
                              size_t shared_bytes, hipStream_t stream, hipEvent_t start,
                              hipEvent_t stop, int /*flags*/) {
  const KernelCall call{kernel_of(stand_in), grid, block, shared_bytes, arguments};
  return submit_timed(stream, call, nullptr, start, stop);
}

#if HIP_VERSION_MAJOR >= 7
// Its other attributes are hints.
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* given, const void* stand_in,
                              void** arguments) {
  if (given == nullptr) return failure(hipErrorInvalidValue);
  const bool cooperates =
      std::any_of(given->attrs, given->attrs + given->numAttrs, [](const hipLaunchAttribute& it) {
        return it.id == hipLaunchAttributeCooperative && it.val.cooperative != 0;
      });
  return submit(given->stream, {kernel_of(stand_in), given->gridDim, given->blockDim,
                                given->dynamicSmemBytes, arguments, cooperates});
}
#endif

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** arguments, void** extra) {
  const dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
  return submit_packed(stream, {kernel_of(function), grid, block, shared_bytes, arguments}, extra);
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x,
                                            unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z,
                                            unsigned shared_bytes, hipStream_t stream,
                                            void** arguments) {
  const dim3 grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
  return submit(stream, {kernel_of(function), grid, block, shared_bytes, arguments, true});
}

// It counts work-items where the others count blocks.
hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t items_x, uint32_t items_y,
                                    uint32_t items_z, uint32_t block_x, uint32_t block_y,
                                    uint32_t block_z, size_t shared_bytes, hipStream_t stream,
                                    void** arguments, void** extra, hipEvent_t start,
                                    hipEvent_t stop, uint32_t /*flags*/) {
  if (block_x == 0 || block_y == 0 || block_z == 0) return failure(hipErrorInvalidConfiguration);
  if ((items_x % block_x | items_y % block_y | items_z % block_z) != 0)
    return unsupported("a grid that ends in part of a block");
  const dim3 grid{items_x / block_x, items_y / block_y, items_z / block_z};
  const KernelCall call{
      kernel_of(function), grid, {block_x, block_y, block_z}, shared_bytes, arguments};
  return submit_timed(stream, call, extra, start, stop);
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* stand_in) {
  const Kernel* const kernel = kernel_of(stand_in);
  if (const hipError_t error = check_kernel(kernel)) return error;
  return answer(function, reinterpret_cast<hipFunction_t>(const_cast<Kernel*>(kernel)));
}

const char* hipKernelNameRef(hipFunction_t function) {
  return function != nullptr ? kernel_of(function)->name.c_str() : nullptr;
}
const char* hipKernelNameRefByPtr(const void* stand_in, hipStream_t /*stream*/) {
  const Kernel* const kernel = kernel_of(stand_in);
  return kernel != nullptr ? kernel->name.c_str() : nullptr;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* stand_in) {
  const Kernel* const kernel = kernel_of(stand_in);
  if (const hipError_t error = check_kernel(kernel)) return error;
  return answer(attributes, attributes_of(*kernel));
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t function) {
  if (function == nullptr) return failure(hipErrorInvalidHandle);
  const hipFuncAttributes all = attributes_of(*kernel_of(function));
  // In the order of hipFunction_attribute.
  const int values[] = {all.maxThreadsPerBlock,
                        int(all.sharedSizeBytes),
                        int(all.constSizeBytes),
                        int(all.localSizeBytes),
                        all.numRegs,
                        all.ptxVersion,
                        all.binaryVersion,
                        all.cacheModeCA,
                        all.maxDynamicSharedSizeBytes,
                        all.preferredShmemCarveout};
  return size_t(which) < std::size(values) ? answer(value, values[which])
                                           : failure(hipErrorInvalidValue);
}

// On AMD's GPUs a kernel may use all of the shared memory without asking, and the rest are hints.
hipError_t hipFuncSetAttribute(const void* stand_in, hipFuncAttribute which, int value) {
  const Kernel* const kernel = kernel_of(stand_in);
  if (const hipError_t error = check_kernel(kernel)) return error;
  return require(which != hipFuncAttributeMaxDynamicSharedMemorySize ||
                 (value >= 0 && value <= attributes_of(*kernel).maxDynamicSharedSizeBytes));
}
hipError_t hipFuncSetCacheConfig(const void* stand_in, hipFuncCache_t /*hint*/) {
  return check_kernel(kernel_of(stand_in));
}
hipError_t hipFuncSetSharedMemConfig(const void* stand_in, hipSharedMemConfig /*hint*/) {
  return check_kernel(kernel_of(stand_in));
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stand_in,
                                                        int block_size, size_t shared_bytes) {
  return active_blocks(blocks, kernel_of(stand_in), block_size, shared_bytes);
}
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stand_in,
                                                                 int block_size,
                                                                 size_t shared_bytes,
                                                                 unsigned /*flags*/) {
  return active_blocks(blocks, kernel_of(stand_in), block_size, shared_bytes);
}
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                              int block_size, size_t shared_bytes) {
  return active_blocks(blocks, kernel_of(function), block_size, shared_bytes);
}
hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* block_size, const void* stand_in,
                                             size_t shared_bytes, int limit) {
  return best_shape(blocks, block_size, kernel_of(stand_in), shared_bytes, limit);
}
hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* block_size,
                                                   hipFunction_t function, size_t shared_bytes,
                                                   int limit) {
  return best_shape(blocks, block_size, kernel_of(function), shared_bytes, limit);
}

}  // extern "C"
