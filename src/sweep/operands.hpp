// Writes the operands of a call of a space into a cell's buffers.
#pragma once

#include "inputs/space.hpp"
#include "oracle/call.hpp"

namespace hipsweep {

HIPSWEEP_INLINE void store_lane(const Calls& calls, u32 call, int lane, Input in) {
  if (lane < calls.operand[0].lanes) calls.operand[0].store(call, lane, in.a);
  if (lane < calls.operand[1].lanes) calls.operand[1].store(call, lane, in.b);
  if (lane < calls.operand[2].lanes) calls.operand[2].store(call, lane, in.c);
}

// Those of the space's call `index` become call `call` of the buffers.
HIPSWEEP_INLINE void make_operands(const Space& space, const Calls& calls, u64 index, u32 call) {
  int operand = 0;
  int within = 0;
  for (int lane = 0; lane < space.lanes; ++lane) {
    const Input in = space.lane_input(index, lane);
    if (!calls.routed) {
      store_lane(calls, call, lane, in);
      continue;
    }
    // The space has one column, dealt over the lanes of all operands in turn.
    calls.operand[operand].store(call, within, in.a);
    if (++within == calls.operand[operand].lanes) within = 0, ++operand;
  }
}

}  // namespace hipsweep
