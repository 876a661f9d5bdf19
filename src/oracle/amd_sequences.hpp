// What some of AMD's instructions and instruction sequences give, for the fault models that name
// them. Each takes the nearest reciprocal, and none shares code with the simulator.
#pragma once

#include "oracle/reference.hpp"

namespace hipsweep {

enum class Sequence : u8 { none, double_division, narrow_division, aligned_dot };

namespace detail {

HIPSWEEP_INLINE Value rounded_to(const Format& format, Value exact) {
  return decode(format, round_to_floating(format, exact, Rounding::ties_to_even).bits);
}

HIPSWEEP_OUTLINE Value exact_fma(Value a, Value b, Value c) {
  return fused_multiply_add(a, b, c, Rounding::ties_to_even);
}

// Two steps of Newton's method, a quotient, and one correction of it before the only rounding to
// the result's range. The steps of an expression around it may change signs alone.
HIPSWEEP_OUTLINE u64 double_division(const Rule& rule, Arguments in, u64 right) {
  const Format format = binary64();
  Value n = rounded_to(format, decode(rule.operand[0], in.a)).with_sign(false);
  Value d = rounded_to(format, decode(rule.operand[1], in.b)).with_sign(false);
  const int scale = n.exponent - d.exponent;
  if (!n.is_finite_nonzero() || !d.is_finite_nonzero() || scale > format.min_exponent) return right;
  n.exponent = d.exponent = 0;
  const Value one = power_of_two(0);
  const bool is_all_ones = ~d.significand >> 11 == 0;
  Value r = rounded_to(is_all_ones ? format : binary32(), divide(one, d, 53));
  for (int step = 0; step < 2; ++step) {
    r = rounded_to(format, exact_fma(r, rounded_to(format, exact_fma(-d, r, one)), r));
  }
  const Value quotient = rounded_to(format, multiply(n, r));
  Value exact = exact_fma(rounded_to(format, exact_fma(-d, quotient, n)), r, quotient);
  exact.exponent += scale;
  return round_to_floating(format, exact, Rounding::ties_to_even).bits | (right & format.sign_bit);
}

// The quotient of unsigned 24-bit operands is estimated in float, and corrected only upward.
HIPSWEEP_OUTLINE u64 narrow_division(const Rule& rule, Arguments in, u64 right) {
  const u64 mask = low_bits(24), a = in.a & mask, b = in.b & mask;
  if (b == 0) return right;
  const Value reciprocal = rounded_to(binary32(), divide(power_of_two(0), scaled(false, b, 0), 24));
  const Value estimate = rounded_to(binary32(), multiply(scaled(false, a, 0), reciprocal));
  const u64 quotient =
      round_to_integer(integer_format(32, false), estimate, Rounding::toward_zero).bits;
  if (quotient <= a / b) return right;
  const Expression& steps = rule.expression;
  const Reference last = steps.steps == 0 ? rule.reference : steps.step[steps.steps - 1].reference;
  return (last == Reference::div ? quotient : a - quotient * b) & mask;
}

// Both products are cut to 24 bits below the greater sum of exponents. One whose sign is not the
// addend's enters as a ones' complement.
HIPSWEEP_OUTLINE u64 aligned_dot(const Rule& rule, Arguments in, u64 right) {
  const Format &narrow = rule.operand[0], &wide = rule.result;
  const Value addend = decode(wide, wide.flushed(in.c));
  if (wide.is_nan(right) || wide.is_infinite(right)) return right;
  Value product[2];
  int top = 2 * narrow.min_exponent;
  for (int lane = 0; lane < 2; ++lane) {
    const Value a = decode(narrow, lane_of(narrow, in.a, lane));
    const Value b = decode(narrow, lane_of(narrow, in.b, lane));
    product[lane] = multiply(a, b);
    if (product[lane].is_zero()) continue;
    top = greater(top, greater<int>(a.exponent, narrow.min_exponent) +
                           greater<int>(b.exponent, narrow.min_exponent));
  }
  if (product[0].is_zero() && product[1].is_zero()) return wide.flushed(right);
  i64 units = 0;
  for (const Value& term : product) {
    const int dropped = 63 - 24 + top - term.exponent;
    const auto whole =
        static_cast<i64>(term.is_zero() || dropped > 63 ? 0 : term.significand >> dropped);
    units += term.negative == addend.negative ? whole : ~whole;
  }
  const Value products = scaled((units < 0) != addend.negative,
                                static_cast<u64>(units < 0 ? -units : units), top - 24);
  const Value total = add(products, addend, Rounding::ties_to_even);
  return total.is_zero() ? 0 : round_to_floating(wide, total, Rounding::ties_to_even).bits;
}

}  // namespace detail

HIPSWEEP_INLINE u64 given_by(Sequence sequence, const Rule& rule, Arguments in, u64 right) {
  switch (sequence) {
    case Sequence::double_division: return detail::double_division(rule, in, right);
    case Sequence::narrow_division: return detail::narrow_division(rule, in, right);
    case Sequence::aligned_dot: return detail::aligned_dot(rule, in, right);
    default: return right;
  }
}

}  // namespace hipsweep
