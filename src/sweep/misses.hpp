// Accounts for the results of a run that are not the narrow program's.
// They go to the general judge, so the record is the same as if that had judged every call.
#pragma once

#include "oracle/narrow_numbers.hpp"
#include "sweep/judge.hpp"
#include "sweep/operands.hpp"
#include "sweep/tile.hpp"

namespace hipsweep {

// The results of one lane in a run, of which some are not the program's.
struct Misses {
  u64 got[run_length];
  u64 want[run_length];  // the same as `got` where nothing is amiss
  u32 start;
  int lane;
};

// A stream has no operands in memory, so those of a call are made in the work-item's `slot`.
__device__ HIPSWEEP_OUTLINED void judge_misses(Tally& tally, Tile tile, const Misses& misses,
                                               u32 slot) {
  const Judge& judge = tile.judge;
  for (int k = 0; k < run_length; ++k) {
    if (misses.got[k] == misses.want[k]) continue;
    const u32 call = call_of(misses.start, k);
    const bool is_streamed = tile.is_streamed();
    if (is_streamed) make_operands(tile.space, judge.calls, tile.stream.first + call, slot);
    const u32 place = is_streamed ? slot : call;
    const Mismatch found{place, misses.lane, judge.compared(misses.got[k]),
                         judge.expected(place, misses.lane)};
    tally_mismatch(tally, judge, found, tile.first + call);
    const bool is_undefined = (found.expected.facts & facts::undefined) != 0;
    if (is_undefined || found.expected.want != judge.compared(misses.want[k])) ++tally.disputed;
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

}  // namespace hipsweep
