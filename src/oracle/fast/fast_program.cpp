#include "oracle/fast/fast_program.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <tuple>

#include "oracle/exact/lane_reference.hpp"
#include "oracle/fast/fast_reference.hpp"
#include "rule/program.hpp"
#include "rule/ways.hpp"

namespace hipsweep {
namespace {

bool is_narrow(const Format& format) { return format.width <= 32; }

// Then products and quotients of two such formats stay far inside a double's range.
bool has_small_range(const Format& format) {
  return format.min_exponent >= -127 && format.max_exponent() <= 127 && format.precision() <= 24;
}

// Exactly, that is.
bool can_widen(const Format& format) {
  return is_narrow(format) &&
         (!format.is_floating() || (format.has_infinity() && has_small_range(format)));
}

Widening widening(const Format& format) {
  if (!format.is_floating()) {
    const auto sign = static_cast<u32>(format.sign_bit >> (is_narrow(format) ? 0 : 32));
    return {
        is_narrow(format) ? Source::integer : Source::long_integer, sign, 0, 0, 0, 0x1p52 + sign};
  }
  if (!is_narrow(format)) return {Source::binary64, 0, 0, 0, 0, 0};
  const int exponent_bits = format.width - 1 - format.fraction_bits;
  return {Source::floating,
          1U << (32 - format.width),
          1 << (21 + exponent_bits),
          static_cast<u32>(low_bits(exponent_bits) << (31 - exponent_bits)),
          low_bits(52 + exponent_bits) | binary64().sign_bit,
          std::ldexp(1.0, 1022 + format.min_exponent)};
}

Narrowing narrowing(const Format& format, bool saturates) {
  const bool stays_finite = saturates || format.specials == Specials::finite;
  return {std::ldexp(1.0, 52 - format.fraction_bits),
          static_cast<u32>(1023 + format.min_exponent) << 20,
          52 - format.fraction_bits,
          static_cast<u32>(1023 + format.min_exponent) << format.fraction_bits,
          static_cast<u32>(format.sign_bit),
          static_cast<u32>(format.largest) + (stays_finite ? 0 : 1),
          static_cast<u32>(format.canonical_nan())};
}

// A class of numbers is a range of magnitudes, and a NaN is in none.
bool set_class(FastStep& step, const Operation& rule) {
  using enum Reference;
  const double normal = std::ldexp(1.0, rule.operand[0].min_exponent);
  const double subnormal = std::ldexp(normal, -rule.operand[0].fraction_bits);
  const std::tuple<Reference, double, double> rows[] = {
      {isnan, 0, HUGE_VAL},
      {isinf, HUGE_VAL, HUGE_VAL},
      {isfinite, 0, beyond_narrow},
      {isnormal, normal, beyond_narrow},
      {iszero, 0, 0},
      {issubnormal, subnormal, normal - subnormal}};
  for (const auto& [reference, least, most] : rows) {
    if (rule.reference != reference) continue;
    step.relation = Relation::within, step.least = least, step.most = most;
    (reference == isnan ? step.if_false : step.if_true) = rule.truth;
    return rule.operand[0].is_floating();
  }
  return false;
}

// An unordered comparison is the negation of an ordered one.
bool set_relation(FastStep& step, const Operation& rule) {
  using enum Reference;
  struct Row {
    Reference holds, fails;
    Relation relation;
  };
  constexpr Row rows[] = {{eq, neu, Relation::equal},
                          {ne, equ, Relation::unequal},
                          {lt, geu, Relation::less},
                          {le, gtu, Relation::less_equal},
                          {gt, leu, Relation::greater},
                          {ge, ltu, Relation::greater_equal},
                          {unordered, unordered, Relation::unordered}};
  for (const Row& row : rows) {
    if (rule.reference != row.holds && rule.reference != row.fails) continue;
    step.relation = row.relation;
    (rule.reference == row.holds ? step.if_true : step.if_false) = rule.truth;
    return rule.arity == 2;
  }
  return set_class(step, rule);
}

// Whether the double that the operation gives rounds as the exact result does.
//
// A product of 24-bit numbers is exact. A quotient or a root of them that is no number of 25 bits
// lies too far from one for a double's rounding to reach it. A sum of two numbers of a format is
// exact, or else its lesser term cannot move it to a midpoint. An fma's sum is rounded to odd.
//
// A double's own arithmetic is not judged by itself, but for an fma that is an exact product's sum.
bool rounds_alike(const Operation& rule, const Format& result) {
  using enum Reference;
  const std::span operands(rule.operand, rule.arity);
  const bool is_short =
      std::ranges::all_of(operands, [](const Format& each) { return each.precision() <= 24; });
  const bool is_nearest = rule.rounding == Rounding::ties_to_even;
  switch (rule.reference) {
    case convert:
    case neg:
    case abs:
    case max:
    case min:
    case fmax:
    case fmin:
    case max_nan:
    case min_nan: return true;
    case mul:
    case div:
    case rcp:
    case sqrt: return is_short && is_narrow(result);
    case add:
    case sub:
    case increment:
    case decrement:
      return is_nearest && is_narrow(result) && result.has_infinity() &&
             std::ranges::all_of(operands, [&](const Format& each) { return holds(result, each); });
    case fma:
    case mul_add: return is_nearest && is_short;
    default: return false;
  }
}

bool set_encoding(FastStep& step) {
  const Format& format = step.result;
  if (!format.is_floating()) {
    step.encoding = format.kind == Kind::boolean ? Encoding::boolean : Encoding::integer;
    return true;
  }
  const bool saturates = step.overflow == Overflow::saturate || step.overflow == Overflow::either;
  if (format == binary64()) {
    step.encoding = Encoding::binary64;
    return !saturates;
  }
  if (!is_narrow(format) || !has_small_range(format)) return false;
  step.narrowing = narrowing(format, saturates);
  const bool is_plain = format.has_infinity() || (format.specials == Specials::nan && saturates);
  step.encoding = is_plain && step.rounding == Rounding::ties_to_even ? Encoding::nearest
                                                                      : Encoding::any_floating;
  return true;
}

// Adds steps in turn. Each call gives the place of its result.
class Builder {
 public:
  explicit Builder(const Rule& rule) {
    std::vector<int> places{0, 1, 2};  // ours, for each of the rule's
    const auto placed = [&](Origin from) {
      if (from.place != no_place) from.place = places.at(from.place);
      return from;
    };
    for (Step& step : Program(rule)) {
      const int number = static_cast<int>(places.size()) - first_result;
      const Contraction fused =
          step.fuses ? contraction_of(rule, number) : Contraction{-1, 0, false};
      std::ranges::transform(step.from, step.from, placed);
      if (fused.product >= 0) {
        Step product = rule.step[fused.product];
        std::ranges::transform(product.from, product.from, placed);
        absorb(step, product, fused);
      }
      places.push_back(call(step).place);
    }
  }

