// What the host tells a cell's streaming kernel, and the judge that follows it.
// Each makes the operands of an enumeration from a call's number, so only results pass in memory.
#pragma once

#include "inputs/dealing.hpp"

namespace hipsweep {

// Calls come in spans of so many, and a stream has whole spans only.
inline constexpr u32 cpu_span = 256;
inline constexpr u32 gpu_span = 2048;

struct Stream {
  void* results;  // null where the operands and results are in the workspace's buffers
  Dealer<u32> dealer;
  u32 shift[3];
  u32 mask[3];
  u32 first;
  // Flipped in every result. It changes from tile to tile, so that a result that was not written
  // cannot pass on the one that was there before.
  u32 key;

  HIPSWEEP_INLINE u32 operand(int column, u32 index) const {
    return (index >> shift[column]) & mask[column];
  }
};

}  // namespace hipsweep
