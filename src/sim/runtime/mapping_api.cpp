// HIP's virtual memory: reserved addresses, into which a program maps memory piece by piece.
// The memory is an anonymous file, so two mappings of it show the same bytes.
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "sim/runtime/allocations.hpp"
#include "sim/runtime/api.hpp"

struct ihipMemGenericAllocationHandle {
  int file;
  size_t bytes;
};

namespace hipsweep::runtime {
namespace {

constexpr size_t kGranule = 4096;
constexpr int kReserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// Pieces that touch are one allocation in the registry, since a buffer may lie across them.
struct Reservation {
  size_t bytes;
  std::map<std::byte*, size_t> pieces = {};
  std::vector<ScopedRange> runs = {};

  void register_runs() {
    runs.clear();
    for (auto piece = pieces.begin(); piece != pieces.end();) {
      std::byte *const start = piece->first, *end = start;
      for (; piece != pieces.end() && piece->first == end; ++piece) end += piece->second;
      runs.push_back(scoped_range(start, end - start, Memory::internal, "mapped device memory"));
    }
  }
};

std::mutex reservations_mutex;

std::map<std::byte*, Reservation>& reservations() {
  static auto* const all = new std::map<std::byte*, Reservation>;  // static destructors may unmap
  return *all;
}

// Null unless these are whole granules of one reservation.
Reservation* reservation_of(std::byte* start, size_t bytes) {
  auto found = reservations().upper_bound(start);
  if (found == reservations().begin()) return nullptr;
  const size_t offset = start - (--found)->first, size = found->second.bytes;
  const bool fits = offset < size && bytes != 0 && bytes <= size - offset;
  return fits && (offset | bytes) % kGranule == 0 ? &found->second : nullptr;
}

}  // namespace
}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipMemGetAllocationGranularity(size_t* bytes, const hipMemAllocationProp* /*properties*/,
                                          hipMemAllocationGranularity_flags /*which*/) {
  return answer(bytes, kGranule);
}

hipError_t hipMemAddressReserve(void** pointer, size_t bytes, size_t alignment, void* wanted,
                                unsigned long long /*flags*/) {
  alignment = std::max(alignment, kGranule);
  if (pointer == nullptr || bytes == 0 || (bytes | alignment) % kGranule != 0)
    return failure(hipErrorInvalidValue);
  const size_t slack = alignment - kGranule;
  void* const area = bytes + slack < bytes
                         ? MAP_FAILED
                         : mmap(wanted, bytes + slack, PROT_NONE, kReserving, -1, 0);
  if (area == MAP_FAILED) return failure(hipErrorOutOfMemory);
  const size_t before = (alignment - reinterpret_cast<uintptr_t>(area) % alignment) % alignment;
  std::byte* const start = static_cast<std::byte*>(area) + before;
  munmap(area, before);
  munmap(start + bytes, slack - before);
  const std::lock_guard lock(reservations_mutex);
  reservations().emplace(start, Reservation{bytes});
  return answer(pointer, start);
}

hipError_t hipMemAddressFree(void* pointer, size_t bytes) {
  const std::lock_guard lock(reservations_mutex);
  const auto found = reservations().find(static_cast<std::byte*>(pointer));
  if (found == reservations().end() || found->second.bytes != bytes)
    return failure(hipErrorInvalidValue);
  reservations().erase(found);
  return require(munmap(pointer, bytes) == 0);
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t bytes,
                        const hipMemAllocationProp* /*properties*/, unsigned long long /*flags*/) {
  if (handle == nullptr || bytes == 0 || bytes % kGranule != 0)
    return failure(hipErrorInvalidValue);
  const int file = memfd_create("hipMemCreate", MFD_CLOEXEC);
  if (ftruncate(file, off_t(bytes)) == 0)
    return answer(handle, new ihipMemGenericAllocationHandle{file, bytes});
  close(file);
  return failure(hipErrorOutOfMemory);
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  if (handle == nullptr) return failure(hipErrorInvalidValue);
  close(handle->file);
  delete handle;
  return hipSuccess;
}

hipError_t hipMemMap(void* pointer, size_t bytes, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long /*flags*/) {
  auto* const start = static_cast<std::byte*>(pointer);
  const std::lock_guard lock(reservations_mutex);
  Reservation* const within = reservation_of(start, bytes);
  if (within == nullptr || handle == nullptr || offset != 0 || bytes > handle->bytes ||
      allocation_at(start) ||
      within->pieces.lower_bound(start) != within->pieces.lower_bound(start + bytes)) {
    return failure(hipErrorInvalidValue);
  }
  if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, handle->file, 0) != start)
    return failure(hipErrorOutOfMemory);
  within->pieces[start] = bytes;
  within->register_runs();
  return hipSuccess;
}

// It takes whole pieces.
hipError_t hipMemUnmap(void* pointer, size_t bytes) {
  auto* const start = static_cast<std::byte*>(pointer);
  const std::lock_guard lock(reservations_mutex);
  Reservation* const within = reservation_of(start, bytes);
  if (within == nullptr || !within->pieces.contains(start)) return failure(hipErrorInvalidValue);
  const auto end = within->pieces.lower_bound(start + bytes);
  if (std::prev(end)->first + std::prev(end)->second != start + bytes)
    return failure(hipErrorInvalidValue);
  within->pieces.erase(within->pieces.find(start), end);
  within->register_runs();
  return require(mmap(start, bytes, PROT_NONE, kReserving | MAP_FIXED, -1, 0) == start);
}

// Mapped memory can always be read and written.
hipError_t hipMemSetAccess(void* pointer, size_t bytes, const hipMemAccessDesc* /*grants*/,
                           size_t /*count*/) {
  const auto found = allocation_at(pointer);
  return require(found && found->holds(reinterpret_cast<uintptr_t>(pointer), bytes));
}

}  // extern "C"