  std::optional<FastProgram> program() const {
    return is_possible_ ? std::optional(program_) : std::nullopt;
  }

 private:
  // The sum becomes the fma of its product's factors and its other argument.
  void absorb(Step& sum, const Step& product, Contraction fused) {
    const auto term = [&](const Step& of, int k, bool negates) {
      const Format& format = of.operand[k];
      return negates ? single({rule_of(Reference::neg, 1, format, format), {of.from[k]}})
                     : of.from[k];
    };
    const int addend = 1 - fused.side;
    const bool subtracts = sum.reference == Reference::sub;
    sum.from[2] = term(sum, addend, subtracts && addend == 1);
    sum.operand[2] = sum.operand[addend];
    sum.from[0] = term(product, 0, fused.negated != (subtracts && addend == 0));
    sum.from[1] = product.from[1];
    std::copy_n(product.operand, 2, sum.operand);
    sum.reference = Reference::fma;
    sum.arity = 3;
  }

  // As lane_reference takes it apart.
  Origin call(Step step) {
    const Path path = path_of(step);
    const bool takes_bits = path == Path::bits || path == Path::bitwise;
    for (int k = 0; !takes_bits && k < step.arity; ++k) {
      const bool keeps_value = holds(step.working, step.operand[k]) &&
                               (!step.working.is_floating() || step.working.has_infinity());
      // An integer step has one format, to which operands may be widened beforehand.
      const bool converts = keeps_value ? path == Path::integer : step.converts_operands;
      if (!converts || step.operand[k] == step.working) continue;
      step.from[k] = converted(step.from[k], step.operand[k], step.working);
      step.operand[k] = step.working;
    }
    const bool ends = takes_bits || path == Path::conversion || path == Path::predicate;
    Step operation = step;
    if (!ends) operation.result = step.working;
    if (step.reference == Reference::mul_then_add) {
      operation.reference = Reference::mul;
      operation.arity = 2;
      operation.clamp = Clamp::none;
      operation.from[0] = single(operation);
      operation.from[1] = step.from[2];
      operation.reference = Reference::add;
      operation.operand[0] = step.working;
      operation.operand[1] = step.operand[2];
      operation.clamp = step.clamp;
    }
    const Origin result = single(operation);
    if (ends || !step.converts_result) return result;
    is_possible_ &= step.clamp == Clamp::none;
    return converted(result, step.working, step.result);
  }

  Origin converted(const Origin& origin, const Format& from, const Format& to) {
    Step step{rule_of(Reference::convert, 1, from, to), {origin}};
    step.rounding = implicit_rounding(to);
    return single(step);
  }

  // One operation on operands as they are, into `rule.result`.
  Origin single(const Step& rule) {
    is_possible_ &= program_.steps < FastProgram::max_steps;
    if (!is_possible_) return {};
    FastStep& step = program_.step[program_.steps];
    step.reference = rule.reference;
    step.rounding = rule.rounding;
    step.overflow = rule.overflow;
    step.clamp = rule.clamp;
    step.arity = rule.arity;
    step.source = rule.operand[0];
    step.result = rule.result;
    std::ranges::copy(rule.from, step.from);
    is_possible_ &=
        set_stage(step, rule) &&
        (rule.clamp == Clamp::none || (step.stage == Stage::real && step.result.has_infinity()));
    constexpr std::array partial{Reference::div, Reference::rem, Reference::shl, Reference::shr};
    program_.may_be_undefined |=
        (step.stage == Stage::integer && (rule.overflow == Overflow::undefined ||
                                          std::ranges::count(partial, rule.reference) != 0)) ||
        (step.stage == Stage::real &&
         (step.encoding == Encoding::integer || step.result.specials == Specials::finite));
    return {first_result + program_.steps++, {}};
  }

