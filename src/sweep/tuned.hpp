// The fused sweep of a tuned cell: operands, the call and the reference in one loop, in registers.
// It calls the function on every input, and hands any piece with a mismatch to the shared kernels.
#pragma once

#include "oracle/reference.hpp"
#include "oracle/tuned_reference.hpp"
#include "sweep/kernel.hpp"
#include "sweep/tuned_launch.hpp"

namespace hipsweep {

namespace detail {

inline constexpr int run_length = 32;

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

// A CPU vectorises one long loop. A GPU is slow to make a double of a counter, so it unrolls short
// runs in which the counter is a constant, and it spares the second line where a run needs one.
#if defined(HIPSWEEP_TARGET_EMU)
template <class Call>
__device__ inline u32 check_stretch(const Stretch& stretch, u32 first, int count, Call call) {
  u32 differences = 0;
  for (int k = 0; k < count; ++k) {
    differences |= call(first + k) ^ stretch.encoding(stretch.first + k * stretch.step);
  }
  return differences;
}
#else
template <class Encoder, class Call>
__device__ inline u16 check_run(const Encoder& encoder, double x, double step, u32 first,
                                Call call) {
  u16 differences = 0;
#pragma unroll
  for (int k = 0; k < run_length; ++k) {
    differences |= call(first + k) ^ static_cast<u16>(encoder.encoding(x + k * step));
  }
  return differences;
}

template <class Call>
__device__ inline u32 check_stretch(const Stretch& stretch, u32 first, int count, Call call) {
  u16 differences = 0;
  double x = stretch.first;
#pragma unroll 1
  for (u32 b = first; b < first + count; b += run_length, x += run_length * stretch.step) {
    const bool is_upper = stretch.is_upper(x);
    if (is_upper == stretch.is_upper(x + (run_length - 1) * stretch.step)) {
      differences |=
          check_run(is_upper ? Line{stretch.upper} : Line{stretch.lower}, x, stretch.step, b, call);
    } else {
      differences |= check_run(stretch, x, stretch.step, b, call);
    }
  }
  return differences;
}
#endif

// A row that is no one stretch is tried again in runs, and what is left goes input by input.
template <int fraction_bits, class Call>
__device__ inline u32 check_row(const TunedReference<fraction_bits>& reference, u32 first,
                                Call call) {
  constexpr u32 row_length = TunedReference<fraction_bits>::row_length;
  if (reference.is_always_nan()) return check_nan<fraction_bits>(first, row_length, call);
  if (reference.is_nan(first + 1)) {
    return check_each(reference, first, 1, call) |
           check_nan<fraction_bits>(first + 1, row_length - 1, call);
  }
  u32 differences = 0;
  u32 length = row_length;
  for (u32 b = first; b < first + row_length;) {
    const Stretch stretch = reference.stretch(b, length);
    if (!stretch.holds && length > run_length) {
      length = run_length;
      continue;
    }
    differences |= stretch.holds ? check_stretch(stretch, b, length, call)
                                 : check_each(reference, b, run_length, call);
    b += length;
  }
  return differences;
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
                                     [&](u32 b) -> u16 { return call(a, static_cast<u16>(b), c); });
  }
  TunedReport& report = *launch.report;
  if (differences == 0) {
    count_up(&report.matched, compared);
  } else if (const auto place = count_up(&report.suspects, 1); place < TunedReport::capacity) {
    report.suspect[place] = line + first;
  }
}

}  // namespace hipsweep
