// The fast judge's comparison of a run, and its kernels that are compiled for one rule and layout.
// Those settle the usual runs, and leave the others to the shared kernel of fast_judge.hpp.
#pragma once

#include "oracle/fast/fast_line.hpp"
#include "oracle/fast/fast_reference.hpp"
#include "sweep/operands.hpp"
#include "sweep/runs.hpp"
#include "sweep/sweep.hpp"

// The runner writes the uses of these two; see runner/call/compiled.hpp.
#define HIPSWEEP_SIFT(name, ...)                                                                 \
  static constexpr __device__ hipsweep::Sieve name##_sieve __VA_ARGS__;                          \
  extern "C" __global__ void __launch_bounds__(256, 4)                                           \
      name(HIPSWEEP_IN_PLACE hipsweep::Sweep sweep, HIPSWEEP_IN_PLACE hipsweep::Tile tile,       \
           const hipsweep::Leavings leavings, hipsweep::Tally* tallies) {                        \
    hipsweep::Sifter<name##_sieve>::sift(sweep, tile, leavings, tallies[hipsweep::work_item()]); \
  }                                                                                              \
  HIPSWEEP_EXPORT(name)

// Fills the operands' buffers, for a cell that does not stream.
#define HIPSWEEP_DEAL(name, ...)                                                           \
  extern "C" __global__ void name(const hipsweep::Space placed, const hipsweep::Tile tile, \
                                  const hipsweep::Calls buffers) {                         \
    static constexpr hipsweep::Layout known{__VA_ARGS__};                                  \
    hipsweep::deal(known, placed, tile, buffers);                                          \
  }                                                                                        \
  HIPSWEEP_EXPORT(name)

