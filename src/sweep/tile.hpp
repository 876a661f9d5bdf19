// What the host tells the kernels of the fast path about one tile of calls.
// Its results are a flat array of elements, which a judge takes a run at a time.
#pragma once

#include "numeric/bits.hpp"

namespace hipsweep {

// A compiled kernel takes so many neighbouring results together, as a stretch. Its tiles begin and
// end at multiples of this many calls.
inline constexpr u32 tile_grain = 128;

// The bytes of the results' buffer that each work-item of a stream has to itself.
inline constexpr u32 stream_share = 1024;

struct Tile {
  u64 first;  // the number of its first call in its space
  u32 count;
  // The cell makes its own operands, so the buffers hold none.
  bool is_streamed;
  // The cell's function that gives a run of results, if the judge is linked to it.
  const void* linked;
  // Otherwise a stream's kernel stores them, with these bits flipped in every byte. They change
  // from tile to tile, so that a result that was not written cannot pass on an earlier one.
  u8 key;
};

// The runs that a compiled judge leaves to the shared one, which follows it in the same shape.
// A work-item stops when its list is full, so the two take turns until nothing is left.
struct Leavings {
  static constexpr u32 capacity = 32;  // of each list

  struct Progress {
    u32 stretches;  // that the work-item has taken
    u32 left;       // runs in its list
  };

  u32* runs;  // the lists, interleaved; null if there is no compiled judge
  Progress* progress;
  // It is set to `serial`, which no recent launch had, if any run is left.
  u32* alarm;
  u32 serial;
  bool resumes;  // from `progress`
};

}  // namespace hipsweep
