// Arithmetic on values, with IEEE 754's special cases and no rounding: a result is exact, or
// sticky. Operands are exact and have at most 53 significant bits; `compare` takes any.
#pragma once

#include "numeric/round.hpp"

namespace hipsweep {

enum class Order : u8 { less, equal, greater, unordered };

HIPSWEEP_INLINE constexpr Order compare(Value a, Value b) {
  if (a.is_nan() || b.is_nan()) return Order::unordered;
  if (a.is_zero() && b.is_zero()) return Order::equal;
  if (a.negative != b.negative) return a.negative ? Order::less : Order::greater;
  if (a.kind == b.kind && a.exponent == b.exponent && a.significand == b.significand) {
    return Order::equal;
  }
  const bool smaller = a.kind != b.kind           ? a.kind < b.kind
                       : a.exponent != b.exponent ? a.exponent < b.exponent
                                                  : a.significand < b.significand;
  return smaller != a.negative ? Order::less : Order::greater;
}

namespace detail {

// A finite nonzero value whose significand fills a word of 64 or 128 bits, the low 3 being clear.
template <class Word>
struct Term {
  bool negative;
  int exponent;
  Word significand;
};

HIPSWEEP_INLINE Value narrowed(Term<u64> term) {
  return {Class::finite, term.negative, term.exponent, term.significand};
}

HIPSWEEP_INLINE Value narrowed(Term<u128> term) {
  const u64 sticky = static_cast<u64>(term.significand) != 0 ? 1 : 0;
  return {Class::finite, term.negative, term.exponent,
          static_cast<u64>(term.significand >> 64) | sticky};
}

// Bits are lost only where the exponents differ by 3 or more. At most one leading bit cancels
// there, so the sticky bit stays far below the 53rd.
template <class Word>
HIPSWEEP_INLINE Value sum(Term<Word> a, Term<Word> b, Rounding mode) {
  const bool a_leads =
      a.exponent != b.exponent ? a.exponent > b.exponent : a.significand >= b.significand;
  const Term<Word> large = a_leads ? a : b;
  const Term<Word> small = a_leads ? b : a;
  const Word first = large.significand >> 1;
  const Word second = shift_right_sticky(small.significand, large.exponent - small.exponent + 1);
  const Word total = a.negative == b.negative ? first + second : first - second;
  if (total == 0) return zero(mode == Rounding::downward);
  const int shift = leading_zeros(total);
  return narrowed(Term<Word>{large.negative, large.exponent + 1 - shift, total << shift});
}

HIPSWEEP_INLINE Term<u128> product(Value a, Value b) {
  const u128 whole = static_cast<u128>(a.significand) * b.significand;
  const bool carried = (whole >> 127) != 0;
  return {a.negative != b.negative, a.exponent + b.exponent + (carried ? 1 : 0),
          carried ? whole : whole << 1};
}

}  // namespace detail

// The mode decides only the sign of an exact zero.
HIPSWEEP_INLINE Value add(Value a, Value b, Rounding mode) {
  if (a.is_finite_nonzero() && b.is_finite_nonzero()) {
    return detail::sum<u64>({a.negative, a.exponent, a.significand},
                            {b.negative, b.exponent, b.significand}, mode);
  }
  if (a.kind != b.kind) return a.kind > b.kind ? a : b;
  if (a.negative == b.negative) return a;
  return a.is_zero() ? zero(mode == Rounding::downward) : not_a_number();
}

HIPSWEEP_INLINE Value multiply(Value a, Value b) {
  if (a.is_finite_nonzero() && b.is_finite_nonzero()) return narrowed(detail::product(a, b));
  const bool has_zero = a.is_zero() || b.is_zero();
  const bool has_infinity = a.is_infinite() || b.is_infinite();
  if (a.is_nan() || b.is_nan() || (has_zero && has_infinity)) return not_a_number();
  return has_zero ? zero(a.negative != b.negative) : infinity(a.negative != b.negative);
}

HIPSWEEP_INLINE Value fused_multiply_add(Value a, Value b, Value c, Rounding mode) {
  const Value product = multiply(a, b);
  const bool product_is_short = (product.significand & 7) == 0;
  if (product_is_short || !c.is_finite_nonzero()) return add(product, c, mode);
  return detail::sum<u128>(detail::product(a, b),
                           {c.negative, c.exponent, static_cast<u128>(c.significand) << 64}, mode);
}

// Long division, to enough bits for a rounding to `precision`, which is at most 53.
HIPSWEEP_INLINE Value divide(Value a, Value b, int precision) {
  const bool negative = a.negative != b.negative;
  if (!a.is_finite_nonzero() || !b.is_finite_nonzero()) {
    if (a.is_nan() || b.is_nan() || a.kind == b.kind) return not_a_number();
    return a.kind > b.kind ? infinity(negative) : zero(negative);
  }
  const u64 divisor = b.significand >> 1;
  const int steps = precision + 2;
  u64 remainder = a.significand >> 1;
  u64 quotient = 0;
  for (int step = 0; step < steps; ++step) {
    const bool fits = remainder >= divisor;
    quotient = quotient * 2 + (fits ? 1 : 0);
    remainder = (fits ? remainder - divisor : remainder) * 2;
  }
  return scaled(negative, quotient * 2 + (remainder != 0 ? 1 : 0), a.exponent - b.exponent - steps);
}

// Digit by digit, on fixed-point numbers with 60 bits after the point.
HIPSWEEP_INLINE Value square_root(Value a, int precision) {
  if (a.negative && !a.is_zero()) return not_a_number();
  if (!a.is_finite_nonzero()) return a;
  const int odd = a.exponent & 1;
  u64 remainder = a.significand >> (3 - odd);
  u64 root = 0;
  u64 digit = u64{1} << 60;
  for (int step = 0; step < precision + 2; ++step, digit >>= 1) {
    const u64 trial = root * 2 + digit;
    const bool fits = remainder >= trial;
    root += fits ? digit : 0;
    remainder = (fits ? remainder - trial : remainder) * 2;
  }
  return scaled(false, root | (remainder != 0 ? 1 : 0), (a.exponent - odd) / 2 - 60);
}

}  // namespace hipsweep
