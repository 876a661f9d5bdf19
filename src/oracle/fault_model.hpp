// A fault model bounds a known finding: it says which wrong results that finding accounts for.
// Models are evaluated on mismatches only. fault_library.hpp builds them from their names.
#pragma once

#include "oracle/mismatch.hpp"

namespace hipsweep {

enum class Gives : u8 {
  anything,  // the conditions alone are the bound
  rule,      // what `rule` gives, within `max_ulp`
  value,     // always `value`
  resized,   // what `rule` gives in an integer of another width, cut or extended
};

// What a fault does to a floating first operand before the rule sees it.
enum class Misreading : u8 {
  none,
  nan_as_infinity,
  infinity_as_largest,
  excess_as_infinity,  // any magnitude above the result's largest number
  shift_modulo_64,     // the shift that would make a tiny number subnormal in the result
};

struct FaultModel {
  Gives gives;
  Rule rule;
  u64 value;
  u64 max_ulp;
  bool flushes_operands;
  bool flushes_result;
  bool repeats_first_lane;  // of the first operand, in every lane
  bool swaps_pairs;         // lanes 0 and 1 of the result change places with lanes 2 and 3
  Misreading misreading;
  bool narrows_operands;  // from `given`, by way of `route`, to the formats of the rule's own
  Format given[3];
  Format route;
  u32 required_facts;  // one of these must hold, if any is set
  int only_lane;       // or -1
  int least_exponent;  // of the first operand, if it is finite and not zero
  int greatest_exponent;
};

HIPSWEEP_OUTLINE u64 narrowed(const FaultModel& model, int operand, u64 bits) {
  const u64 halfway = detail::implicit_conversion(model.given[operand], model.route, bits).want;
  return detail::implicit_conversion(model.route, model.rule.operand[operand], halfway).want;
}

HIPSWEEP_OUTLINE u64 misread(const FaultModel& model, u64 bits) {
  const Format& from = model.rule.operand[0];
  const Format& to = model.rule.result;
  if (!from.has_infinity()) return bits;
  const u64 sign = bits & from.sign_bit;
  const u64 infinite = sign | (from.largest + 1);
  Value value = decode(from, bits);
  switch (model.misreading) {
    case Misreading::nan_as_infinity:
      return value.is_nan() ? infinite : bits;
    case Misreading::infinity_as_largest:
      return value.is_infinite() ? sign | from.largest : bits;
    case Misreading::excess_as_infinity:
      return compare(value.with_sign(false), decode(to, to.largest)) == Order::greater ? infinite
                                                                                       : bits;
    case Misreading::shift_modulo_64:
      if (!value.is_finite_nonzero() || value.exponent >= to.min_exponent) return bits;
      value.exponent = to.min_exponent - (to.min_exponent - value.exponent) % 64;
      return round_to_floating(from, value, Rounding::ties_to_even).bits;
    default:
      return bits;
  }
}

// What an implementation with this fault gives for a lane of a call.
HIPSWEEP_OUTLINE Expectation modelled(const FaultModel& model, const Calls& calls, u32 call,
                                      int lane) {
  const Rule& rule = model.rule;
  Expectation result = expect(rule, contributing_lanes(rule, calls, lane), [&](int from) {
    const bool swaps = model.swaps_pairs && (from ^ 2) < calls.lanes;
    Arguments in = calls.arguments(call, swaps ? from ^ 2 : from);
    if (model.repeats_first_lane) in.a = calls.arguments(call, 0).a;
    if (model.misreading != Misreading::none) in.a = misread(model, in.a);
    if (model.narrows_operands) {
      in = {narrowed(model, 0, in.a), narrowed(model, 1, in.b), narrowed(model, 2, in.c)};
    }
    if (!model.flushes_operands) return in;
    return Arguments{rule.operand[0].flushed(in.a), rule.operand[1].flushed(in.b),
                     rule.operand[2].flushed(in.c)};
  });
  if (model.flushes_result) result = exactly(rule.result.flushed(result.want), result.facts);
  return result;
}

HIPSWEEP_INLINE bool explains(const FaultModel& model, const Rule& rule, const Calls& calls,
                              const Mismatch& mismatch, u32 found) {
  if (model.required_facts != 0 && (found & model.required_facts) == 0) return false;
  if (model.only_lane >= 0 && model.only_lane != mismatch.lane) return false;
  if (model.least_exponent <= model.greatest_exponent) {
    const Value first = decode(rule.operand[0], calls.arguments(mismatch.call, mismatch.lane).a);
    if (!first.is_finite_nonzero() || first.exponent < model.least_exponent ||
        first.exponent > model.greatest_exponent) {
      return false;
    }
  }
  if (model.gives == Gives::anything) return true;
  if (model.gives == Gives::value) return mismatch.got == rule.result.canonical(model.value);
  const Expectation result = modelled(model, calls, mismatch.call, mismatch.lane);
  if ((result.facts & facts::undefined) != 0) return false;
  if (model.gives == Gives::resized) {
    return mismatch.got == (model.rule.result.extended(result.want) & rule.result.mask());
  }
  if (mismatch.got == result.want || mismatch.got == result.alternative) return true;
  // A zero of the wrong sign, or a mishandled infinity, is no error of rounding.
  return model.max_ulp != 0 && (found & (facts::other_zero | facts::infinite_operand)) == 0 &&
         ulp_distance(rule.result, mismatch.got, result.want) <= model.max_ulp;
}

}  // namespace hipsweep
