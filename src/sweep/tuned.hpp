// The fused sweep of a tuned cell: operands, the call and the reference in one loop, in registers.
// It calls the function on every input, and hands any piece with a mismatch to the shared kernels.
#pragma once

#include "oracle/reference.hpp"
#include "oracle/tuned_reference.hpp"
#include "sweep/kernel.hpp"
#include "sweep/tuned_launch.hpp"

namespace hipsweep {

namespace detail {

// `call(b)` gives the result's bits. Each of these returns zero if all its results were right.
template <int fraction_bits, class Call>
__device__ inline u32 check_nan(u32 first, u32 count, Call call) {
  u32 least = 0x7FFF;
  for (u32 b = first; b < first + count; ++b) least = lesser(least, call(b) & 0x7FFFU);
  return TunedReference<fraction_bits>::is_nan(least) ? 0 : 1;
}

template <int fraction_bits, class Call>
__device__ inline u32 check_each(const TunedReference<fraction_bits>& reference, u32 first,
                                 u32 count, Call call) {
  u32 differences = 0;
  for (u32 b = first; b < first + count; ++b) {
    const u32 got = call(b);
    differences |= (reference.is_nan(got) ? 0x7FFF : got) ^ reference.result(b);
  }
  return differences;
}

template <int count, class Call>
__device__ inline u32 check_linear(const LinearRow& row, u32 first, Call call) {
  // A CPU vectorises one long loop. A GPU is slow to make a double of a counter, so it unrolls
  // short runs in which the counter is a constant.
#if defined(HIPSWEEP_TARGET_EMU)
  constexpr int run = count;
#else
  constexpr int run = 32;
#endif
  u32 differences = 0;
  double x = row.first;
#pragma unroll 1
  for (u32 b = first; b < first + count; b += run, x += run * row.step) {
#if !defined(HIPSWEEP_TARGET_EMU)
#pragma unroll
#endif
    for (int k = 0; k < run; ++k) differences |= call(b + k) ^ row.encoding(x + k * row.step);
  }
  return differences;
}

template <int fraction_bits, class Call>
__device__ inline u32 check_row(const TunedReference<fraction_bits>& reference, u32 b, Call call) {
  constexpr u32 length = TunedReference<fraction_bits>::row_length;
  if (reference.is_always_nan()) return check_nan<fraction_bits>(b, length, call);
  if (reference.is_nan(b + 1)) {
    return check_each(reference, b, 1, call) | check_nan<fraction_bits>(b + 1, length - 1, call);
  }
  const LinearRow row = reference.row(b);
  return row.holds ? check_linear<length>(row, b, call) : check_each(reference, b, length, call);
}

}  // namespace detail

// `call(a, b, c)` takes the operands' bits, and gives the result's in a 16-bit format with this
// many fraction bits, which is also the second operand's.
template <int fraction_bits, class Call>
__device__ inline void tuned_sweep(const TunedLaunch& launch, Call call) {
  if (work_item() >= launch.lines << (line_bits - launch.piece_bits)) return;
  const Rule& rule = launch.rule;
  const u64 line = (launch.first_line + work_item() % launch.lines) << line_bits;
  const u32 first = work_item() / launch.lines << launch.piece_bits;
  const u64 a = launch.space.enumerated_value(0, line);
  const u64 c = rule.arity > 2 ? launch.space.enumerated_value(2, line) : 0;
  const u64 addend =
      conversion(rule.operand[2], rule.working, c, Rounding::ties_to_even, Overflow::standard).want;
  const TunedReference<fraction_bits> reference(rule.reference, a, addend);

  u32 differences = 0;
  u32 compared = 0;
  for (; compared < 1U << launch.piece_bits; compared += reference.row_length) {
    differences |= detail::check_row(reference, first + compared,
                                     [&](u32 b) -> u32 { return call(a, static_cast<u16>(b), c); });
  }
  TunedReport& report = *launch.report;
  if (differences == 0) {
    atomicAdd(&report.matched, static_cast<unsigned long long>(compared));
  } else if (const auto place = atomicAdd(&report.suspects, 1ULL); place < TunedReport::capacity) {
    report.suspect[place] = line + first;
  }
}

}  // namespace hipsweep
