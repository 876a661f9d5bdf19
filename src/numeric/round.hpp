// Rounds a value into any format, in each of the four modes.
// Overflow is judged after rounding, as IEEE 754 and the OCP formats define it.
#pragma once

#include "numeric/value.hpp"

namespace hipsweep {

enum class Rounding : u8 { ties_to_even, toward_zero, downward, upward };

struct Rounded {
  u64 bits;
  bool out_of_range;  // the value was infinite, or beyond the format after rounding
};

HIPSWEEP_INLINE constexpr bool rounds_outward(Rounding mode, bool negative) {
  return mode == (negative ? Rounding::downward : Rounding::upward);
}

// Drops the low `count` bits of a significand, 1 or more, and rounds what is left.
HIPSWEEP_INLINE constexpr u64 round_off(u64 significand, int count, Rounding mode, bool negative) {
  constexpr u64 half = u64{1} << 63;
  const u64 kept = count < 64 ? significand >> count : 0;
  const u64 rest = count <= 64 ? significand << (64 - count) : 1;
  const bool up = mode == Rounding::ties_to_even ? (rest | (kept & 1)) > half
                                                 : rest != 0 && rounds_outward(mode, negative);
  return kept + (up ? 1 : 0);
}

namespace detail {

HIPSWEEP_INLINE constexpr Rounded overflowed(const Format& format, u64 sign, bool stays_finite) {
  if (stays_finite || format.specials == Specials::finite) return {sign | format.largest, true};
  return {format.has_infinity() ? sign | (format.largest + 1) : format.canonical_nan(), true};
}

// A scale has no sign and no zero: it takes the magnitude, raised to its least number if need be.
HIPSWEEP_INLINE constexpr Rounded round_to_scale(const Format& format, Value value, Rounding mode,
                                                 bool saturate) {
  if (value.is_zero() || value.exponent < format.min_exponent) return {0, true};
  const u64 code = static_cast<u64>(value.exponent - format.min_exponent) +
                   round_off(value.significand, 63, mode, false) - 1;
  return code > format.largest ? overflowed(format, 0, saturate) : Rounded{code, false};
}

}  // namespace detail

// With `saturate`, what would be infinite or NaN by overflow is the largest number of its sign.
HIPSWEEP_INLINE constexpr Rounded round_to_floating(const Format& format, Value value,
                                                    Rounding mode, bool saturate = false) {
  const u64 sign = value.negative ? format.sign_bit : 0;
  if (value.is_nan()) return {format.canonical_nan(), false};
  if (value.is_infinite()) return detail::overflowed(format, sign, saturate);
  if (format.specials == Specials::scale) {
    return detail::round_to_scale(format, value, mode, saturate);
  }
  u64 magnitude = 0;
  if (!value.is_zero()) {
    const int exponent = greater(value.exponent, format.min_exponent);
    const int dropped = 63 - format.fraction_bits + exponent - value.exponent;
    // The hidden bit, and any carry out of the fraction, add themselves to the exponent field.
    magnitude = (static_cast<u64>(exponent - format.min_exponent) << format.fraction_bits) +
                round_off(value.significand, dropped, mode, value.negative);
  }
  if (magnitude > format.largest) {
    const bool inward = mode != Rounding::ties_to_even && !rounds_outward(mode, value.negative);
    return detail::overflowed(format, sign, saturate || inward);
  }
  return {magnitude == 0 && format.specials == Specials::fnuz ? 0 : sign | magnitude, false};
}

// Clamps what is out of range. NaN is out of range, and gives 0.
HIPSWEEP_INLINE constexpr Rounded round_to_integer(const Format& format, Value value,
                                                   Rounding mode) {
  if (value.is_zero() || value.is_nan()) return {0, value.is_nan()};
  const u64 limit = value.negative ? format.sign_bit : format.largest;
  if (value.is_infinite() || value.exponent > 63) return {limit, true};
  const u64 magnitude = value.exponent == 63 ? value.significand
                                             : round_off(value.significand, 63 - value.exponent,
                                                         mode, value.negative);
  if (magnitude > limit) return {limit, true};
  return {(value.negative ? 0 - magnitude : magnitude) & format.mask(), false};
}

HIPSWEEP_INLINE constexpr Rounded round_to(const Format& format, Value value, Rounding mode) {
  return format.is_floating() ? round_to_floating(format, value, mode)
                              : round_to_integer(format, value, mode);
}

// Exact for every floating format, and for integers of up to 53 bits.
HIPSWEEP_INLINE double to_double(Value value) {
  return same_bits<double>(round_to_floating(binary64(), value, Rounding::ties_to_even).bits);
}

}  // namespace hipsweep
