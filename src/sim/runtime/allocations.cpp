// Keeps allocations apart and freed ones out of use, so that a stray pointer meets no other.
// See allocations.hpp.
#include "sim/runtime/allocations.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace hipsweep::runtime {
namespace {

constexpr size_t kAlignment = 256, kPageBytes = 4096;
// Margins and freed memory take addresses, but no pages.
constexpr size_t kLeastMargin = 32 << 10, kMostMargin = 16 << 20;
constexpr size_t kMostFreedCount = 4096, kMostFreedBytes = size_t{4} << 30;
// A member or an element of a null pointer lies below this.
constexpr uintptr_t kNullBytes = 1 << 22;

using Shared = std::shared_ptr<const Allocation>;

struct Ranges {
  std::shared_mutex mutex;
  std::map<uintptr_t, Shared> by_start;
  std::deque<Shared> freed;  // the oldest first
  size_t freed_bytes = 0;
};

Ranges& ranges() {
  static auto* const instance = new Ranges;  // never destroyed: static destructors may free
  return *instance;
}

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// From the address to the nearest byte of the allocation.
size_t distance(const Allocation& allocation, uintptr_t address) {
  if (address < allocation.start) return allocation.start - address;
  return std::max(address - allocation.start + 1, allocation.bytes) - allocation.bytes;
}

// It may be freed, and is null only if there is none at all.
Shared nearest(uintptr_t address) {
  const std::shared_lock lock(ranges().mutex);
  const auto& all = ranges().by_start;
  const auto above = all.upper_bound(address);
  if (above == all.begin()) return all.empty() ? nullptr : above->second;
  const Shared& below = std::prev(above)->second;
  if (above == all.end()) return below;
  const size_t gap = distance(*below, address);
  if (gap <= below->margin) return below;
  const size_t ahead = distance(*above->second, address);
  return ahead <= above->second->margin || ahead < gap ? above->second : below;
}

void give_back_pages(const Allocation& allocation) {
  const uintptr_t first = (allocation.start + kPageBytes - 1) / kPageBytes * kPageBytes;
  const uintptr_t end = (allocation.start + allocation.bytes) / kPageBytes * kPageBytes;
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
}

void forget_oldest_freed(Ranges& all) {
  const Allocation& oldest = *all.freed.front();
  all.by_start.erase(oldest.start);
  all.freed_bytes -= oldest.bytes;
  std::free(reinterpret_cast<void*>(oldest.start - oldest.margin));
  all.freed.pop_front();
}

std::string described(const Allocation& allocation) {
  const std::string size = counted_bytes(allocation.bytes);
  switch (allocation.kind) {
    case Memory::device: return "a device allocation of " + size;
    case Memory::pinned: return "a pinned allocation of " + size;
    case Memory::managed: return "a managed allocation of " + size;
    case Memory::registered: return "a registered range of " + size;
    case Memory::variable: return "the variable " + allocation.name + " of " + size;
    case Memory::internal: break;
  }
  return allocation.name;
}

std::string position_in(const Allocation& allocation, uintptr_t address, size_t bytes) {
  const std::string whole = described(allocation) + (allocation.is_freed ? " that was freed" : "");
  if (address < allocation.start)
    return ", starting " + counted_bytes(allocation.start - address) + " before " + whole;
  const size_t offset = address - allocation.start;
  std::string at = " at offset " + std::to_string(offset) + " of " + whole;
  if (allocation.holds(address, bytes)) return at;
  return at + (offset < allocation.bytes ? ", and so runs past its end" : ", past its end");
}

// One side of a copy or a fill. `written` is null where all bytes count as written.
struct Side {
  bool is_sound;
  std::shared_ptr<uint8_t> written = {};
};

Side checked_side(const char* action, const void* pointer, size_t bytes, bool may_be_plain) {
  const uintptr_t address = address_of(pointer);
  if (checking() == Checking::nothing) return {pointer != nullptr};
  const Shared near = nearest(address);
  if (near && !near->is_freed && near->holds(address, bytes)) {
    if (!near->written) return {true};
    return {true, {near->written, &near->written[address - near->start]}};
  }
  // Around a registered range lies more of the program's own memory.
  const bool is_plain =
      !near || near->kind == Memory::registered || distance(*near, address) > near->margin;
  if (may_be_plain && is_plain && address >= kPageBytes) return {true};
  report_bad_address({place_of_call(call_stack()), action + counted_bytes(bytes)}, address, bytes);
  return {false};
}

}  // namespace

