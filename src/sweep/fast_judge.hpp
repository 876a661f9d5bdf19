// Judges a tile by its rule's fast program, which it reads as data.
// After a compiled judge (sift.hpp) it takes only the runs which that one left.
#pragma once

#include "sweep/misses.hpp"
#include "sweep/sieve.hpp"

namespace hipsweep {

class FastJudge {
 public:
  __device__ HIPSWEEP_INLINED FastJudge(const Sweep& sweep, const Tile& tile)
      : sweep_(sweep), tile_(tile), calls_(sweep.judge.calls), operands_{sweep, tile} {}

  __device__ HIPSWEEP_INLINED void add_to(Tally& tally, const Leavings& leavings) {
    const u32 elements = tile_.count * operands_.width;
    const u32 runs = (elements + run_length - 1) / run_length;
    Tally mismatches;  // emptied at the first one
    bool has_mismatches = false;
    const bool is_listed = leavings.runs != nullptr;
    for (u32 nth = 0; is_listed ? nth < leavings.progress[work_item()].left : own_place(nth) < runs;
         ++nth) {
      const u32 run = is_listed ? leavings.runs[own_place(nth)] : own_place(nth);
      const u32 first = run * run_length;
      Misses misses;
      if (!find_misses(first, static_cast<int>(lesser<u32>(elements - first, run_length)),
                       operands_.is_streamed() ? own_place(nth) : run, misses))
        continue;
      if (!has_mismatches) mismatches = Tally{};
      has_mismatches = true;
      judge_misses(mismatches, operands_, misses);
    }
    tally.checked += checked_;
    if (undefined_ != 0) tally.undefined += undefined_;
    if (has_mismatches) tally.merge(mismatches);
  }

 private:
  using Results = FastRun<run_length, on_gpu>;
  using Words = Results::Words;

  template <class T>
  __device__ HIPSWEEP_INLINED static void load_run(Words& words, const void* data, u32 run) {
    const std::conditional_t<on_gpu, const Packet<T>, const Packet<T>&> packet =
        static_cast<const Packet<T>*>(data)[run];
    each<run_length>([&](int k) { words[k] = packet[k]; });
  }

  // The operands of any layout. They pass through memory, which keeps a GPU's code short.
  __device__ HIPSWEEP_OUTLINED static void gather(Arguments* in, const TileOperands at, u32 first,
                                                  int from) {
#pragma unroll 1
    for (int k = 0; k < run_length; ++k) {
      in[k] = at.arguments(at.call_of(first + k), at.lane_of(first + k) + from);
    }
  }

  // Whether the buffer's elements go with the result's, one for one.
  __device__ HIPSWEEP_INLINED bool is_in_step(const Buffer& buffer) const {
    return buffer.lanes == operands_.width && buffer.padding == 0;
  }

  __device__ HIPSWEEP_INLINED void load(Words& words, const Buffer buffer, u32 first,
                                        int from) const {
    const TileOperands at = operands_;
    const int stride = buffer.stride();
    const int moves = buffer.lanes == 1 ? 0 : 1;  // a scalar beside vectors serves every lane
    with_element(buffer.bytes, [&]<class T>(T) HIPSWEEP_INLINED {
      if (on_gpu || is_in_step(buffer)) return load_run<T>(words, buffer.data, first / run_length);
      const T* const elements = static_cast<const T*>(buffer.data);
      each<run_length>([&](int k) {
        words[k] =
            elements[at.call_of(first + k) * stride + (at.lane_of(first + k) + from) * moves];
      });
    });
    if (buffer.junk != 0) each<run_length>([&](int k) { words[k] &= ~buffer.junk; });
  }

  __device__ HIPSWEEP_INLINED void load_operands(Results& run, u32 first, int from) const {
    bool gathers = operands_.is_streamed() || calls_.routed;
    for (int k = 0; on_gpu && k < calls_.operands; ++k) gathers |= !is_in_step(calls_.operand[k]);
    if (gathers) {
      Arguments in[run_length];
      gather(in, operands_, first, from);
      each<run_length>([&](int k) { run.a[k] = in[k].a, run.b[k] = in[k].b, run.c[k] = in[k].c; });
      return;
    }
    load(run.a, calls_.operand[0], first, from);
    if (calls_.operands > 1) load(run.b, calls_.operand[1], first, from);
    if (calls_.operands > 2) load(run.c, calls_.operand[2], first, from);
  }

  // Of the run from element `first`, so many are the tile's. Its results are run `kept` of their
  // buffer. Inlined, its stack would add to that of judge_misses, and a GPU sets the sum aside for
  // every work-item that it can hold.
  __device__ HIPSWEEP_OUTLINED bool find_misses(u32 first, int count, u32 kept, Misses& misses) {
    const TileOperands at = operands_;
    Words got;
    with_element(calls_.result.bytes,
                 [&]<class T>(T) HIPSWEEP_INLINED { load_run<T>(got, calls_.result.data, kept); });
    // One copy of the reference serves the rule's program and its rival.
    const int programs = sweep_.rival != Rival::none ? 2 : 1;
#pragma unroll 1
    for (int which = 0; which < programs; ++which) {
      const FastProgram& program = sweep_.programs[which];
      Results run;
      expect_run<0, 0>(
          run, program, calls_, [&](int from) HIPSWEEP_INLINED { load_operands(run, first, from); },
          [&](int k) { return at.lane_of(first + k) % 2 != 0; });
      const NaNs nans = program.nans;
      const u32 open = program.may_be_undefined ? 1 : 0;
      if (which != 0) {
        each<run_length>([&](int k) {
          const bool is_rivals = misses.kind[k] != Miss::none && (run.undefined[k] & open) == 0 &&
                                 matches(nans, got[k], run.a[k]);
          if (is_rivals) misses.kind[k] = Miss::rivals;
        });
        break;
      }
      const auto is_miss = [&](int k) HIPSWEEP_INLINED {
        return u32{k < count} & ~(run.undefined[k] & open) & u32{!matches(nans, got[k], run.a[k])};
      };
      u32 missed = 0;
      u32 undefined = 0;
      each<run_length>([&](int k) {
        missed |= is_miss(k);
        undefined += run.undefined[k] & open & u32{k < count};
      });
      checked_ += count - undefined, undefined_ += undefined;
      if (missed == 0) return false;
      each<run_length>([&](int k) {
        misses.got[k] = got[k], misses.want[k] = run.a[k];
        misses.kind[k] = is_miss(k) != 0 ? Miss::other : Miss::none;
      });
    }
    misses.first = first;
    return true;
  }

  const Sweep& sweep_;
  const Tile& tile_;
  const Calls& calls_;
  TileOperands operands_;
  u32 checked_ = 0;
  u32 undefined_ = 0;
};

}  // namespace hipsweep
