// One kernel launch, and the three ways to run its blocks: as plain calls, on fibers, or
// interleaved. Launches are synchronous.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "emu/abi.hpp"

namespace hipsweep::emu {

inline constexpr uint32_t kMaxSharedBytes = 65536;

struct Launch {
  const ModuleTable& module;
  const Kernel& kernel;
  Index3 grid;
  Index3 block;
  uint32_t dynamic_shared_bytes;
  void* const* arguments;

  [[nodiscard]] uint64_t block_count() const { return uint64_t{grid.x} * grid.y * grid.z; }
  [[nodiscard]] uint32_t block_size() const { return block.x * block.y * block.z; }
  [[nodiscard]] uint64_t shared_bytes() const {
    return module.static_shared_bytes + dynamic_shared_bytes;
  }
  // Everything but the coordinates and the shared buffer.
  [[nodiscard]] WorkItem prototype() const;
};

// The coordinates of the `index`-th point of a box, x fastest.
inline Index3 point_at(uint64_t index, const Index3& box) {
  if (index < box.x) return {uint32_t(index), 0, 0};
  const uint64_t row = index / box.x;
  return {uint32_t(index % box.x), uint32_t(row % box.y), uint32_t(row / box.y)};
}

// A block's shared memory. It keeps its storage from one launch to the next.
class SharedBuffer {
 public:
  std::byte* reserve(uint64_t bytes) {
    if (bytes > lines_.size() * sizeof(Line)) lines_.resize(bytes / sizeof(Line) + 1);
    return reinterpret_cast<std::byte*>(lines_.data());
  }

 private:
  struct alignas(kSharedAlignment) Line {
    std::byte bytes[kSharedAlignment];
  };
  std::vector<Line> lines_;
};

// The work-item that this thread is running.
inline thread_local const WorkItem* current_item = nullptr;

void run(const Launch& launch);

}  // namespace hipsweep::emu
