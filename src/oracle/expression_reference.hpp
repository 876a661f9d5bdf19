// The right results of an expression: the reference of each step, applied in turn.
// Every step rounds to its own type, but for a product that the language lets a sum absorb.
#pragma once

#include "oracle/lane_reference.hpp"

namespace hipsweep {

// Where a step has several right results, which one it gives.
enum class Way : u8 {
  plain,
  other,           // a sum is fused with its product; any other step gives its alternative
  fused_in_float,  // and then narrowed, where the rule has excess precision
};

// A way for each step, two bits each.
struct Ways {
  u32 code;

  HIPSWEEP_INLINE Way of(int step) const { return static_cast<Way>((code >> (2 * step)) & 3); }
};

// The product that a sum may absorb: that of a step in the same format, perhaps negated since.
struct Contraction {
  int product;  // the step, or -1
  int side;     // which argument of the sum it is
  bool negated;
};

HIPSWEEP_INLINE Contraction contraction_of(const Expression& expression, int step) {
  const Step& sum = expression.step[step];
  const bool sums = sum.reference == Reference::add || sum.reference == Reference::sub;
  if (!sums || !expression.format(places::results + step).is_floating()) return {-1, 0, false};
  for (int side = 0; side < 2; ++side) {
    bool negated = false;
    int source = sum.from[side] - places::results;
    for (; source >= 0 && expression.step[source].reference == Reference::neg; negated = !negated) {
      source = expression.step[source].from[0] - places::results;
    }
    if (source >= 0 && expression.step[source].reference == Reference::mul) {
      return {source, side, negated};
    }
  }
  return {-1, 0, false};
}

// Moves on to the next ways in which the steps can differ. After the last it gives false.
HIPSWEEP_INLINE bool advance(Ways& ways, const Rule& rule) {
  for (int step = 0; step < rule.expression.steps; ++step) {
    Way last = is_extremum(rule.expression.step[step].reference) ? Way::other : Way::plain;
    if (contraction_of(rule.expression, step).product >= 0) {
      last = rule.excess_precision ? Way::fused_in_float : Way::other;
    }
    if (ways.of(step) != last) {
      ways.code += 1U << (2 * step);
      return true;
    }
    ways.code &= ~(3U << (2 * step));
  }
  return false;
}

namespace detail {

// The step as the rule of a single call that gives `result`.
HIPSWEEP_INLINE Rule rule_of_step(const Rule& whole, const Step& step, const Format& result) {
  Rule rule{};
  rule.reference = step.reference;
  rule.rounding = result.is_floating() ? whole.rounding : Rounding::toward_zero;
  rule.overflow = whole.overflow == Overflow::standard ? step.overflow : whole.overflow;
  rule.arity = step.arity;
  rule.operand[0] = whole.expression.format(step.from[0]);
  rule.operand[1] = whole.expression.format(step.from[1]);
  rule.operand[2] = whole.expression.format(step.from[2]);
  rule.working = rule.result = result;
  rule.truth = 1;
  return rule;
}

// Turns a sum into the fma of its product's factors and its other argument.
HIPSWEEP_INLINE void contract(const Expression& expression, Contraction contraction,
                              const u64* value, Step& step, Arguments& in) {
  const Step& product = expression.step[contraction.product];
  const u64 sign = expression.format(step.from[0]).sign_bit;
  const bool subtracts = step.reference == Reference::sub;
  const bool negates_product = contraction.negated != (subtracts && contraction.side == 1);
  const u8 addend = contraction.side == 0 ? step.from[1] : step.from[0];
  in = {value[product.from[0]] ^ (negates_product ? sign : 0), value[product.from[1]],
        value[addend] ^ (subtracts && contraction.side == 0 ? sign : 0)};
  step = {Reference::fma,
          step.overflow,
          3,
          {product.from[0], product.from[1], addend},
          step.through_float};
}

HIPSWEEP_INLINE Expectation step_reference(const Rule& rule, int number, Way way,
                                           const u64* value) {
  const Expression& expression = rule.expression;
  const Format& format = expression.format(places::results + number);
  Step step = expression.step[number];
  Arguments in{value[step.from[0]], value[step.from[1]], value[step.from[2]]};
  if (step.reference == Reference::select) return exactly(in.a != 0 ? in.b : in.c);
  // These change the sign bit alone, so a signalling NaN stays one for a later fmax.
  if (format.has_infinity()) {
    if (step.reference == Reference::neg) return exactly(in.a ^ format.sign_bit);
    if (step.reference == Reference::abs) return exactly(in.a & ~format.sign_bit);
  }
  if (way != Way::plain || expression.fuses) {
    const Contraction contraction = contraction_of(expression, number);
    if (contraction.product >= 0) contract(expression, contraction, value, step, in);
  }
  const bool in_float = step.through_float || way == Way::fused_in_float;
  const Rule own = rule_of_step(rule, step, in_float ? binary32() : format);
  const Expectation expected = lane_reference(own, path_of(own), in);
  const u64 bits = way == Way::plain ? expected.want : expected.alternative;
  return exactly(in_float ? implicit_conversion(binary32(), format, bits).want : bits,
                 expected.facts);
}

}  // namespace detail

// What is undefined in one step leaves the whole unjudged.
HIPSWEEP_OUTLINE Expectation expression_reference(const Rule& rule, Arguments in, int lane,
                                                  Ways ways) {
  const Expression& expression = rule.expression;
  u64 value[places::count] = {in.a, in.b, in.c, expression.constant[0][lane % 2],
                              expression.constant[1][lane % 2]};
  for (int step = 0; step < expression.steps; ++step) {
    const Expectation result = detail::step_reference(rule, step, ways.of(step), value);
    if ((result.facts & facts::undefined) != 0) return not_judged();
    value[places::results + step] = result.want;
  }
  const int last = places::results + expression.steps - 1;
  if (!rule.converts_result) return exactly(rule.result.canonical(value[last]));
  return detail::implicit_conversion(expression.format(last), rule.result, value[last]);
}

// Whether the steps give `got` in some other way than the plain one.
HIPSWEEP_OUTLINE bool is_another_way(const Rule& rule, Arguments in, int lane, u64 got) {
  for (Ways ways{}; advance(ways, rule);) {
    const Expectation other = expression_reference(rule, in, lane, ways);
    if ((other.facts & facts::undefined) == 0 && other.want == got) return true;
  }
  return false;
}

// Whether `a * b + c` gives `got` if it is evaluated in float, fused or not, and then narrowed.
HIPSWEEP_OUTLINE bool is_mul_add_in_float(const Rule& rule, Arguments in, u64 got) {
  const Value a = decode(rule.operand[0], in.a);
  const Value b = decode(rule.operand[1], in.b);
  const Value c = decode(rule.operand[2], in.c);
  const Value exact = fused_multiply_add(a, b, c, rule.rounding);
  const u64 fused = round_to_floating(binary32(), exact, rule.rounding).bits;
  const u64 unfused = detail::twice_rounded(binary32(), rule.rounding, a, b, c);
  return got == detail::implicit_conversion(binary32(), rule.result, fused).want ||
         got == detail::implicit_conversion(binary32(), rule.result, unfused).want;
}

}  // namespace hipsweep
