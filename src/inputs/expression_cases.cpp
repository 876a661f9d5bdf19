#include "inputs/expression_cases.hpp"

#include <algorithm>
#include <iterator>

#include "inputs/edges.hpp"

namespace hipsweep {
namespace {

bool has_step(const Expression& expression, Reference reference) {
  return std::ranges::count(expression.step, expression.step + expression.steps, reference,
                            &Step::reference) != 0;
}

Aim aim_of_step(const Rule& rule, int step) {
  using enum Reference;
  const Expression& expression = rule.expression;
  const Reference reference = expression.step[step].reference;
  if (rule.arity == 1) return Aim::conversion;
  if (is_predicate(reference) || is_extremum(reference)) return Aim::order;
  const bool is_summed = has_step(expression, add) || has_step(expression, sub);
  switch (reference) {
    case add: return Aim::sum;
    case sub: return Aim::difference;
    case mul: return rule.arity == 3 && is_summed ? Aim::fused : Aim::product;
    case fma: return rule.arity == 3 ? Aim::fused : Aim::product;
    case div:
    case rem:
      return rule.operand[1].is_floating() || rule.operand[0].is_floating() ? Aim::quotient
                                                                            : Aim::multiple;
    default: return Aim::none;
  }
}

}  // namespace

std::vector<Goal> expression_goals(const Rule& rule) {
  const Expression& expression = rule.expression;
  // A change of sign on the way to a sum would otherwise turn each cancellation into an addition.
  const bool either_sign =
      rule.operand[rule.arity - 1].is_floating() &&
      (has_step(expression, Reference::neg) || has_step(expression, Reference::sub));
  std::vector<Goal> goals;
  const auto add_goal = [&](Aim aim, const Format& target) {
    const auto is_same = [&](const Goal& goal) { return goal.aim == aim && goal.target == target; };
    if (std::ranges::none_of(goals, is_same)) goals.push_back({aim, target, either_sign});
  };
  Aim first = Aim::none;
  for (int step = 0; step < expression.steps; ++step) {
    const Format& format = expression.format(places::results + step);
    const bool converts = expression.step[step].reference == Reference::convert;
    if (first == Aim::none) {
      first = aim_of_step(rule, step);
      if (first == Aim::none) continue;
      add_goal(first, format.kind == Kind::boolean ? rule.operand[0] : format);
    } else if (converts && first != Aim::multiple) {
      add_goal(first, format);
    }
  }
  return goals;
}

std::vector<u64> expression_edges(const Rule& rule, int operand) {
  const Format& format = rule.operand[operand];
  std::vector<u64> list = edges(format);
  if (format.has_infinity()) list.push_back(format.sign_bit | (format.largest + 2));
  return list;
}

std::vector<u64> hard_operands(const Rule& rule, int operand) {
  const Expression& expression = rule.expression;
  const Format& own = rule.operand[operand];
  std::vector<u64> list;
  for (const Format& other : expression.formats) {
    if (other.width <= 1 || other == own) continue;
    std::ranges::copy(conversion_edges(own, other), std::back_inserter(list));
    if (!other.is_floating()) continue;
    std::ranges::copy(beside_midpoints(own, other), std::back_inserter(list));
  }
  for (int k = 0; k < places::zero - places::constants; ++k) {
    for (const u64 constant : expression.constant[k]) {
      if (constant == 0) continue;
      const Value value = decode(expression.format(places::constants + k), constant);
      for (const u64 bits : {nearest(own, value), nearest(own, -value)}) {
        for (const u64 beside : {bits - 1, bits, bits + 1}) list.push_back(beside & own.mask());
      }
    }
  }
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  return list;
}

}  // namespace hipsweep
