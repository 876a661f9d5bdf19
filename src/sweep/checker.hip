// The kernels that every value cell shares: one makes the operands, one judges the results.
// A cell's own kernel runs between them, on buffers that never leave the device.
#include "inputs/space.hpp"
#include "sweep/judge.hpp"
#include "sweep/kernel.hpp"

using namespace hipsweep;

// Makes the operands of calls `first` onward, or of the calls that `indices` lists.
extern "C" __global__ void generate(HIPSWEEP_IN_PLACE Space space, HIPSWEEP_IN_PLACE Calls calls,
                                    u64 first, const u64* indices, u32 count) {
  for (u32 call = work_item(); call < count; call += work_items()) {
    const u64 index = indices != nullptr ? indices[call] : first + call;
    int operand = 0;
    int within = 0;
    for (int lane = 0; lane < space.lanes; ++lane) {
      const Input in = space.lane_input(index, lane);
      if (calls.routed) {
        // The space has one column, dealt over the lanes of all operands in turn.
        calls.operand[operand].store(call, within, in.a);
        if (++within == calls.operand[operand].lanes) within = 0, ++operand;
        continue;
      }
      if (lane < calls.operand[0].lanes) calls.operand[0].store(call, lane, in.a);
      if (lane < calls.operand[1].lanes) calls.operand[1].store(call, lane, in.b);
      if (lane < calls.operand[2].lanes) calls.operand[2].store(call, lane, in.c);
    }
  }
}

// Each work-item adds to a tally of its own, so no verdict rests on the atomics under test.
extern "C" __global__ void judge(HIPSWEEP_IN_PLACE Judge judge, u64 first, u32 count,
                                 Tally* tallies) {
  Tally tally{};
  u32 checked = 0;
  u32 undefined = 0;
  for (u32 call = work_item(); call < count; call += work_items()) {
    for (int lane = 0; lane < judge.calls.result.lanes; ++lane) {
      const u64 got = judge.got(call, lane);
      const Expectation expected = judge.expected(call, lane);
      if ((expected.facts & facts::undefined) != 0) {
        ++undefined;
        continue;
      }
      ++checked;
      if (got != expected.want) {
        tally_mismatch(tally, judge, {call, lane, got, expected}, first + call);
      }
    }
  }
  tally.checked = checked;
  tally.undefined = undefined;
  tallies[work_item()].merge(tally);
}

// Merges the first `count` tallies into as many as there are work-items, and empties the rest.
extern "C" __global__ void fold(Tally* tallies, u32 count) {
  Tally total = tallies[work_item()];
  for (u32 other = work_item() + work_items(); other < count; other += work_items()) {
    total.merge(tallies[other]);
    tallies[other] = Tally{};
  }
  tallies[work_item()] = total;
}

// Keeps the judgement of every lane, for the few calls that the host looks at one by one.
extern "C" __global__ void explain(HIPSWEEP_IN_PLACE Judge judge, u32 count,
                                   Judgement* judgements) {
  const int lanes = judge.calls.result.lanes;
  for (u32 call = work_item(); call < count; call += work_items()) {
    for (int lane = 0; lane < lanes; ++lane) {
      const Mismatch found{call, lane, judge.got(call, lane), judge.expected(call, lane)};
      const bool judged = (found.expected.facts & facts::undefined) == 0;
      judgements[call * lanes + lane] = judged && found.got != found.expected.want
                                            ? judge_mismatch(judge, found)
                                            : Judgement{found.expected, false, false, -1};
    }
  }
}
