// What a fast program expects of a run of results: with the program as data, or compiled for one
// rule and layout, which are then a sieve.
#pragma once

#include "oracle/fast/fast_line.hpp"
#include "oracle/fast/fast_reference.hpp"
#include "sweep/operands.hpp"
#include "sweep/runs.hpp"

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

// The results of a sieve's space, which are numbered through its calls.
template <const Sieve& known>
struct SieveResults {
  using T = Element<known.calls.result.bytes>;
  using Word = Packet<T>::Word;
  static constexpr u32 width = known.calls.result.lanes;

  struct Place {
    u64 call;
    int lane;
  };

  struct Wanted {
    Word bits;
    bool is_judged;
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
};

// The results of a stretch, with a line for each lane. The sieve must have a linearity.
template <const Sieve& known>
class SieveLines {
  using Results = SieveResults<known>;

 public:
  bool hold = true;
  bool are_level = true;

  __device__ HIPSWEEP_INLINED SieveLines(const Space& space, u64 first) {
    each<lanes>([&](int lane) HIPSWEEP_INLINED { draw(space, first, lane); });
  }

  // These give `expect(k, wanted)` the results of the next run.
  template <class Expect>
  __device__ HIPSWEEP_INLINED void level_run(Expect expect) const {
    each_result(expect, [&](int lane, int /*call*/) { return line_[lane].level(); });
  }
  template <class Expect>
  __device__ HIPSWEEP_INLINED void sloping_run(Expect expect) {
    each_result(expect, [&](int lane, int call) HIPSWEEP_INLINED { return line_[lane].at(call); });
    each<lanes>([&](int lane) { line_[lane].advance(run_length / lanes); });
  }

 private:
  static constexpr int lanes = Results::width;
  static constexpr int calls = tile_grain / lanes;
  static constexpr int varying = known.linearity.operand;

  __device__ HIPSWEEP_INLINED void draw(const Space& space, u64 first, int lane) {
    LineEnd ends[2];
    each<2>([&](int end) HIPSWEEP_INLINED {
      const u32 k = end * (tile_grain - lanes) + lane;
      const auto right = Results::template wanted<1>(known.program, space, first, k);
      ends[end] = {Dealt{space, known.calls, 0}.arguments(Results::place_of(first, k).call, lane),
                   static_cast<u32>(right.bits)};
      if (end != 0) hold &= is_judged_[lane] == right.is_judged;
      is_judged_[lane] = right.is_judged;
    });
    line_[lane] = line_between<varying>(known.program.step[0], calls, ends[0], ends[1]);
    are_level &= ends[0].result == ends[1].result;
    hold &= line_[lane].holds &&
            known.linearity.admits(ends[0].in[varying], ends[1].in[varying], calls);
  }

  template <class Expect, class Result>
  __device__ HIPSWEEP_INLINED void each_result(Expect expect, Result result) const {
    HIPSWEEP_UNROLLED_ON_GPU
    for (int call = 0; call < run_length / lanes; ++call) {
      each<lanes>([&](int lane) HIPSWEEP_INLINED {
        const auto bits = static_cast<typename Results::Word>(result(lane, call));
        expect(call * lanes + lane, {bits, is_judged_[lane]});
      });
    }
  }

  Line line_[lanes];
  bool is_judged_[lanes];
};

}  // namespace hipsweep
