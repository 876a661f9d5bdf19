// The kernels that every value cell shares: one makes the operands, one judges the results.
// A cell's own kernel runs between them, on buffers that never leave the device.
#include "inputs/space.hpp"
#include "sweep/judge.hpp"
#include "sweep/kernel.hpp"
#include "sweep/specialties.hpp"

using namespace hipsweep;

// The rare paths would otherwise take so many registers that few work-items were resident.
#define HIPSWEEP_SWEEP_KERNEL extern "C" __global__ void __launch_bounds__(256, 4)

namespace {

__device__ inline void store_lane(const Calls& calls, u32 call, int lane, Input in) {
  if (lane < calls.operand[0].lanes) calls.operand[0].store(call, lane, in.a);
  if (lane < calls.operand[1].lanes) calls.operand[1].store(call, lane, in.b);
  if (lane < calls.operand[2].lanes) calls.operand[2].store(call, lane, in.c);
}

// A work-item takes a lane at a time, so that neighbours write neighbouring elements.
__device__ inline __attribute__((always_inline)) void enumerate_lanes(Space space, Dealing dealing,
                                                                      const Calls& calls, u64 first,
                                                                      u32 count, u32 lanes) {
  space.enumerated = true;
  space.dealing = dealing;
  for (u32 element = work_item(); element < count * lanes; element += work_items()) {
    const u32 call = element / lanes;
    const int lane = static_cast<int>(element % lanes);
    store_lane(calls, call, lane, space.lane_input(first + call, lane));
  }
}

// `fast` is `judge`, perhaps with parts of it known to the compiler.
template <Path known>
__device__ inline __attribute__((always_inline)) void judge_calls(const Judge& fast,
                                                                  const Judge& judge, u64 first,
                                                                  u32 count, Tally& tally) {
  u32 checked = 0;
  u32 undefined = 0;
  for (u32 call = work_item(); call < count; call += work_items()) {
    for (int lane = 0; lane < fast.calls.result.lanes; ++lane) {
      const u64 got = fast.got(call, lane);
      const Expectation expected = fast.expected<known>(call, lane);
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
}

template <int number = 0>
__device__ inline __attribute__((always_inline)) void judge_as(int wanted, const Judge& judge,
                                                               u64 first, u32 count, Tally& tally) {
  if constexpr (number == specialty_count) {
    judge_calls<Path::unknown>(judge, judge, first, count, tally);
  } else if (wanted == number) {
    constexpr Specialty fixed = specialty(number);
    judge_calls<fixed.path>(specialised(judge, fixed), judge, first, count, tally);
  } else {
    judge_as<number + 1>(wanted, judge, first, count, tally);
  }
}

}  // namespace

// Makes the operands of calls `first` onward, or of the calls that `indices` lists.
HIPSWEEP_SWEEP_KERNEL generate(HIPSWEEP_IN_PLACE Space space, HIPSWEEP_IN_PLACE Calls calls,
                               u64 first, const u64* indices, u32 count) {
  for (u32 call = work_item(); call < count; call += work_items()) {
    const u64 index = indices != nullptr ? indices[call] : first + call;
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
}

// The same as `generate`, for an enumeration that is not routed.
HIPSWEEP_SWEEP_KERNEL enumerate(HIPSWEEP_IN_PLACE Space space, HIPSWEEP_IN_PLACE Calls calls,
                                u64 first, u32 count) {
  if (space.dealing != Dealing::every_lane || space.lanes > 2) {
    enumerate_lanes(space, space.dealing, calls, first, count, space.lanes);
  } else if (space.lanes == 1) {
    enumerate_lanes(space, Dealing::every_lane, calls, first, count, 1);
  } else {
    enumerate_lanes(space, Dealing::every_lane, calls, first, count, 2);
  }
}

// Each work-item adds to a tally of its own, so no verdict rests on the atomics under test.
HIPSWEEP_SWEEP_KERNEL judge(HIPSWEEP_IN_PLACE Judge judge, int specialty, u64 first, u32 count,
                            Tally* tallies) {
  Tally tally{};
  judge_as(specialty, judge, first, count, tally);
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
HIPSWEEP_SWEEP_KERNEL explain(HIPSWEEP_IN_PLACE Judge judge, u32 count, Judgement* judgements) {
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
