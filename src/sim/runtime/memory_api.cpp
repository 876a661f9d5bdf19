// HIP's calls that allocate memory or ask about it. Device, pinned and managed memory are all the
// process's own heap, so every pointer is valid on both sides and advice has no effect.
#include <hip/hip_version.h>
#include <unistd.h>

#include "sim/runtime/allocations.hpp"
#include "sim/runtime/api.hpp"

struct ihipMemPoolHandle_t {
  bool is_made = false;  // by the program
  uint64_t threshold = 0;
};

using namespace hipsweep::runtime;

static hipError_t allocate_as(Memory kind, void** pointer, size_t bytes) {
  if (pointer == nullptr) return failure(hipErrorInvalidValue);
  *pointer = bytes != 0 ? allocate(bytes, kind) : nullptr;
  return require(bytes == 0 || *pointer != nullptr, hipErrorOutOfMemory);
}

extern "C" {

hipError_t hipMalloc(void** pointer, size_t bytes) {
  return allocate_as(Memory::device, pointer, bytes);
}
hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned /*flags*/) {
  return hipMalloc(pointer, bytes);
}
hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_as(Memory::managed, pointer, bytes);
}
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_as(Memory::pinned, pointer, bytes);
}
hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return hipHostMalloc(pointer, bytes, flags);
}
hipError_t hipMallocHost(void** pointer, size_t bytes) { return hipHostMalloc(pointer, bytes, 0); }
hipError_t hipMemAllocHost(void** pointer, size_t bytes) {
  return hipHostMalloc(pointer, bytes, 0);
}

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  constexpr size_t kRowAlignment = 256;
  if (pitch == nullptr) return failure(hipErrorInvalidValue);
  *pitch = (width + kRowAlignment - 1) / kRowAlignment * kRowAlignment;
  size_t bytes = 0;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes))
    return failure(hipErrorOutOfMemory);
  return hipMalloc(pointer, bytes);
}
hipError_t hipMemAllocPitch(hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                            unsigned /*element_bytes*/) {
  return hipMallocPitch(pointer, pitch, width, height);
}
hipError_t hipMalloc3D(hipPitchedPtr* made, hipExtent extent) {
  size_t rows = 0;
  if (made == nullptr) return failure(hipErrorInvalidValue);
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
    return failure(hipErrorOutOfMemory);
  *made = {nullptr, 0, extent.width, extent.height};
  return hipMallocPitch(&made->ptr, &made->pitch, extent.width, rows);
}

hipError_t hipFree(void* pointer) { return require(pointer == nullptr || release(pointer)); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }
hipError_t hipFreeHost(void* pointer) { return hipFree(pointer); }

// A pool holds no memory back, so it is only its settings.
hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  static ihipMemPoolHandle_t own;
  return device == 0 ? answer(pool, &own) : failure(hipErrorInvalidDevice);
}
hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return hipDeviceGetDefaultMemPool(pool, device);
}
hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* /*properties*/) {
  return pool != nullptr ? answer(pool, new ihipMemPoolHandle_t{.is_made = true})
                         : failure(hipErrorInvalidValue);
}
hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  if (pool == nullptr || !pool->is_made) return failure(hipErrorInvalidValue);
  delete pool;
  return hipSuccess;
}
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t /*bytes*/) {
  return require(pool != nullptr);
}
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr which, void* value) {
  if (pool == nullptr || value == nullptr) return failure(hipErrorInvalidValue);
  if (which == hipMemPoolAttrReleaseThreshold) pool->threshold = *static_cast<uint64_t*>(value);
  return hipSuccess;
}
hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr which, void* value) {
  if (pool == nullptr) return failure(hipErrorInvalidValue);
  return which == hipMemPoolAttrReleaseThreshold
             ? answer(static_cast<uint64_t*>(value), pool->threshold)
             : unsupported("reading a pool's policies or usage");
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t /*stream*/) {
  return hipMalloc(pointer, bytes);
}
hipError_t hipMallocFromPoolAsync(void** pointer, size_t bytes, hipMemPool_t pool,
                                  hipStream_t /*stream*/) {
  return pool != nullptr ? hipMalloc(pointer, bytes) : failure(hipErrorInvalidValue);
}
// A graph may run again, so what it frees lasts as long as the graph and its copies.
hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  hipStreamCaptureStatus status{};
  static_cast<void>(hipStreamIsCapturing(stream, &status));
  if (status == hipStreamCaptureStatusNone) return hipFree(pointer);
  const std::shared_ptr<void> held(pointer, [](void* own) { static_cast<void>(release(own)); });
  return submit(stream, hipGraphNodeTypeEmpty, [held] { return hipSuccess; });
}

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  if (pointer == nullptr || bytes == 0) return failure(hipErrorInvalidValue);
  return require(add_range(pointer, bytes, Memory::registered),
                 hipErrorHostMemoryAlreadyRegistered);
}
hipError_t hipHostUnregister(void* pointer) {
  return require(remove_range(pointer, Memory::registered), hipErrorHostMemoryNotRegistered);
}
hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return allocation_at(on_host) ? answer(on_device, on_host) : failure(hipErrorInvalidValue);
}

hipError_t hipMemPrefetchAsync(const void* /*pointer*/, size_t /*bytes*/, int device,
                               hipStream_t /*stream*/) {
  return device == hipCpuDeviceId ? hipSuccess : check_device(device);
}
hipError_t hipMemAdvise(const void* pointer, size_t /*bytes*/, hipMemoryAdvise /*advice*/,
                        int /*device*/) {
  return require(pointer != nullptr);
}
hipError_t hipStreamAttachMemAsync(hipStream_t /*stream*/, void* pointer, size_t /*bytes*/,
                                   unsigned /*flags*/) {
  return require(pointer != nullptr);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  if (attributes == nullptr) return failure(hipErrorInvalidValue);
  *attributes = {};
  const auto found = allocation_at(pointer);
  // From HIP 6 on, plain host memory is no error, and has the type 0.
  if (found == nullptr) return require(HIP_VERSION_MAJOR >= 6);
  const bool is_host = found->kind == Memory::pinned || found->kind == Memory::registered;
  attributes->isManaged = found->kind == Memory::managed ? 1 : 0;
  attributes->devicePointer = const_cast<void*>(pointer);
  if (is_host || attributes->isManaged != 0) attributes->hostPointer = attributes->devicePointer;
  const hipMemoryType type = is_host ? hipMemoryTypeHost : hipMemoryTypeDevice;
#if HIP_VERSION_MAJOR >= 6
  attributes->type = attributes->isManaged != 0 ? hipMemoryTypeManaged : type;
#else
  attributes->memoryType = type;
#endif
  return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* bytes, hipDeviceptr_t pointer) {
  const auto found = allocation_at(pointer);
  if (found == nullptr) return failure(hipErrorNotFound);
  if (start != nullptr) *start = reinterpret_cast<void*>(found->start);
  if (bytes != nullptr) *bytes = found->bytes;
  return hipSuccess;
}
hipError_t hipMemPtrGetInfo(void* pointer, size_t* bytes) {
  return hipMemGetAddressRange(nullptr, bytes, pointer);
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  if (available != nullptr) *available = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (total != nullptr) *total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return hipSuccess;
}

}  // extern "C"
