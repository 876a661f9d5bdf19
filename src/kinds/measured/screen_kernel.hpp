// The kernel that screens a tile, shared or compiled for one function. It passes a whole run at
// once if that is plainly right and sets no record, and takes any other run result by result.
#pragma once

#include "kinds/measured/screen.hpp"
#include "sweep/runs.hpp"

#define HIPSWEEP_SCREEN_KERNEL(name)                                             \
  extern "C" __global__ void __launch_bounds__(256, 2)                           \
      name(HIPSWEEP_IN_PLACE hipsweep::Screen screen, const hipsweep::Tile tile, \
           hipsweep::Tally* tallies, hipsweep::CloseCalls* close)

// The runner writes its uses; see runner/call/compiled.hpp.
#define HIPSWEEP_SCREEN(name, function, bytes)                                                \
  HIPSWEEP_SCREEN_KERNEL(name) {                                                              \
    using namespace hipsweep;                                                                 \
    const auto usual = [](u32, double x) HIPSWEEP_INLINED {                                   \
      return elementary::estimate(MathReference::function, x);                                \
    };                                                                                        \
    const auto any = [](u32, double x)                                                        \
                         HIPSWEEP_INLINED { return estimate_of(Reference::function, x); };    \
    screen_tile<Element<bytes>, true>(screen, tile, tallies[work_item()], close, true, usual, \
                                      any);                                                   \
  }                                                                                           \
  HIPSWEEP_EXPORT(name)

namespace hipsweep {

// A result that is not plainly right. With no estimate, or too rough a one, it is a close call.
__device__ HIPSWEEP_OUTLINED void settle(const Screen& screen, CloseCall call, bool has_estimate,
                                         Estimate estimate, Tally& tally, CloseCalls* close) {
  if (has_estimate && screen_slowly(tally, screen, call.operand, call.got, estimate)) return;
  const u64 place = count_up(&close->count, 1);
  if (place < CloseCalls::capacity) close->call[place] = call;
}

// The two estimators take a call's place in the tile and its operand. `usual` serves whole runs,
// which hold no NaN and no landmark. A compiled kernel takes stretches of results of type T, and
// the shared one single runs of any type.
template <class T, bool is_compiled, class Usual, class Any>
__device__ inline HIPSWEEP_INLINED void screen_tile(const Screen& screen, const Tile& tile,
                                                    Tally& tally, CloseCalls* close, bool has_usual,
                                                    Usual usual, Any any) {
  constexpr u32 length = run_length;
  const Ruler& ruler = screen.ruler;
  const bool takes_float = ruler.operand[0] == binary32();
  const bool gives_float = ruler.result == binary32();
  const bool has_landmarks = screen.given == nullptr;
  const bool has_domain = ruler.has_domain;
  const bool is_relaxed = ruler.relaxed != 0;
  const Allowance least = screen.least;
  const auto admits = [&](u32 operand) {
    return !has_domain || ruler.domain[0].admits(same_bits<float>(operand));
  };
  has_usual &=
      sizeof(T) == 4 && takes_float && gives_float && (tile.first | tile.count) % length == 0;
  PlainResults plain(tally, screen.records);
  const Space no_lists{};
  for (u32 nth = 0;; ++nth) {
    const TileRun run = is_compiled ? Stretch<1>{tile, nth / stretch_runs}.run(nth % stretch_runs)
                                    : TileRun{tile, own_place(nth), nth, 0};
    const u32 first = run.number * length;
    if (first >= tile.count) break;
    Packet<T> got{};
    if (is_compiled || has_usual) got = run.results<T>(screen.results.data, no_lists);
    // The operands of a run share their sign and exponent, and a landmark has no fraction.
    const auto start = static_cast<u32>(tile.first + first);
    if (has_usual && start << 9 != 0 && start << 1 < FloatError::infinite << 1 && admits(start) &&
        admits(start + length - 1) && (!is_relaxed || is_normal_float(start))) {
      u64 digest = 0;
      u32 nonfinite = 0;
      u32 notable = 0;
      HIPSWEEP_UNROLLED_ON_GPU
      for (u32 k = 0; k < length; ++k) {
        const u32 operand = start / length * length + k;
        const auto result = static_cast<u32>(got[k]);
        const FloatError error(result, usual(first + k, same_bits<float>(operand)));
        digest += result_digest(binary32(), operand, result);
        nonfinite += u32{!error.is_finite()};
        notable |= u32{!error.is_plain(least, is_relaxed)} | u32{plain.may_be_record(error)};
      }
      if (notable == 0) {
        plain.count(length, nonfinite), plain.digest += digest;
        continue;
      }
    }
    const u32 kept = run.keep(screen.results.data, got, 0);
#pragma unroll 1
    for (u32 call = first; call < lesser(first + length, tile.count); ++call) {
      const auto operand = static_cast<u32>(tile.first + call);
      if (takes_float && !admits(operand)) {
        ++plain.undefined;
        continue;
      }
      const u64 result =
          is_compiled
              ? static_cast<Packet<T>*>(screen.results.data)[kept][static_cast<int>(call - first)]
              : screen.results.load(call, 0);
      plain.digest += result_digest(ruler.result, operand, result);
      const double x = takes_float ? same_bits<float>(operand) : number(ruler.operand[0], operand);
      const bool has_estimate = !has_landmarks || !is_landmark(x);
      const Estimate estimate = has_estimate ? any(call, x) : Estimate{};
      const bool is_plain =
          takes_float && has_estimate &&
          (gives_float ? plain.takes_float(ruler, operand, static_cast<u32>(result), estimate)
                       : plain.takes_integer(ruler, result, estimate));
      if (!is_plain) settle(screen, {operand, result}, has_estimate, estimate, tally, close);
    }
  }
  plain.finish();
}

}  // namespace hipsweep
