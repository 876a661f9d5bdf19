// Judges runs of calls by a narrow program. A result that is not the program's goes on to the
// general judge, so the record is the same as if that had judged them all.
#pragma once

#include "oracle/narrow_reference.hpp"
#include "sweep/judge.hpp"
#include "sweep/operands.hpp"
#include "sweep/runs.hpp"

namespace hipsweep {

// The results of one lane in a run, of which some are not the program's.
struct Misses {
  u64 got[run_length];
  u64 want[run_length];  // the same as `got` where nothing is amiss
  u32 start;
  int lane;
};

// Where the judge of a tile finds its calls.
struct Tile {
  const Judge& judge;
  const Space& space;
  const Stream& stream;
  u64 first;  // the place of its first call in the whole sweep
};

// A stream has no operands in memory, so those of a call are made in the work-item's `slot`.
__device__ HIPSWEEP_OUTLINED void judge_misses(Tally& tally, Tile tile, const Misses& misses,
                                               u32 slot) {
  const Judge& judge = tile.judge;
  for (int k = 0; k < run_length; ++k) {
    if (misses.got[k] == misses.want[k]) continue;
    const u32 call = call_of(misses.start, k);
    const bool is_streamed = tile.stream.results != nullptr;
    if (is_streamed) make_operands(tile.space, judge.calls, tile.stream.first + call, slot);
    const u32 place = is_streamed ? slot : call;
    const Mismatch found{place, misses.lane, judge.compared(misses.got[k]),
                         judge.expected(place, misses.lane)};
    if (found.got != found.expected.want) tally_mismatch(tally, judge, found, tile.first + call);
  }
}

// The same for a strict program and no fault model, where each is simply wrong.
__device__ HIPSWEEP_OUTLINED void count_misses(Tally& tally, Tile tile, const Misses& misses,
                                               Widening widening) {
  const Format format = tile.judge.rule.result;
  const bool keeps_payloads = tile.judge.rule.reference == Reference::bits;
  // With no model, the two lists of examples are the same.
  const u64 last_kept = tally.examples.bar();
  Errors errors = tally;
  u64 digest = 0;
  u32 wrong = 0;
  for (int k = 0; k < run_length; ++k) {
    const u64 want = misses.want[k];
    if (misses.got[k] == want) continue;
    const u64 got = keeps_payloads ? misses.got[k] : format.canonical(misses.got[k]);
    const u64 index = tile.first + call_of(misses.start, k);
    const Example example{Position::of(index, misses.lane), got};
    ++wrong;
    digest += example.digest();
    tally_errors(errors, format, got, want, index,
                 [&](u64 bits) { return widened(widening, static_cast<u32>(bits)); });
    if (example.at.code > last_kept) continue;
    tally.examples.offer(example);
    tally.unexplained_examples.offer(example);
  }
  static_cast<Errors&>(tally) = errors;
  tally.digest += digest;
  tally.differing += wrong, tally.wrong += wrong, tally.failing += wrong,
      tally.unexplained += wrong;
}

class NarrowJudge {
 public:
  __device__ HIPSWEEP_INLINED NarrowJudge(Tile tile, const NarrowProgram& program, u32 count)
      : tile_(tile), calls_(tile.judge.calls), program_(program), count_(count) {}

  // `mismatches` is emptied when the first one comes.
  __device__ HIPSWEEP_INLINED void judge_run(u32 start, Tally& mismatches) {
    const Reduce reduce = tile_.judge.rule.reduce;
    const int lanes = reduce == Reduce::none ? calls_.result.lanes : calls_.lanes;
    Words got;
    for (int lane = 0; lane < lanes; ++lane) {
      NarrowRun<run_length> run;
      if (reduce == Reduce::none) load_results(got, start, lane, 0);
      if (tile_.stream.results != nullptr) {
        enumerate(run, start, lane);
      } else {
        load_operands(run, start, lane);
      }
      run.evaluate(program_, lane);
      if (reduce != Reduce::none) {
        // Until the last lane, `got` holds what the lanes so far give: the truth, or zero.
        if (lane != 0 && reduce == Reduce::all) for_run([&](int k) { run.a[k] &= got[k]; });
        if (lane != 0 && reduce == Reduce::any) for_run([&](int k) { run.a[k] |= got[k]; });
        got = run.a;
        if (lane + 1 < lanes) continue;
        load_results(got, start, 0, 0);
      }
      compare(run, got, start, reduce == Reduce::none ? lane : 0, mismatches);
    }
  }

  __device__ HIPSWEEP_INLINED void add_to(Tally& total, const Tally& mismatches) const {
    total.checked += judged_ - undefined_;
    total.undefined += undefined_;
    if (has_mismatches_) total.merge(mismatches);
  }

 private:
  using Words = Run<u32, run_length>;

  template <class Work>
  __device__ HIPSWEEP_INLINED static void for_run(Work work) {
    each<run_length>(work);
  }

  // Elements `stride` apart, from `first` on. Of 64-bit ones it takes the lower or upper `half`.
  __device__ HIPSWEEP_INLINED static void load(Words& words, const void* data, int bytes, u32 first,
                                               u32 stride, int half) {
    const auto from = [&](const auto* elements, u32 apart) HIPSWEEP_INLINED {
      for_run([&](int k) { words[k] = elements[u64{call_of(0, k)} * apart]; });
    };
    const auto as = [&](const auto* elements) HIPSWEEP_INLINED {
      stride == 1 ? from(elements + first, 1) : from(elements + first, stride);
    };
    if (bytes == 2) return as(static_cast<const u16*>(data));
    if (bytes == 1) return as(static_cast<const u8*>(data));
    if (bytes == 4) return as(static_cast<const u32*>(data));
    from(static_cast<const u32*>(data) + 2 * first + half, 2 * stride);
  }

