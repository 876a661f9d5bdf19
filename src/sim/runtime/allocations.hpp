// The one registry of the memory that a kernel may reach, and of what was lately freed.
// Copies and fills go through it, so that it checks their range and knows which bytes are written.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "sim/runtime/findings.hpp"

namespace hipsweep::runtime {

enum class Memory : uint8_t {
  device,
  pinned,
  managed,
  registered,  // the program's own, by hipHostRegister
  variable,    // of a module
  internal,    // an engine's own, such as a module's constants or the heap of device `malloc`
};

struct Allocation {
  uintptr_t start = 0;
  size_t bytes = 0;
  Memory kind = Memory::device;
  std::string name = {};  // of a variable, or what an engine calls its own
  bool is_freed = false;
  size_t margin = 0;  // so many bytes on either side belong to nothing else
  CallStack made_by = {}, freed_by = {};
  // Under --check, device memory has a bit here for each of its own, which is set once that has
  // been given a value. The host writes the other kinds unseen, so they count as written.
  std::shared_ptr<uint8_t[]> written = {};

  [[nodiscard]] bool holds(uintptr_t address, size_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
};

// Device, pinned or managed memory at a multiple of 256. Null if there is not that much.
void* allocate(size_t bytes, Memory kind);
// False unless `allocate` gave this pointer and it has not been released.
[[nodiscard]] bool release(void* pointer);

// Memory that someone else owns. False if it is empty or overlaps a known range.
bool add_range(const void* start, size_t bytes, Memory kind, const std::string& name = {});
// False unless `add_range` added a range of this kind here.
bool remove_range(const void* start, Memory kind);

// A range that is known for as long as this lives.
using ScopedRange = std::shared_ptr<const void>;
ScopedRange scoped_range(const void* start, size_t bytes, Memory kind, const std::string& name);

// The live allocation that holds this byte, or null.
std::shared_ptr<const Allocation> allocation_at(const void* address);

// memmove and memset for the API. If a range leaves its allocation, is freed or is null, they
// report a bad address, change nothing and give false. Only a copy may touch plain host memory.
[[nodiscard]] bool checked_copy(void* destination, const void* source, size_t bytes);
[[nodiscard]] bool checked_fill(void* destination, int value, size_t bytes);

// Reports an access that no live allocation holds. `access.text` is as in "kernel k reads 4 bytes".
void report_bad_address(const Remark& access, uintptr_t address, size_t bytes);

}  // namespace hipsweep::runtime
