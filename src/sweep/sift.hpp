// The judge that is compiled for one rule and layout. It settles the usual runs, and leaves the
// others to the shared kernel of fast_judge.hpp.
#pragma once

#include "sweep/sieve.hpp"
#include "sweep/sweep.hpp"

// The runner writes its uses; see runner/call/compiled.hpp.
#define HIPSWEEP_SIFT(name, ...)                                                                 \
  static constexpr __device__ hipsweep::Sieve name##_sieve __VA_ARGS__;                          \
  extern "C" __global__ void __launch_bounds__(256, 4)                                           \
      name(HIPSWEEP_IN_PLACE hipsweep::Sweep sweep, HIPSWEEP_IN_PLACE hipsweep::Tile tile,       \
           const hipsweep::Leavings leavings, hipsweep::Tally* tallies) {                        \
    hipsweep::Sifter<name##_sieve>::sift(sweep, tile, leavings, tallies[hipsweep::work_item()]); \
  }                                                                                              \
  HIPSWEEP_EXPORT(name)

namespace hipsweep {

template <const Sieve& known>
class Sifter {
 public:
  __device__ HIPSWEEP_INLINED static void sift(const Sweep& sweep, const Tile& tile,
                                               const Leavings& leavings, Tally& tally) {
    const Space space = known.space_with(sweep.space);
    void* const buffer = sweep.judge.calls.result.data;
    u32 turn = leavings.resumes ? leavings.progress[work_item()].stretches : 0;
    u32 left = 0;
    u32 checked = 0;
    u32 undefined = 0;
    Differences found;
    found.count = 0;
    for (; left + stretch_runs <= most_left; ++turn) {
      const Stretch<Results::width> stretch{tile, turn};
      if (stretch.is_empty()) break;
      // `foretell(first, expect)` gives `expect(k, wanted)` each right result of a run.
      const auto take_runs = [&](auto foretell) HIPSWEEP_INLINED {
#pragma unroll 1
        for (u32 step = 0; step < stretch_runs; ++step) {
          const TileRun run = stretch.run(step);
          const Packet<T> got = run.results<T>(buffer, sweep.space);
          Packet<T> want;
          u32 unjudged = 0;
          foretell(run.first, [&](u32 k, Wanted right) HIPSWEEP_INLINED {
            want.put(k, right.is_judged ? right.bits : got[k]);
            unjudged += right.is_judged ? 0 : 1;
          });
          if (got.differs_from(want) && !match(got, want)) {
            const Packet<T>& kept = static_cast<Packet<T>*>(buffer)[run.keep(buffer, got, left)];
            if (!may_count || !count(sweep, run.first, kept, left, tally, found)) {
              leavings.runs[own_place(left++)] = run.number;
              continue;
            }
          }
          checked += run_length - unjudged, undefined += unjudged;
        }
      };
      if constexpr (known.linearity.bits != 0) {
        if (SieveLines<known> lines(space, stretch.first()); lines.hold) {
          lines.are_level
              ? take_runs([&](u64, auto expect) HIPSWEEP_INLINED { lines.level_run(expect); })
              : take_runs([&](u64, auto expect) HIPSWEEP_INLINED { lines.sloping_run(expect); });
          continue;
        }
      }
      take_runs([&](u64 first, auto expect) HIPSWEEP_INLINED {
        HIPSWEEP_UNROLLED_ON_GPU
        for (u32 k = 0; k < run_length; ++k) {
          expect(k, Results::template wanted<known.program.steps>(known.program, space, first, k));
        }
      });
    }
    leavings.progress[work_item()] = {turn, left};
    if (left != 0) *leavings.alarm = leavings.serial;
    tally.checked += checked;
    if (undefined != 0) tally.undefined += undefined;
    if (may_count && found.count != 0) add(tally, found);
  }

 private:
  using Results = SieveResults<known>;
  using T = Results::T;
  using Word = Results::Word;
  using Wanted = Results::Wanted;
  static constexpr bool is_strict = known.is_strict;
  static constexpr bool may_count = is_strict || known.contracted.steps != 0;
  static constexpr u32 most_left = on_gpu && sizeof(Packet<T>) * Leavings::capacity > stream_share
                                       ? stream_share / sizeof(Packet<T>)
                                       : Leavings::capacity;

  struct Differences : Errors {
    u64 digest;
    u32 count;  // the rest is set once this is not zero
  };

  __device__ HIPSWEEP_INLINED static bool match(const Packet<T>& got, const Packet<T>& want) {
    u32 differences = 0;
    each<run_length>(
        [&](int k) { differences |= !matches<Word>(known.program.nans, got[k], want[k]); });
    return differences == 0;
  }

  // Counts a run's differences if all are simply wrong and come too late to be examples, or if all
  // are contractions. It says whether it did. So many earlier runs are `deferred` to the shared
  // judge.
  __device__ HIPSWEEP_OUTLINED static bool count(const Sweep& sweep, u64 first,
                                                 const Packet<T>& got, u32 deferred,
                                                 const Tally& tally, Differences& found) {
    const auto position = [&](u32 k) {
      return Position::of(sweep.base + Results::place_of(first, k).call,
                          Results::place_of(first, k).lane);
    };
    if (is_strict &&
        (sweep.judge.model_count != 0 || sweep.judge.rule.contract != Contract::standard ||
         (deferred < FirstExamples::capacity &&
          position(0).code <= tally.unexplained_examples.bar()))) {
      return false;
    }
    const Space space = known.space_with(sweep.space);
    const Format& format = known.program.step[known.program.steps - 1].result;
    const auto compared = [&](u64 bits) {
      return known.program.nans.hold(bits) ? format.canonical_nan() : bits;
    };
    Differences sum = found.count != 0 ? found : Differences{};
#pragma unroll 1
    for (u32 k = 0; k < run_length; ++k) {
      const Example example{position(k), compared(got[k])};
      const Wanted right =
          Results::template wanted<known.program.steps>(known.program, space, first, k);
      if (!right.is_judged || example.got == compared(right.bits)) continue;
      if constexpr (is_strict) {
        tally_errors(sum, format, example.got, compared(right.bits), example.at.call(),
                     [&](u64 bits) { return widened(known.result, static_cast<u32>(bits)); });
      } else if constexpr (may_count) {
        const Wanted fused =
            Results::template wanted<known.contracted.steps>(known.contracted, space, first, k);
        if (!fused.is_judged || example.got != compared(fused.bits)) return false;
      }
      sum.digest += example.digest();
      ++sum.count;
    }
    found = sum;
    return true;
  }

  __device__ HIPSWEEP_INLINED static void add(Tally& tally, const Differences& found) {
    tally.differing += found.count;
    tally.digest += found.digest;
    if (!is_strict) return;
    tally.wrong += found.count, tally.failing += found.count, tally.unexplained += found.count;
    tally.Errors::merge(found);
  }
};

}  // namespace hipsweep
