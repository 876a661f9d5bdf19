// Elementary functions in double, good to about 46 bits, for the filter in estimate.hpp.
// They use + - * / and the square root alone, and so share no fault with a vendor's library.
#pragma once

#include "oracle/math/measure.hpp"

namespace hipsweep::elementary {

inline constexpr double pi = 0x1.921fb54442d18p+1;
inline constexpr double ln2 = 0x1.62e42fefa39efp-1;
inline constexpr double ln10 = 0x1.26bb1bbb55516p+1;
inline constexpr double root2 = 0x1.6a09e667f3bcdp+0;

HIPSWEEP_INLINE double signed_as(double size, double x) {
  constexpr u64 sign = u64{1} << 63;
  return same_bits<double>((same_bits<u64>(size) & ~sign) | (same_bits<u64>(x) & sign));
}

// To the nearest integer, with ties to even.
HIPSWEEP_INLINE double nearest_integer(double x) {
  return magnitude(x) < 0x1p52 ? signed_as((magnitude(x) + 0x1p52) - 0x1p52, x) : x;
}

HIPSWEEP_INLINE double toward_zero(double x) {
  const double nearest = nearest_integer(magnitude(x));
  return signed_as(nearest > magnitude(x) ? nearest - 1 : nearest, x);
}

HIPSWEEP_INLINE constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// Rounded once where that is quicker. The filter's bounds hold either way.
HIPSWEEP_INLINE double multiply_add(double x, double y, double addend) {
#if defined(__FMA__) && !defined(__CUDACC__)
  return __builtin_fma(x, y, addend);
#else
  return x * y + addend;
#endif
}

// 1/first! + x/(first + step)! + ..., up to the term with last!.
template <int first, int step, int last>
HIPSWEEP_INLINE double factorial_series(double x) {
  constexpr double coefficient = 1 / factorial(first);
  if constexpr (first == last) {
    return coefficient;
  } else {
    return multiply_add(x, factorial_series<first + step, step, last>(x), coefficient);
  }
}

// 1/first + x/(first + 2) + ..., up to the term with 1/last.
template <int first, int last>
HIPSWEEP_INLINE double odd_series(double x) {
  if constexpr (first == last) {
    return 1.0 / first;
  } else {
    return multiply_add(x, odd_series<first + 2, last>(x), 1.0 / first);
  }
}

// It stops near e^600 and e^-600, far beyond float's range.
HIPSWEEP_INLINE double exp(double x) {
  // Most floats are this small or this large.
  if (magnitude(x) < 0x1p-27) return 1 + x;
  if (!(magnitude(x) < 600)) return x < 0 ? 0x1p-866 : 0x1p866;
  const double shifted = x * (1 / ln2) + 0x1.8p52;
  const double twos = shifted - 0x1.8p52;
  const double rest = (x - twos * 0x1.62e42fee00000p-1) - twos * 0x1.a39ef35793c76p-33;
  return factorial_series<0, 1, 12>(rest) * two_to(static_cast<int>(same_bits<u64>(shifted)));
}

HIPSWEEP_INLINE double expm1(double x) {
  return magnitude(x) < 0.34 ? x * factorial_series<1, 1, 12>(x) : exp(x) - 1;
}

// log((1 + s) / (1 - s)), for |s| up to 0.18.
HIPSWEEP_INLINE double log_of_ratio(double s) { return 2 * s * odd_series<1, 19>(s * s); }

// For a positive normal number.
HIPSWEEP_INLINE double log(double x) {
  const int exponent = exponent_of(x * root2);
  const double near_one = x * two_to(-exponent);
  return exponent * ln2 + log_of_ratio((near_one - 1) / (near_one + 1));
}

HIPSWEEP_INLINE double log1p(double x) {
  return magnitude(x) < 0.25 ? log_of_ratio(x / (2 + x)) : log(1 + x);
}

// Halves the angle three times. For |x| below 2^500.
HIPSWEEP_INLINE double atan(double x) {
  for (int i = 0; i < 3; ++i) x /= 1 + root(1 + x * x);
  return 8 * x * odd_series<1, 21>(-x * x);
}

// A count of right angles, and a rest of at most half of one, in radians.
struct Angle {
  u32 quarters;
  double rest;

  HIPSWEEP_INLINE double sin() const {
    const double square = -rest * rest;
    const double size = (quarters & 1) != 0 ? factorial_series<0, 2, 14>(square)
                                            : rest * factorial_series<1, 2, 15>(square);
    return (quarters & 2) != 0 ? -size : size;
  }
  HIPSWEEP_INLINE double cos() const { return Angle{quarters + 1, rest}.sin(); }
};

// x radians less `eighths` of a turn, for a float x of at least 1/2. Its 24 bits multiply the 128
// bits of 2/pi that give the fraction of a turn.
HIPSWEEP_INLINE Angle reduced(double x, u32 eighths) {
  constexpr u64 w1 = 0xA2F9836E4E441529;
  constexpr u64 w2 = 0xFC2757D1F534DDC0;
  constexpr u64 w3 = 0xDB6295993C439041;
  constexpr u64 w4 = 0xFE5163ABDEBBC561;
  const u64 significand = ((same_bits<u64>(x) >> 29) & low_bits(23)) | (u64{1} << 23);
  const int skipped = exponent_of(x) - 25 + 64;  // of those words, after one of zeros
  const int word = skipped / 64;
  const int bit = skipped % 64;
  const u64 a = word == 0 ? 0 : word == 1 ? w1 : w2;
  const u64 b = word == 0 ? w1 : word == 1 ? w2 : w3;
  const u64 c = word == 0 ? w2 : word == 1 ? w3 : w4;
  const u64 upper = (a << bit) | (b >> 1 >> (63 - bit));
  const u64 lower = (b << bit) | (c >> 1 >> (63 - bit));
  // The upper word of its product, by halves, since no vector unit multiplies into 128 bits.
  const u64 carried =
      ((lower >> 32) * significand + ((lower & low_bits(32)) * significand >> 32)) >> 32;
  const u64 turn = upper * significand + carried - (u64{eighths} << 61);
  const u64 quarters = (turn + (u64{1} << 61)) >> 62;
  const double rest = static_cast<double>(static_cast<i64>(turn - (quarters << 62))) +
                      static_cast<double>(lower * significand) * 0x1p-64;
  return {static_cast<u32>(quarters), rest * (pi * 0x1p-63)};
}

// For a float x.
HIPSWEEP_INLINE Angle radians(double x) {
  if (magnitude(x) < 0.75) return {0, x};
  const Angle angle = reduced(magnitude(x), 0);
  return x < 0 ? Angle{0 - angle.quarters, -angle.rest} : angle;
}

// pi x, for a float x.
HIPSWEEP_INLINE Angle half_turns(double x) {
  if (magnitude(x) >= 0x1p25) return {0, 0};
  const double quarters = nearest_integer(2 * x);
  return {static_cast<u32>(static_cast<int>(quarters)), (x - quarters / 2) * pi};
}

}  // namespace hipsweep::elementary
