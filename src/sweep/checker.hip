// The kernels that every value cell shares: one makes the operands, one judges the results.
// A cell's own kernel runs between them, on buffers that never leave the device.
#include "sweep/fast_judge.hpp"
#include "sweep/share.hpp"

using namespace hipsweep;

// The rare paths would otherwise take so many registers that few work-items were resident.
#define HIPSWEEP_SWEEP_KERNEL extern "C" __global__ void __launch_bounds__(256, 4)

HIPSWEEP_SWEEP_KERNEL draw(HIPSWEEP_IN_PLACE Space space, Input* inputs, u32 count) {
  for (u32 index = work_item(); index < count; index += work_items())
    inputs[index] = space.input(index);
}

// Makes the operands of calls `first` onward, or of the calls that `indices` lists.
HIPSWEEP_SWEEP_KERNEL generate(HIPSWEEP_IN_PLACE Space space, HIPSWEEP_IN_PLACE Calls calls,
                               u64 first, const u64* indices, u32 count) {
  for (u32 call = work_item(); call < count; call += work_items()) {
    make_operands(space, calls, indices != nullptr ? indices[call] : first + call, call);
  }
}

HIPSWEEP_SWEEP_KERNEL judge(HIPSWEEP_IN_PLACE Judge judge, u64 first, u32 count, Tally* tallies) {
  // These stay in registers, which a tally whose address is taken cannot.
  u32 checked = 0;
  u32 undefined = 0;
  tally_share(tallies, count, [&](Tally& tally, u32 call) HIPSWEEP_INLINED {
    for (int lane = 0; lane < judge.calls.result.lanes; ++lane) {
      const u64 got = judge.got(call, lane);
      const Expectation expected = judge.expected<true>(call, lane);
      if ((expected.facts & facts::undefined) != 0) {
        ++undefined;
        continue;
      }
      ++checked;
      if (got != expected.want) {
        tally_mismatch(tally, judge, {call, lane, got, expected}, first + call);
      }
    }
  });
  tallies[work_item()].checked += checked;
  tallies[work_item()].undefined += undefined;
}

// The same by the rule's fast program. A run needs many registers.
extern "C" __global__ void __launch_bounds__(256, 2)
    judge_fast(HIPSWEEP_IN_PLACE Sweep sweep, HIPSWEEP_IN_PLACE Tile tile, const Leavings leavings,
               Tally* tallies) {
  FastJudge(sweep, tile).add_to(tallies[work_item()], leavings);
}

extern "C" __global__ void fold(Tally* tallies, u32 count) { fold_tallies(tallies, count); }

// Keeps the judgement of every lane, for the few calls that the host looks at one by one.
HIPSWEEP_SWEEP_KERNEL explain(HIPSWEEP_IN_PLACE Judge judge, u32 count, Judgement* judgements) {
  const int lanes = judge.calls.result.lanes;
  for (u32 call = work_item(); call < count; call += work_items()) {
    for (int lane = 0; lane < lanes; ++lane) {
      judgements[call * lanes + lane] = judgement_of(judge, call, lane);
    }
  }
}

HIPSWEEP_EXPORT(draw)
HIPSWEEP_EXPORT(generate)
HIPSWEEP_EXPORT(judge)
HIPSWEEP_EXPORT(judge_fast)
HIPSWEEP_EXPORT(fold)
HIPSWEEP_EXPORT(explain)