namespace hipsweep {

struct Sieve : Layout {
  FastProgram program;
  FastProgram contracted;  // with no steps if the rule has none
  bool is_strict;          // as strict_widening says, which then gives `result`
  Widening result;
  Linearity linearity;  // along the lowest digit
};

// Of the operands, for one element of the result.
HIPSWEEP_INLINE constexpr int lanes_read(const FastProgram& program, const Calls& calls) {
  return program.reduce == Reduce::none ? 1 : calls.lanes;
}

// Leaves the right results in `run.a`. `load(from)` puts the operands in the run: each element's
// own, or in a reduction that lane of its call. The counts are 0 where the program is data.
template <int steps, int lanes, int length, class Load, class IsOdd>
HIPSWEEP_INLINE void expect_run(FastRun<length, on_gpu>& run, const FastProgram& program,
                                const Calls& calls, Load load, IsOdd is_odd) {
  const int count = lanes_read(program, calls);
  const bool needs_all = program.reduce == Reduce::all;
  Run<u64, length> so_far;  // the truth, or zero
  repeat<lanes>(count, [&](int from) HIPSWEEP_INLINED {
    load(from);
    run.template evaluate<steps>(program, is_odd);
    if (from != 0) {
      each<length>(
          [&](int k) { run.a[k] = needs_all ? run.a[k] & so_far[k] : run.a[k] | so_far[k]; });
    }
    if (from + 1 < count) so_far = run.a;
  });
}

// Any NaN matches any NaN.
template <class Word>
HIPSWEEP_INLINE bool matches(NaNs nans, Word got, Word want) {
  return (u32{got == want} | (u32{nans.hold(got)} & u32{nans.hold(want)})) != 0;
}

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
      const Stretch<width> stretch{tile, turn};
      if (stretch.is_empty()) break;
      Lines lines(space, stretch.first());
#pragma unroll 1
      for (u32 step = 0; step < stretch_runs; ++step) {
        const TileRun run = stretch.run(step);
        const Packet<T> got = run.results<T>(buffer, sweep.space);
        Packet<T> want;
        u32 unjudged = 0;
        const auto expect = [&](u32 k, Wanted right) HIPSWEEP_INLINED {
          want.put(k, right.is_judged ? right.bits : got[k]);
          unjudged += right.is_judged ? 0 : 1;
        };
        if (has_lines && lines.hold) {
          lines.take_run(expect);
        } else {
          HIPSWEEP_UNROLLED_ON_GPU
          for (u32 k = 0; k < run_length; ++k) {
            expect(k, wanted<known.program.steps>(known.program, space, run.first, k));
          }
        }
        if (got.differs_from(want) && !match(got, want)) {
          const Packet<T>& kept = static_cast<Packet<T>*>(buffer)[run.keep(buffer, got, left)];
          if (!may_count || !count(sweep, run.first, kept, left, tally, found)) {
            leavings.runs[own_place(left++)] = run.number;
            continue;
          }
        }
        checked += run_length - unjudged, undefined += unjudged;
      }
    }
    leavings.progress[work_item()] = {turn, left};
    if (left != 0) *leavings.alarm = leavings.serial;
    tally.checked += checked;
    if (undefined != 0) tally.undefined += undefined;
    if (may_count && found.count != 0) add(tally, found);
  }

 private:
  using T = Element<known.calls.result.bytes>;
  using Word = Packet<T>::Word;
  static constexpr u32 width = known.calls.result.lanes;
  static constexpr bool is_strict = known.is_strict;
  static constexpr bool may_count = is_strict || known.contracted.steps != 0;
  static constexpr bool has_lines = known.linearity.bits != 0;
  static constexpr u32 most_left = on_gpu && sizeof(Packet<T>) * Leavings::capacity > stream_share
                                       ? stream_share / sizeof(Packet<T>)
                                       : Leavings::capacity;

  struct Place {
    u64 call;
    int lane;
  };

  struct Wanted {
    Word bits;
    bool is_judged;
  };

  struct Differences : Errors {
    u64 digest;
    u32 count;  // the rest is set once this is not zero
  };

  // Element k of the run from the space's element `first`.
  HIPSWEEP_INLINE static Place place_of(u64 first, u32 k) {
    if ((width & (width - 1)) == 0)
      return {(first | k) / width, static_cast<int>((first | k) % width)};
    const u32 beyond = first % width + k;
    return {first / width + beyond / width, static_cast<int>(beyond % width)};
  }

  template <int steps>
  __device__ HIPSWEEP_INLINED static Wanted wanted(const FastProgram& program, const Space& space,
                                                   u64 first, u32 k) {
    const Place at = place_of(first, k);
    FastRun<1, on_gpu> run;
    const auto load = [&](int from) HIPSWEEP_INLINED {
      const Arguments in = Dealt{space, known.calls, 0}.arguments(at.call, at.lane + from);
      run.a[0] = in.a, run.b[0] = in.b, run.c[0] = in.c;
    };
    expect_run<steps, lanes_read(known.program, known.calls)>(
        run, program, known.calls, load, [&](int) { return at.lane % 2 != 0; });
    return {static_cast<Word>(run.a[0]), !program.may_be_undefined || run.undefined[0] == 0};
  }

  // The results of a stretch, with a line for each lane.
  struct Lines {
    static constexpr int lanes = has_lines ? width : 1;
    static constexpr int calls = tile_grain / lanes;
    Line line[lanes];
    bool is_judged[lanes];
    bool hold = true;

    __device__ HIPSWEEP_INLINED Lines(const Space& space, u64 first) {
      if constexpr (has_lines)
        each<lanes>([&](int lane) HIPSWEEP_INLINED { draw(space, first, lane); });
    }

    __device__ HIPSWEEP_INLINED void draw(const Space& space, u64 first, int lane) {
      LineEnd ends[2];
      each<2>([&](int end) HIPSWEEP_INLINED {
        const u32 k = end * (tile_grain - lanes) + lane;
        const Arguments in = Dealt{space, known.calls, 0}.arguments(place_of(first, k).call, lane);
        const Wanted right = wanted<1>(known.program, space, first, k);
        ends[end] = {in, static_cast<u32>(right.bits)};
        if (end != 0) hold &= is_judged[lane] == right.is_judged;
        is_judged[lane] = right.is_judged;
      });
      constexpr int varying = known.linearity.operand;
      line[lane] = line_between<varying>(known.program.step[0], calls, ends[0], ends[1]);
      hold &= line[lane].holds &&
              known.linearity.admits(ends[0].in[varying], ends[1].in[varying], calls);
    }

    template <class Expect>
    __device__ HIPSWEEP_INLINED void take_run(Expect expect) {
      HIPSWEEP_UNROLLED_ON_GPU
      for (int call = 0; call < run_length / lanes; ++call) {
        each<lanes>([&](int lane) HIPSWEEP_INLINED {
          expect(call * lanes + lane, {static_cast<Word>(line[lane].at(call)), is_judged[lane]});
        });
      }
      each<lanes>([&](int lane) { line[lane].advance(run_length / lanes); });
    }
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
      return Position::of(sweep.base + place_of(first, k).call, place_of(first, k).lane);
    };
    if (is_strict &&
        (sweep.judge.model_count != 0 || sweep.judge.rule.contract != Contract::standard ||
         (deferred < FirstExamples::capacity &&
          position(0).code <= tally.unexplained_examples.bar()))) {
      return false;
    }
    const Space space = known.space_with(sweep.space);
    const T* const results = reinterpret_cast<const T*>(&got);
    const Format& format = known.program.step[known.program.steps - 1].result;
    const auto compared = [&](u64 bits) {
      return known.program.nans.hold(bits) ? format.canonical_nan() : bits;
    };
    Differences sum = found.count != 0 ? found : Differences{};
#pragma unroll 1
    for (u32 k = 0; k < run_length; ++k) {
      const Example example{position(k), compared(results[k])};
      const Wanted right = wanted<known.program.steps>(known.program, space, first, k);
      if (!right.is_judged || example.got == compared(right.bits)) continue;
      if constexpr (is_strict) {
        tally_errors(sum, format, example.got, compared(right.bits), example.at.call(),
                     [&](u64 bits) { return widened(known.result, static_cast<u32>(bits)); });
      } else if constexpr (may_count) {
        const Wanted fused = wanted<known.contracted.steps>(known.contracted, space, first, k);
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

__device__ inline HIPSWEEP_INLINED void deal(const Layout& known, const Space& placed,
                                             const Tile& tile, const Calls& buffers) {
  const Space space = known.space_with(placed);
  const Dealt dealt{space, known.calls, tile.first};
  each<max_operands>([&](int operand) HIPSWEEP_INLINED {
    if (operand >= known.calls.operands) return;
    const auto stride = static_cast<u32>(known.calls.operand[operand].stride());
    with_element(known.calls.operand[operand].bytes, [&]<class T>(T) HIPSWEEP_INLINED {
      const u32 runs = tile.count * stride / run_length;
      for (u32 run = work_item(); run < runs; run += work_items()) {
        T* __restrict__ const out =
            static_cast<T*>(buffers.operand[operand].data) + run * run_length;
        each<run_length>([&](int k) HIPSWEEP_INLINED {
          const u32 element = run * run_length + k;
          out[k] = static_cast<T>(dealt.element(operand, element / stride, element % stride));
        });
      }
    });
  });
}

}  // namespace hipsweep