void* allocate(size_t bytes, Memory kind) {
  Allocation made{.bytes = bytes, .kind = kind, .made_by = call_stack()};
  if (checking() != Checking::nothing)
    made.margin = std::clamp(bytes, kLeastMargin, kMostMargin) / kAlignment * kAlignment;
  void* block = nullptr;
  if (bytes > SIZE_MAX / 2 || posix_memalign(&block, kAlignment, bytes + 2 * made.margin) != 0)
    return nullptr;
  made.start = address_of(block) + made.margin;
  if (checking() == Checking::everything && kind == Memory::device) {
    made.written.reset(static_cast<uint8_t*>(std::calloc(bytes, 1)), std::free);
    if (!made.written) return std::free(block), nullptr;
  }
  const std::lock_guard lock(ranges().mutex);
  ranges().by_start[made.start] = std::make_shared<const Allocation>(made);
  return reinterpret_cast<void*>(made.start);
}

bool release(void* pointer) {
  Ranges& all = ranges();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_start.find(address_of(pointer));
  if (found == all.by_start.end() || found->second->is_freed ||
      found->second->kind > Memory::managed) {
    return false;
  }
  Allocation freed = *found->second;
  freed.is_freed = true;
  freed.freed_by = call_stack();
  freed.written.reset();
  all.freed.push_back(found->second = std::make_shared<const Allocation>(freed));
  all.freed_bytes += freed.bytes;
  if (checking() == Checking::nothing) return forget_oldest_freed(all), true;
  give_back_pages(freed);
  while (all.freed.size() > (all.freed_bytes > kMostFreedBytes ? 1 : kMostFreedCount))
    forget_oldest_freed(all);
  return true;
}

bool add_range(const void* start, size_t bytes, Memory kind, const std::string& name) {
  const Allocation made{.start = address_of(start),
                        .bytes = bytes,
                        .kind = kind,
                        .name = name,
                        .made_by = kind == Memory::registered ? call_stack() : CallStack{}};
  if (start == nullptr || bytes == 0 || bytes > UINTPTR_MAX - made.start) return false;
  const std::lock_guard lock(ranges().mutex);
  auto& all = ranges().by_start;
  const auto after = all.lower_bound(made.start + bytes);
  if (after != all.begin()) {
    const Allocation& last = *std::prev(after)->second;
    if (last.start + last.bytes > made.start) return false;
  }
  all[made.start] = std::make_shared<const Allocation>(made);
  return true;
}

bool remove_range(const void* start, Memory kind) {
  const std::lock_guard lock(ranges().mutex);
  const auto found = ranges().by_start.find(address_of(start));
  if (found == ranges().by_start.end() || found->second->kind != kind) return false;
  ranges().by_start.erase(found);
  return true;
}

ScopedRange scoped_range(const void* start, size_t bytes, Memory kind, const std::string& name) {
  if (!add_range(start, bytes, kind, name)) return nullptr;
  return {start, [kind](const void* added) { remove_range(added, kind); }};
}

std::shared_ptr<const Allocation> allocation_at(const void* address) {
  Shared near = nearest(address_of(address));
  return near && !near->is_freed && near->holds(address_of(address), 1) ? near : nullptr;
}

bool checked_copy(void* destination, const void* source, size_t bytes) {
  if (bytes == 0) return true;
  const Side to = checked_side("a copy writes ", destination, bytes, true);
  if (!to.is_sound) return false;
  const Side from = checked_side("a copy reads ", source, bytes, true);
  if (!from.is_sound) return false;
  std::memmove(destination, source, bytes);
  if (to.written && from.written) std::memmove(to.written.get(), from.written.get(), bytes);
  if (to.written && !from.written) std::memset(to.written.get(), 0xFF, bytes);
  return true;
}

bool checked_fill(void* destination, int value, size_t bytes) {
  if (bytes == 0) return true;
  const Side to = checked_side("a fill writes ", destination, bytes, false);
  if (!to.is_sound) return false;
  std::memset(destination, value, bytes);
  if (to.written) std::memset(to.written.get(), 0xFF, bytes);
  return true;
}

void report_bad_address(const Remark& access, uintptr_t address, size_t bytes) {
  const Shared near = nearest(address);
  std::string where = " at " + hexadecimal(address);
  std::vector<Remark> notes;
  // What has no margin may lie right beside plain host memory, so only a near miss counts.
  if (near && distance(*near, address) <= std::max(near->margin, kAlignment)) {
    where = position_in(*near, address, bytes);
    if (near->made_by[0] != nullptr) {
      const bool is_registered = near->kind == Memory::registered;
      notes.push_back({place_of_call(near->made_by),
                       is_registered ? "it was registered here" : "it was allocated here"});
    }
    if (near->is_freed) notes.push_back({place_of_call(near->freed_by), "it was freed here"});
  } else if (address < kNullBytes) {
    where += ", through a null pointer";
  } else {
    unsigned char resident = 0;
    const bool is_mapped =
        mincore(reinterpret_cast<void*>(address / kPageBytes * kPageBytes), 1, &resident) == 0;
    where += is_mapped ? ", in host memory that is neither pinned, registered nor managed"
                       : ", far from any allocation";
  }
  report("bad-address", {access.place, access.text + where}, notes);
}

}  // namespace hipsweep::runtime
