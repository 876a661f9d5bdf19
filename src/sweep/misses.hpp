// Accounts for the results of a run that are not the fast program's, as the plain judge would.
// Those that the fast programs settle are counted at once, and the others go to that judge.
#pragma once

#include "oracle/fast/fast_numbers.hpp"
#include "sweep/operands.hpp"
#include "sweep/runs.hpp"
#include "sweep/sweep.hpp"

namespace hipsweep {

// The operands of a tile's calls, wherever they are.
struct TileOperands {
  const Sweep& sweep;
  const Tile& tile;
  int lanes = sweep.judge.calls.lanes;
  int width = sweep.judge.calls.result.lanes;
  u64 reciprocal = ((u64{1} << 32) - 1) / width + 1;

  // A CPU vectorises the product. In a loop from clang, ptxas 13.0 takes a multiple of its upper
  // word for the upper word of its multiple, and so would make every lane 0.
  HIPSWEEP_INLINE u32 call_of(u32 element) const {
    return on_gpu ? element / width : element * reciprocal >> 32;
  }
  HIPSWEEP_INLINE int lane_of(u32 element) const { return element - call_of(element) * width; }
  HIPSWEEP_INLINE bool is_streamed() const { return on_gpu && tile.is_streamed; }
  HIPSWEEP_INLINE Arguments arguments(u32 call, int lane) const {
    const Calls& calls = sweep.judge.calls;
    return is_streamed() ? Dealt{sweep.space, calls, tile.first}.arguments(call, lane)
                         : calls.arguments(call, lane);
  }
  HIPSWEEP_INLINE u64 index_of(u32 call) const { return sweep.base + tile.first + call; }
};

enum class Miss : u8 { none, rivals, other };

struct Misses {
  u64 got[run_length];
  u64 want[run_length];
  Miss kind[run_length];
  u32 first;  // element
};

// A stream has no operands in memory, so those of a call are made in the work-item's own slot.
__device__ HIPSWEEP_OUTLINED void judge_miss(Tally& tally, const TileOperands& operands,
                                             Mismatch seen) {
  const Judge& judge = operands.sweep.judge;
  const u32 slot = operands.is_streamed() ? work_item() : seen.call;
  if (operands.is_streamed()) {
    make_operands(operands.sweep.space, judge.calls, operands.tile.first + seen.call, slot);
  }
  const Mismatch found{slot, seen.lane, seen.got, judge.expected(slot, seen.lane)};
  tally_mismatch(tally, judge, found, operands.index_of(seen.call));
  const bool is_undefined = (found.expected.facts & facts::undefined) != 0;
  if (is_undefined || found.expected.want != seen.expected.want) ++tally.disputed;
}

// Counts a wrong result of a strict rule, unless the first fault model's conditions exclude it.
__device__ inline HIPSWEEP_INLINED bool count_wrong(Tally& tally, const TileOperands& operands,
                                                    const Mismatch& seen, Example example) {
  const Sweep& sweep = operands.sweep;
  const Rule& rule = sweep.judge.rule;
  const bool has_model = sweep.judge.model_count != 0;
  const u32 required = has_model ? sweep.judge.models->required_facts : 0;
  const bool needs_facts = rule.contract == Contract::cuda_edges || required != 0;
  const u32 found = needs_facts ? facts_of(rule, operands, seen) : 0;
  if (required != 0 && (found & required) == 0) return false;
  tally.count_wrong(example, has_model ? 0 : -1,
                    has_model ? impact_of(rule, operands, seen) : Impact{},
                    only_diverges(rule, found));
  tally_errors(tally, rule.result, seen.got, seen.expected.want, example.at.call(),
               [&](u64 bits) { return widened(sweep.result, static_cast<u32>(bits)); });
  return true;
}

__device__ HIPSWEEP_OUTLINED void judge_misses(Tally& tally, const TileOperands& operands,
                                               const Misses& misses) {
  const Sweep& sweep = operands.sweep;
  const Judge& judge = sweep.judge;
  for (int k = 0; k < run_length; ++k) {
    if (misses.kind[k] == Miss::none) continue;
    const Mismatch seen{operands.call_of(misses.first + k), operands.lane_of(misses.first + k),
                        judge.compared(misses.got[k]), exactly(judge.compared(misses.want[k]))};
    const Example example{Position::of(operands.index_of(seen.call), seen.lane), seen.got};
    const bool is_rivals = misses.kind[k] == Miss::rivals;
    const bool is_surely_wrong = sweep.is_strict && (is_rivals || judge.model_count == 0);
    if ((is_rivals && sweep.rival == Rival::also_right) ||
        (is_surely_wrong && count_wrong(tally, operands, seen, example))) {
      ++tally.differing;
      tally.digest += example.digest();
    } else {
      judge_miss(tally, operands, seen);
    }
  }
}

}  // namespace hipsweep
