// A number apart from any format, and the decoding of a format's bits into one.
// Only integer arithmetic is used, so no compiler flag or denormal mode can change a result.
#pragma once

#include "numeric/format.hpp"

namespace hipsweep {

enum class Class : u8 { zero, finite, infinite, nan };

// A finite value is significand * 2^(exponent - 63), with the significand's top bit set. Where the
// true value has more bits, the lowest bit is set in their place ("sticky"), which leaves every
// rounding to 53 bits or fewer as it would be for the true value.
struct Value {
  Class kind;
  bool negative;
  int exponent;
  u64 significand;

  HIPSWEEP_INLINE constexpr bool is_zero() const { return kind == Class::zero; }
  HIPSWEEP_INLINE constexpr bool is_finite_nonzero() const { return kind == Class::finite; }
  HIPSWEEP_INLINE constexpr bool is_infinite() const { return kind == Class::infinite; }
  HIPSWEEP_INLINE constexpr bool is_nan() const { return kind == Class::nan; }
  HIPSWEEP_INLINE constexpr Value with_sign(bool is_negative) const {
    return {kind, is_negative, exponent, significand};
  }
  HIPSWEEP_INLINE constexpr Value operator-() const { return with_sign(!negative); }
};

HIPSWEEP_INLINE constexpr Value zero(bool negative) { return {Class::zero, negative, 0, 0}; }
HIPSWEEP_INLINE constexpr Value infinity(bool negative) {
  return {Class::infinite, negative, 0, 0};
}
HIPSWEEP_INLINE constexpr Value not_a_number() { return {Class::nan, false, 0, 0}; }
HIPSWEEP_INLINE constexpr Value power_of_two(int exponent) {
  return {Class::finite, false, exponent, u64{1} << 63};
}

// The value magnitude * 2^scale.
HIPSWEEP_INLINE Value scaled(bool negative, u64 magnitude, int scale) {
  if (magnitude == 0) return zero(negative);
  const int shift = leading_zeros(magnitude);
  return {Class::finite, negative, scale + 63 - shift, magnitude << shift};
}

HIPSWEEP_INLINE Value decode(const Format& format, u64 bits) {
  const bool negative = (bits & format.sign_bit) != 0;
  if (!format.is_floating())
    return scaled(negative, negative ? 0 - format.extended(bits) : bits, 0);
  const u64 magnitude = bits & ~format.sign_bit;
  if (magnitude > format.largest) {
    return format.is_infinite(bits) ? infinity(negative) : not_a_number();
  }
  if (format.specials != Specials::ieee) {
    if (format.is_nan(bits)) return not_a_number();
    if (format.specials == Specials::scale) {
      return power_of_two(static_cast<int>(bits) + format.min_exponent);
    }
  }
  // Taking all but one from the exponent field leaves that one as the hidden bit.
  const int above_least = greater(static_cast<int>(magnitude >> format.fraction_bits) - 1, 0);
  return scaled(negative, magnitude - (static_cast<u64>(above_least) << format.fraction_bits),
                above_least + format.min_exponent - format.fraction_bits);
}

}  // namespace hipsweep