  static bool set_stage(FastStep& step, const Operation& rule) {
    const Path path = path_of(rule);
    if (path == Path::bits || path == Path::select) {
      step.stage = path == Path::bits ? Stage::copy : Stage::select;
      return true;
    }
    if (path == Path::integer || path == Path::bitwise) {
      using enum Reference;
      step.stage = Stage::integer;
      if (rule.reference == fmax) step.reference = max;
      if (rule.reference == fmin) step.reference = min;
      const bool wraps = rule.overflow != Overflow::saturate && rule.overflow != Overflow::either;
      // A word of 64 bits holds no product of two, and their quotient gains nothing here.
      const bool fits = is_narrow(rule.result) ||
                        (rule.reference != div && rule.reference != rem &&
                         (rule.reference != mul || rule.overflow != Overflow::undefined));
      const bool has_one_format =
          std::count(rule.operand, rule.operand + rule.arity, rule.result) == rule.arity;
      return wraps && fits && (has_one_format || path == Path::bitwise) &&
             with_integer_reference(step.reference, [](auto) {});
    }
    if (path == Path::conversion && !step.source.is_floating() &&
        step.result.kind == Kind::integer && rule.overflow != Overflow::saturate) {
      step.stage = Stage::resize;
      return true;
    }
    // An operand of 64 bits is only narrowed, since a double would not hold every long integer.
    const bool narrows =
        path == Path::conversion && is_narrow(rule.result) &&
        (step.source == binary64() || (step.source.kind == Kind::integer &&
                                       step.source.width == 64 && rule.result.is_floating()));
    for (int k = 0; k < rule.arity; ++k) {
      if (!can_widen(rule.operand[k]) && !narrows) return false;
      step.operand[k] = widening(rule.operand[k]);
    }
    step.stage = path == Path::predicate ? Stage::predicate : Stage::real;
    if (path == Path::predicate) return set_relation(step, rule);
    return rounds_alike(rule, rule.result) && set_encoding(step);
  }

  FastProgram program_{};
  bool is_possible_ = true;
};

}  // namespace

std::optional<FastProgram> fast_program(const Rule& rule) {
  std::optional<FastProgram> program = Builder(rule).program();
  if (!program || (rule.reference == Reference::steps && rule.converts_result)) return std::nullopt;
  // The lanes after the one that settles a reduction do not count, even if they are undefined.
  if (rule.reduce != Reduce::none && (program->may_be_undefined || !is_predicate(rule.reference))) {
    return std::nullopt;
  }
  program->reduce = rule.reduce;
  program->is_direct = program->steps == 1 && rule.reference != Reference::steps;
  const Format& result = rule.result;
  if (result.is_floating() && rule.reference != Reference::bits) {
    const u64 first = result.largest + (result.has_infinity() ? 2 : 1);
    program->nans = {~result.sign_bit, first, (result.mask() & ~result.sign_bit) + 1 - first};
  }
  return program;
}

std::optional<FastProgram> contracted_program(const Rule& rule) {
  Program program(rule);
  bool contracts = false;
  for (int step = 0; step < rule.steps; ++step) {
    contracts |= program[step].fuses = contraction_of(rule, step).product >= 0;
  }
  return contracts ? fast_program(program.rule()) : std::nullopt;
}

Linearity linearity(const Rule& rule, int operand) {
  using enum Reference;
  const std::optional<FastProgram> program = fast_program(rule);
  if (!program || !program->is_direct) return {};
  const FastStep& step = program->step[0];
  constexpr std::array arithmetic{add, sub, mul, fma, mul_add};
  const bool is_linear =
      step.reference == convert ||
      (step.encoding == Encoding::nearest && std::ranges::count(arithmetic, step.reference) != 0);
  if (!is_linear || step.stage != Stage::real || !is_narrow(rule.result) ||
      !std::all_of(rule.operand, rule.operand + rule.arity, can_widen)) {
    return {};
  }
  const Format& format = rule.operand[operand];
  return {operand, format.is_floating() ? format.fraction_bits : format.width - 1};
}

std::optional<Widening> strict_widening(const Rule& rule) {
  using enum Reference;
  constexpr std::array open{fmax, fmin, mul_add};
  const bool is_strict = std::ranges::count(open, rule.reference) == 0 && open_steps(rule) == 0 &&
                         rule.overflow != Overflow::either && rule.overflow != Overflow::saturate &&
                         rule.clamp == Clamp::none && rule.other_truth == 0 && rule.max_ulp == 0 &&
                         rule.relaxed == 0 && rule.working.specials != Specials::fnuz;
  return is_strict && can_widen(rule.result) ? std::optional(widening(rule.result)) : std::nullopt;
}

}  // namespace hipsweep
