// References that read all lanes of their operands at once: complex multiply-add and dot products.
// An argument holds a whole operand, with lane 0 lowest.
#pragma once

#include "numeric/arithmetic.hpp"
#include "oracle/integer_reference.hpp"

namespace hipsweep {

HIPSWEEP_INLINE constexpr u64 lane_of(const Format& format, u64 packed, int lane) {
  return (packed >> (lane * format.bytes() * 8)) & format.mask();
}

// Two nested fmas for each part; the inner one multiplies by the real part of a, and adds c.
HIPSWEEP_OUTLINE Expectation complex_multiply_add(const Rule& rule, Arguments in, int lane) {
  const Format& format = rule.result;
  u64 sum = lane_of(format, in.c, lane);
  for (int part = 0; part < 2; ++part) {
    const Value factor = decode(format, lane_of(format, in.a, part));
    const Value exact = fused_multiply_add(part == 1 && lane == 0 ? -factor : factor,
                                           decode(format, lane_of(format, in.b, lane ^ part)),
                                           decode(format, sum), rule.rounding);
    sum = round_to_floating(format, exact, rule.rounding).bits;
  }
  return exactly(sum);
}

HIPSWEEP_OUTLINE Expectation integer_dot(const Rule& rule, Arguments in) {
  const int offset = rule.reference == Reference::dot_high ? rule.packed_lanes : 0;
  __int128_t sum = detail::integer_value(rule.operand[2], in.c);
  for (int lane = 0; lane < rule.packed_lanes; ++lane) {
    sum += detail::integer_value(rule.operand[0], lane_of(rule.operand[0], in.a, lane)) *
           detail::integer_value(rule.operand[1], lane_of(rule.operand[1], in.b, lane + offset));
  }
  const Format& format = rule.result;
  if (rule.overflow == Overflow::saturate) {
    if (sum > format.largest) return exactly(format.largest, facts::out_of_range);
    if (sum < -__int128_t{format.sign_bit}) return exactly(format.sign_bit, facts::out_of_range);
  }
  return exactly(static_cast<u64>(sum) & format.mask());
}

// No vendor says in which order a floating dot product rounds, or whether it keeps subnormals. So
// it is judged only where that cannot matter: every term and every partial sum is a normal number
// or zero, exact in the result's format. The operands have two lanes.
HIPSWEEP_OUTLINE Expectation floating_dot(const Rule& rule, Arguments in) {
  const Format& format = rule.result;
  bool judged = true;
  const auto plain = [&](const Format& within, Value value) {
    const u64 bits = round_to_floating(within, value, rule.rounding).bits;
    judged = judged && !value.is_infinite() && !within.is_subnormal(bits) &&
             compare(decode(within, bits), value) == Order::equal;
    return value;
  };
  Value term[3];
  for (int lane = 0; lane < 2; ++lane) {
    const Format& narrow = rule.operand[0];
    term[lane] = multiply(plain(narrow, decode(narrow, lane_of(narrow, in.a, lane))),
                          plain(narrow, decode(narrow, lane_of(narrow, in.b, lane))));
  }
  term[2] = decode(rule.operand[2], in.c);
  Value total{};
  for (int last = 0; last < 3; ++last) {
    const Value pair =
        plain(format, add(term[(last + 1) % 3], term[(last + 2) % 3], rule.rounding));
    total = plain(format, add(pair, plain(format, term[last]), rule.rounding));
  }
  if (!judged) return not_judged();
  if (total.is_zero()) return {0, format.sign_bit, 0};
  return exactly(round_to_floating(format, total, rule.rounding).bits);
}

HIPSWEEP_INLINE Expectation whole_reference(const Rule& rule, Arguments in, int lane) {
  using enum WholeReference;
  switch (static_cast<WholeReference>(rule.reference)) {
    case cmadd: return complex_multiply_add(rule, in, lane);
    case dot:
    case dot_low:
    case dot_high:
      return rule.result.is_floating() ? floating_dot(rule, in) : integer_dot(rule, in);
  }
  return not_judged();
}

}  // namespace hipsweep
