// A number format as parameters: any binary floating-point layout, an integer, or bool.
// An encoding is held in the low bits of a u64, with the other bits clear.
#pragma once

#include "numeric/bits.hpp"

namespace hipsweep {

enum class Kind : u8 { floating, integer, boolean };

// What a floating format does with its special codes.
enum class Specials : u8 {
  ieee,    // the top exponent holds the infinities and the NaNs
  nan,     // no infinity; the top code of each sign is NaN (OCP e4m3)
  fnuz,    // no infinity and no -0, whose code is the one NaN
  finite,  // every code is a number (fp6, fp4)
  scale,   // powers of two alone: no sign, no zero, and the top code is NaN (e8m0)
};

struct Format {
  Kind kind;
  Specials specials;
  int width;
  int fraction_bits;
  int min_exponent;  // of the least normal number
  u64 sign_bit;      // zero where there is no sign
  u64 largest;       // the encoding of the largest finite number

  HIPSWEEP_INLINE constexpr bool is_floating() const { return kind == Kind::floating; }
  HIPSWEEP_INLINE constexpr bool has_infinity() const {
    return is_floating() && specials == Specials::ieee;
  }
  HIPSWEEP_INLINE constexpr u64 mask() const { return ~u64{0} >> (64 - width); }
  HIPSWEEP_INLINE constexpr int precision() const {
    return is_floating() ? fraction_bits + 1 : width;
  }
  HIPSWEEP_INLINE constexpr int max_exponent() const {
    const int first_normal_field = specials == Specials::scale ? 0 : 1;
    return static_cast<int>(largest >> fraction_bits) - first_normal_field + min_exponent;
  }
  // The bytes that an element takes in a buffer.
  HIPSWEEP_INLINE constexpr int bytes() const {
    return width <= 8 ? 1 : width <= 16 ? 2 : width <= 32 ? 4 : 8;
  }
  // The one NaN that references give. A format without NaN gives its largest number, as CUDA does.
  HIPSWEEP_INLINE constexpr u64 canonical_nan() const {
    return specials == Specials::fnuz ? sign_bit : mask() & ~sign_bit;
  }
  HIPSWEEP_INLINE constexpr bool is_nan(u64 bits) const {
    if (!is_floating()) return false;
    if (specials == Specials::fnuz) return bits == sign_bit;
    return (bits & ~sign_bit) > largest + (specials == Specials::ieee ? 1 : 0);
  }
  HIPSWEEP_INLINE constexpr bool is_infinite(u64 bits) const {
    return has_infinity() && (bits & ~sign_bit) == largest + 1;
  }
  HIPSWEEP_INLINE constexpr bool is_zero(u64 bits) const {
    if (!is_floating() || specials == Specials::fnuz) return bits == 0;
    return specials != Specials::scale && (bits & ~sign_bit) == 0;
  }
  HIPSWEEP_INLINE constexpr bool is_subnormal(u64 bits) const {
    const u64 magnitude = bits & ~sign_bit;
    return is_floating() && magnitude != 0 && (magnitude >> fraction_bits) == 0;
  }
  // Any NaN matches any NaN, so results are compared in this form. Bits beyond the width stay.
  HIPSWEEP_INLINE constexpr u64 canonical(u64 bits) const {
    return is_nan(bits) && bits <= mask() ? canonical_nan() : bits;
  }
  HIPSWEEP_INLINE constexpr u64 flushed(u64 bits) const {
    return is_subnormal(bits) ? bits & sign_bit : bits;
  }
  // An integer's value in 64-bit two's complement.
  HIPSWEEP_INLINE constexpr u64 extended(u64 bits) const { return (bits ^ sign_bit) - sign_bit; }

  HIPSWEEP_INLINE constexpr bool operator==(const Format& other) const {
    return kind == other.kind && specials == other.specials && width == other.width &&
           fraction_bits == other.fraction_bits && min_exponent == other.min_exponent &&
           sign_bit == other.sign_bit;
  }
};

HIPSWEEP_INLINE constexpr Format floating_format(int exponent_bits, int fraction_bits, int bias,
                                                 Specials specials = Specials::ieee) {
  const int magnitude_bits = exponent_bits + fraction_bits;
  const u64 top = low_bits(magnitude_bits);
  if (specials == Specials::scale) {
    return {Kind::floating, specials, magnitude_bits, fraction_bits, -bias, 0, top - 1};
  }
  const u64 reserved = specials == Specials::ieee  ? u64{1} << fraction_bits
                       : specials == Specials::nan ? 1
                                                   : 0;
  return {Kind::floating, specials, magnitude_bits + 1, fraction_bits,
          1 - bias,       top + 1,  top - reserved};
}

HIPSWEEP_INLINE constexpr Format integer_format(int width, bool is_signed) {
  const u64 largest = low_bits(is_signed ? width - 1 : width);
  return {Kind::integer, Specials::finite, width, 0, 0, is_signed ? largest + 1 : 0, largest};
}

HIPSWEEP_INLINE constexpr Format boolean_format() {
  return {Kind::boolean, Specials::finite, 1, 0, 0, 0, 1};
}

// Whether every number of one format is a number of another.
HIPSWEEP_INLINE constexpr bool holds(const Format& outer, const Format& inner) {
  if (!outer.is_floating()) {
    return !inner.is_floating() && outer.largest >= inner.largest &&
           outer.sign_bit >= inner.sign_bit;
  }
  if (!inner.is_floating()) return outer.precision() >= inner.width - (inner.sign_bit != 0 ? 1 : 0);
  return outer.precision() >= inner.precision() && outer.max_exponent() >= inner.max_exponent() &&
         outer.min_exponent <= inner.min_exponent;
}

HIPSWEEP_INLINE constexpr Format binary32() { return floating_format(8, 23, 127); }
HIPSWEEP_INLINE constexpr Format binary64() { return floating_format(11, 52, 1023); }

}  // namespace hipsweep