  __device__ HIPSWEEP_INLINED void load_results(Words& got, u32 start, int lane, int half) const {
    const Buffer& buffer = calls_.result;
    const bool is_streamed = tile_.stream.results != nullptr;
    load(got, is_streamed ? tile_.stream.results : buffer.data, buffer.bytes,
         is_streamed ? streamed_element(start, lane, buffer.lanes) : start * buffer.lanes + lane,
         is_streamed ? 1 : buffer.lanes, half);
  }

  __device__ HIPSWEEP_INLINED void load_operands(NarrowRun<run_length>& run, u32 start,
                                                 int lane) const {
    const auto operand = [&](Words& words, const Buffer& buffer, int from) HIPSWEEP_INLINED {
      load(words, buffer.data, buffer.bytes, start * buffer.lanes + (buffer.lanes == 1 ? 0 : from),
           buffer.lanes, 0);
    };
    const Slot slot = calls_.routed ? calls_.route[lane] : Slot{0, static_cast<u8>(lane)};
    operand(run.a, calls_.operand[slot.operand], slot.lane);
    if (tile_.judge.rule.arity > 1) operand(run.b, calls_.operand[1], lane);
    if (tile_.judge.rule.arity > 2) operand(run.c, calls_.operand[2], lane);
  }

  // A scalar beside vectors has the same digits in every lane. Lanes are 3 or a power of two.
  __device__ HIPSWEEP_INLINED void enumerate(NarrowRun<run_length>& run, u32 start,
                                             int lane) const {
    const Stream stream = tile_.stream;
    const u32 first = stream.first + start;
    const auto lanes = static_cast<u32>(tile_.space.lanes);
    if (calls_.routed) {
      const Slot slot = calls_.route[lane];
      lane = slot.lane;
      for (int k = 0; k < slot.operand; ++k) lane += calls_.operand[k].lanes;
    }
    Words& index = run.a;
    const auto spread = [&](auto wrapped) HIPSWEEP_INLINED {
      for_run(
          [&](int k) { index[k] = stream.dealer.spread(call_of(first, k), lane, lanes, wrapped); });
    };
    if (lanes == 1) {
      for_run([&](int k) { index[k] = call_of(first, k); });
    } else if (tile_.space.dealing == Dealing::every_lane) {
      for_run([&](int k) { index[k] = stream.dealer.in_every_lane(call_of(first, k), lane); });
    } else if (lanes == 3) {
      spread([](u32 place) { return place % 3; });
    } else {
      spread([&](u32 place) { return place & (lanes - 1); });
    }
    const int arity = tile_.judge.rule.arity;
    if (arity > 2) for_run([&](int k) { run.c[k] = stream.operand(2, index[k]); });
    if (arity > 1) {
      for_run([&](int k) {
        run.b[k] = stream.operand(1, index[k]);
        run.a[k] = stream.operand(0, index[k]);
      });
    }
  }

  // Most runs end at the first test, which knows nothing of NaNs, nor of where the calls end.
  __device__ HIPSWEEP_INLINED void compare(NarrowRun<run_length>& run, const Words& got, u32 start,
                                           int lane, Tally& mismatches) {
    const u32 key = tile_.stream.key;
    const auto calls = static_cast<int>(
        lesser<u32>((greater(count_, start) - start + run_spacing - 1) / run_spacing, run_length));
    const bool is_wide = calls_.result.bytes == 8;
    Words& got_high = run.c;
    u32 differences = 0;
    judged_ += calls;
    for_run([&](int k) { differences |= got[k] ^ key ^ run.a[k]; });
    if (is_wide) {
      load_results(got_high, start, lane, 1);
      for_run([&](int k) { differences |= got_high[k] ^ run.b[k]; });
    }
    if (program_.may_be_undefined) {
      u32 undefined = 0;
      for_run([&](int k) { undefined += k < calls ? run.undefined[k] : 0; });
      undefined_ += undefined;
    }
    if (differences == 0) return;

    Words missed;
    const NaNs nans = program_.nans;
    for_run([&](int k) {
      const u32 bits = got[k] ^ key;
      missed[k] = nans.hold(bits) && nans.hold(run.a[k]) ? 0 : bits ^ run.a[k];
    });
    if (is_wide) {
      const Format format = tile_.judge.rule.result;
      for_run([&](int k) {
        const u64 bits = format.canonical(u64{got_high[k]} << 32 | (got[k] ^ key));
        missed[k] = bits != (u64{run.b[k]} << 32 | run.a[k]) ? 1 : 0;
      });
    }
    if (program_.may_be_undefined) for_run([&](int k) { missed[k] &= run.undefined[k] - 1U; });
    differences = 0;
    for_run([&](int k) { differences |= k < calls ? missed[k] : 0; });
    if (differences == 0) return;

    Misses misses;
    misses.start = start, misses.lane = lane;
    for_run([&](int k) {
      misses.got[k] = (is_wide ? u64{got_high[k]} << 32 : 0) | (got[k] ^ key);
      const u64 want = (is_wide ? u64{run.b[k]} << 32 : 0) | run.a[k];
      misses.want[k] = k < calls && missed[k] != 0 ? want : +misses.got[k];
    });
    if (!has_mismatches_) mismatches = Tally{};
    has_mismatches_ = true;
    if (program_.is_strict && tile_.judge.model_count == 0) {
      count_misses(mismatches, tile_, misses, program_.result);
    } else {
      judge_misses(mismatches, tile_, misses, work_item());
    }
  }

  Tile tile_;
  const Calls& calls_;
  const NarrowProgram& program_;
  u32 count_;
  u32 judged_ = 0;
  u32 undefined_ = 0;
  bool has_mismatches_ = false;
};

}  // namespace hipsweep
