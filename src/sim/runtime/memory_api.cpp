// HIP's memory API. Device, pinned and managed memory are all the process's own heap, so every copy
// is a memmove and every pointer is valid on both sides.
#include <unistd.h>

#include "sim/runtime/allocations.hpp"
#include "sim/runtime/api.hpp"

using namespace hipsweep::runtime;

static hipError_t allocate_as(Memory kind, void** pointer, size_t bytes) {
  if (pointer == nullptr) return failure(hipErrorInvalidValue);
  *pointer = bytes != 0 ? allocate(bytes, kind) : nullptr;
  return bytes == 0 || *pointer != nullptr ? hipSuccess : failure(hipErrorOutOfMemory);
}

extern "C" {

hipError_t hipMalloc(void** pointer, size_t bytes) {
  return allocate_as(Memory::device, pointer, bytes);
}

hipError_t hipFree(void* pointer) {
  return pointer == nullptr || release(pointer) ? hipSuccess : failure(hipErrorInvalidValue);
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t /*stream*/) {
  return hipMalloc(pointer, bytes);
}
hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_as(Memory::managed, pointer, bytes);
}
hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned /*flags*/) {
  return hipMalloc(pointer, bytes);
}
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_as(Memory::pinned, pointer, bytes);
}
hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return allocate_as(Memory::pinned, pointer, bytes);
}
hipError_t hipFreeAsync(void* pointer, hipStream_t /*stream*/) { return hipFree(pointer); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned /*flags*/) {
  if (pointer == nullptr || bytes == 0) return failure(hipErrorInvalidValue);
  return add_range(pointer, bytes, Memory::registered)
             ? hipSuccess
             : failure(hipErrorHostMemoryAlreadyRegistered);
}
hipError_t hipHostUnregister(void* pointer) {
  return remove_range(pointer, Memory::registered) ? hipSuccess
                                                   : failure(hipErrorHostMemoryNotRegistered);
}
hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return answer(on_device, on_host);
}
hipError_t hipMemPrefetchAsync(const void* /*pointer*/, size_t /*bytes*/, int /*device*/,
                               hipStream_t /*stream*/) {
  return hipSuccess;
}

hipError_t hipMemcpy(void* destination, const void* source, size_t bytes, hipMemcpyKind /*kind*/) {
  return checked_copy(destination, source, bytes) ? hipSuccess : failure(hipErrorInvalidValue);
}

hipError_t hipMemcpyAsync(void* destination, const void* source, size_t bytes, hipMemcpyKind kind,
                          hipStream_t /*stream*/) {
  return hipMemcpy(destination, source, bytes, kind);
}

hipError_t hipMemset(void* destination, int value, size_t bytes) {
  return checked_fill(destination, value, bytes) ? hipSuccess : failure(hipErrorInvalidValue);
}

hipError_t hipMemsetAsync(void* destination, int value, size_t bytes, hipStream_t /*stream*/) {
  return hipMemset(destination, value, bytes);
}

hipError_t hipMemGetInfo(size_t* available, size_t* total) {
  if (available != nullptr) *available = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (total != nullptr) *total = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return hipSuccess;
}

}  // extern "C"
