// The layouts through which a kernel learns the shape of its launch, as AMD's runtime has them.
// They are plain data, since emu's models are compiled into device code.
#pragma once

#include <cstdint>

namespace hipsweep::runtime {

inline constexpr uint32_t kMaxWaveSize = 64;
inline constexpr uint32_t kMaxBlockSize = 1024;

struct Index3 {
  uint32_t x, y, z;
};

// The start of HSA's dispatch packet.
struct DispatchPacket {
  uint16_t header;
  uint16_t dimensions;
  uint16_t block_size[3];
  uint16_t reserved;
  Index3 grid_size;
  uint32_t private_bytes;
  uint32_t shared_bytes;
};

// What the device libraries read and count in during a cooperative launch: their `mg_info`.
struct GridState {
  void* barrier_of_all_grids;
  uint32_t grid_index, grid_count;
  uint64_t items_before, items_in_all;
  uint32_t barrier[2];
  uint32_t block_count;
};

// Some work-items of a kernel that is host C++, numbered through the whole grid. See native.hpp.
struct NativeLaunch {
  void* const* arguments;
  uint32_t first, end, items;
};

}  // namespace hipsweep::runtime
