// Judges a tile by its rule's narrow program.
// A loop that makes no call settles the usual runs of a stream, and leaves the rest to a fuller
// one.
#pragma once

#include "sweep/misses.hpp"

namespace hipsweep {

class NarrowJudge {
 public:
  __device__ HIPSWEEP_INLINED NarrowJudge(Tile tile, const NarrowProgram& program)
      : tile_(tile), program_(program) {}

  __device__ HIPSWEEP_INLINED void add_to(Tally& total) {
    const Judge& judge = tile_.judge;
    const bool sifts = tile_.is_streamed() && program_.is_direct &&
                       judge.rule.reduce == Reduce::none && judge.calls.result.bytes <= 4;
    const u32 runs = runs_for(tile_.count);
    Tally mismatches;
    for (int lane = 0; lane < judge.calls.result.lanes; ++lane) {
      for (u32 first = work_item(); first < runs; first += batch * work_items()) {
        const u32 end = lesser(runs, first + batch * work_items());
        u32 left = sifts ? sift(first, end, lane) : ~0U;
        for (u32 run = first; left != 0 && run < end; run += work_items(), left >>= 1) {
          if ((left & 1) != 0) judge_run(start_of(run), lane, mismatches);
        }
      }
    }
    total.checked += judged_ - undefined_;
    total.undefined += undefined_;
    if (has_mismatches_) total.merge(mismatches);
  }

 private:
  static constexpr u32 batch = 32;  // runs, each with a bit
  using Reals = CallRun::Reals;

  // Gives a bit for each of the work-item's runs that has a mismatch, and counts the others.
  __device__ HIPSWEEP_INLINED u32 sift(u32 first, u32 end, int lane) {
    const NarrowStep& step = program_.step[0];
    const Stream& stream = tile_.stream;
    // Then a run mostly has one first operand, and on a GPU the second operands of the run before.
    const bool has_lines = step.takes_numbers() && step.arity == 2 && stream.shift[0] == 16 &&
                           tile_.space.dealing == Dealing::every_lane;
    Reals y;
    u32 y_from = ~0U;
    u32 left = 0;
    for (u32 number = first, bit = 1; number < end; number += work_items(), bit <<= 1) {
      const u32 start = start_of(number);
      Words got;
      tile_.load_streamed(got, start, lane);
      CallRun run;
      run.begin(program_);
      Reals x;
      const u32 index = stream.dealer.in_every_lane(stream.first + start, lane);
      const u32 b = index & 0xFFFF;
      if (has_lines && call_of(b, run_length - 1) <= 0xFFFF) {
        if (b != y_from) {
          for_run([&](int k) { run.b[k] = call_of(b, k); });
          CallRun::widen(y, step.operand[1], run.b);
          y_from = b;
        }
        const double a = widened(step.operand[0], index >> 16);
        for_run([&](int k) { x[k] = a; });
      } else {
        tile_.enumerate(run, start, lane);
        if (step.takes_numbers()) CallRun::widen(x, step.operand[0], run.a);
        if (step.takes_numbers() && step.arity > 1) CallRun::widen(y, step.operand[1], run.b);
        y_from = ~0U;
      }
      step.takes_numbers() ? run.take(step, x, y) : run.take(step);

      u32 differences = 0;
      for_run([&](int k) { differences |= got[k] ^ stream.key ^ run.a[k]; });
      if (differences != 0) {
        differences = 0;
        for_run([&](int k) { differences |= difference(run, k, got[k] ^ stream.key); });
      }
      if (differences == 0) count(run, run_length);
      left |= differences == 0 ? 0 : bit;
    }
    return left;
  }

  // Of the lower words. It is zero where both are NaN, or the result is undefined.
  __device__ HIPSWEEP_INLINED u32 difference(const CallRun& run, int k, u32 got) const {
    const u32 are_nan = u32{program_.nans.hold(got)} & u32{program_.nans.hold(run.a[k])};
    const u32 undefined = run.undefined[k] & u32{program_.may_be_undefined};
    return (got ^ run.a[k]) & ((are_nan | undefined) - 1);
  }

  __device__ HIPSWEEP_INLINED void count(const CallRun& run, int calls) {
    judged_ += calls;
    if (!program_.may_be_undefined) return;
    u32 undefined = 0;
    for_run([&](int k) { undefined += k < calls ? run.undefined[k] : 0; });
    undefined_ += undefined;
  }

  __device__ HIPSWEEP_INLINED void expect(CallRun& run, u32 start, int lane) const {
    const Judge& judge = tile_.judge;
    const LaneRange lanes = contributing_lanes(judge.rule, judge.calls, lane);
    Words so_far;  // of a reduction: the truth, or zero
    for (int from = lanes.first; from < lanes.end; ++from) {
      tile_.load_operands(run, start, from);
      run.evaluate(program_, from);
      if (from != lanes.first) {
        const bool needs_all = judge.rule.reduce == Reduce::all;
        for_run([&](int k) { run.a[k] = needs_all ? run.a[k] & so_far[k] : run.a[k] | so_far[k]; });
      }
      if (from + 1 < lanes.end) so_far = run.a;
    }
  }

  // `mismatches` is emptied when the first one comes.
  __device__ HIPSWEEP_INLINED void judge_run(u32 start, int lane, Tally& mismatches) {
    const u32 key = tile_.stream.key;
    const u32 rest = greater(tile_.count, start) - start;
    const auto calls =
        static_cast<int>(lesser<u32>((rest + run_spacing - 1) / run_spacing, run_length));
    Words got;
    tile_.load_results(got, start, lane);
    CallRun run;
    expect(run, start, lane);
    count(run, calls);

    Misses misses;
    u32 missed = 0;
    const auto note = [&](int k, u64 bits, u64 want, bool differs) HIPSWEEP_INLINED {
      const bool is_miss = differs && k < calls;
      misses.got[k] = bits;
      misses.want[k] = is_miss ? want : bits;
      missed |= u32{is_miss};
    };
    if (tile_.judge.calls.result.bytes <= 4) {
      for_run([&](int k) { missed |= got[k] ^ key ^ run.a[k]; });
      if (missed == 0) return;
      missed = 0;
      for_run(
          [&](int k) { note(k, got[k] ^ key, run.a[k], difference(run, k, got[k] ^ key) != 0); });
    } else {
      const Format format = tile_.judge.rule.result;
      const u32 undefined = program_.may_be_undefined ? 1 : 0;
      tile_.load_results(run.c, start, lane, 1);
      for_run([&](int k) { missed |= (got[k] ^ key ^ run.a[k]) | (run.c[k] ^ run.b[k]); });
      if (missed == 0) return;
      missed = 0;
      for_run([&](int k) {
        const u64 bits = u64{run.c[k]} << 32 | (got[k] ^ key);
        const u64 want = u64{run.b[k]} << 32 | run.a[k];
        note(k, bits, want, format.canonical(bits) != want && (run.undefined[k] & undefined) == 0);
      });
    }
    if (missed == 0) return;

    misses.start = start, misses.lane = lane;
    if (!has_mismatches_) mismatches = Tally{};
    has_mismatches_ = true;
    if (program_.is_strict && tile_.judge.model_count == 0) {
      count_misses(mismatches, tile_, misses, program_.result);
    } else {
      judge_misses(mismatches, tile_, misses, work_item());
    }
  }

  Tile tile_;
  const NarrowProgram& program_;
  u32 judged_ = 0;
  u32 undefined_ = 0;
  bool has_mismatches_ = false;
};

}  // namespace hipsweep
