#include "oracle/fault_library.hpp"

#include <utility>

namespace hipsweep {
namespace {

// Each ordered comparison stands six places before its unordered twin.
void swap_ordered(FaultModel& model) {
  constexpr int apart = static_cast<int>(Reference::equ) - static_cast<int>(Reference::eq);
  const Reference reference = model.rule.reference;
  if (reference < Reference::eq || reference > Reference::geu) return;
  const int step = reference < Reference::equ ? apart : -apart;
  model.rule.reference = static_cast<Reference>(static_cast<int>(reference) + step);
}

// Converts to a 32-bit integer of the result's signedness, clamping, and cuts or extends that.
void clamp_at_32_bits(FaultModel& model) {
  model.gives = Gives::resized;
  model.rule.result = integer_format(32, model.rule.result.sign_bit != 0);
  model.rule.overflow = Overflow::saturate;
}

// An average whose sum wrapped lacks its top bit.
void lose_the_carry(FaultModel& model) {
  if (model.rule.result.kind != Kind::integer) return;
  model.gives = Gives::resized;
  model.rule.result = integer_format(model.rule.result.width - 1, false);
  model.rule.converts_result = true;
}

// Converts each operand to the result's type, by way of `route`, before any other fault applies.
void narrow_operands(FaultModel& model, const Format& route) {
  model.narrows_operands = true;
  model.route = route;
  for (int k = 0; k < 3; ++k) {
    model.given[k] = model.rule.operand[k];
    model.rule.operand[k] = model.rule.result;
  }
}

// The encoding is taken for an unsigned integer, which is then converted to the result's type.
void read_bits_as_a_number(FaultModel& model) {
  for (Format& operand : model.rule.operand) {
    if (operand.is_floating() && operand.width != 0) operand = integer_format(operand.width, false);
  }
  narrow_operands(model, model.rule.result);
}

// As a signed integer of one bit, `true` is -1.
void extend_sign_of_bool(FaultModel& model) {
  for (Format& operand : model.rule.operand) {
    if (operand.kind == Kind::boolean) operand = integer_format(1, true);
  }
}

void take_unsigned_for_signed(FaultModel& model) {
  for (Format& operand : model.rule.operand) {
    if (operand.kind == Kind::integer) operand = integer_format(operand.width, true);
  }
}

// A test for e5m2's infinity that compares with the code below it.
void misdecode(FaultModel& model) {
  if (model.misdecodes || model.rule.operand[0].width != 8) return;
  model.misdecodes = true;
  model.given[0] = std::exchange(model.rule.operand[0], binary32());
}

void ignore_the_seed(FaultModel& model) {
  if (model.rule.reference != Reference::stochastic_scale_down) return;
  model.ignores_seed = true;
  model.rule.reference = Reference::scale_down;
}

void extend_the_seed(FaultModel& model) {
  if (!takes_seed(model.rule.reference)) return;
  model.extends_seed = true;
  model.given[1] = std::exchange(model.rule.operand[1], integer_format(32, false));
}

// What lies above the last lane in its 8 or 16 bits belongs to lanes that were never written.
void pack_six_bit_lanes(FaultModel& model) {
  model.miswriting = Miswriting::six_bit_lanes;
  model.unwritten_bits[1] = 0xF0;
}

}  // namespace

FaultModel faithful_model(const Rule& rule) {
  FaultModel model{};
  model.gives = Gives::rule;
  model.rule = rule;
  model.only_lane = -1;
  model.greatest_exponent = -1;
  return model;
}

const std::map<std::string, Fault>& named_faults() {
  using M = FaultModel;
  static const std::map<std::string, Fault> by_name{
      {"truncates", [](M& m) { m.rule.rounding = Rounding::toward_zero; }},
      {"rounds_to_nearest", [](M& m) { m.rule.rounding = Rounding::ties_to_even; }},
      {"rounds_up", [](M& m) { m.rule.rounding = Rounding::upward; }},
      {"rounds_down", [](M& m) { m.rule.rounding = Rounding::downward; }},
      {"rounds_through_float", [](M& m) { compute_in(m.rule, binary32()); }},
      {"narrows_operands", [](M& m) { narrow_operands(m, m.rule.result); }},
      {"narrows_operands_through_float", [](M& m) { narrow_operands(m, binary32()); }},
      {"takes_true_for_minus_one", extend_sign_of_bool},
      {"takes_unsigned_for_signed", take_unsigned_for_signed},
      {"fuses", [](M& m) { m.rule.reference = Reference::fma; }},
      {"rounds_the_product", [](M& m) { m.rule.reference = Reference::mul_then_add; }},
      {"skips_the_clamp", [](M& m) { m.rule.clamp = Clamp::none; }},
      {"saturates", [](M& m) { m.rule.overflow = Overflow::saturate; }},
      {"does_not_saturate", [](M& m) { m.rule.overflow = Overflow::standard; }},
      {"clamps_at_32_bits", clamp_at_32_bits},
      {"loses_the_carry", lose_the_carry},
      {"overflows_before_rounding", [](M& m) { m.misreading = Misreading::excess_as_infinity; }},
      {"takes_nan_for_infinity", [](M& m) { m.misreading = Misreading::nan_as_infinity; }},
      {"takes_infinity_for_largest", [](M& m) { m.misreading = Misreading::infinity_as_largest; }},
      {"shifts_modulo_64", [](M& m) { m.misreading = Misreading::shift_modulo_64; }},
      {"reads_bits_as_a_number", read_bits_as_a_number},
      {"swaps_pairs", [](M& m) { m.shuffle = Shuffle::pairs; }},
      {"swaps_neighbours", [](M& m) { m.shuffle = Shuffle::neighbours; }},
      {"interleaves_halves", [](M& m) { m.shuffle = Shuffle::halves_interleaved; }},
      {"ignores_the_scale", [](M& m) { m.ignores_scale = takes_scale(m.rule.reference); }},
      {"ignores_the_seed", ignore_the_seed},
      {"extends_the_seed", extend_the_seed},
      {"keeps_only_the_sign", [](M& m) { m.misreading = Misreading::sign_alone; }},
      {"takes_subnormal_for_normal", [](M& m) { m.misreading = Misreading::subnormal_as_normal; }},
      {"takes_largest_for_infinity", misdecode},
      {"reads_e4m3", [](M& m) { m.rule.operand[0] = floating_format(4, 3, 7, Specials::nan); }},
      {"leaves_a_lane_unmasked",
       [](M& m) {
         misdecode(m);
         m.leaves_lane_unmasked = true;
       }},
      {"converts_special_bits", [](M& m) { m.miswriting = Miswriting::special_bits_as_number; }},
      {"normalises_subnormals", [](M& m) { m.miswriting = Miswriting::normalised_subnormal; }},
      {"fills_only_the_first_lane", [](M& m) { m.miswriting = Miswriting::first_lane_alone; }},
      {"packs_six_bit_lanes", pack_six_bit_lanes},
      {"leaves_upper_bits_unwritten", [](M& m) { m.unwritten_bits[0] = ~m.rule.result.mask(); }},
      {"swaps_ordered_and_unordered", swap_ordered},
      {"swaps_all_and_any",
       [](M& m) {
         if (m.rule.reduce == Reduce::none) return;
         m.rule.reduce = m.rule.reduce == Reduce::all ? Reduce::any : Reduce::all;
       }},
      {"takes_the_second_operand", [](M& m) { m.repeats_second_operand = true; }},
      {"repeats_the_first_lane", [](M& m) { m.repeats_first_lane = true; }},
      {"flushes_operands", [](M& m) { m.flushes_operands = true; }},
      {"flushes_the_result", [](M& m) { m.flushes_result = true; }},
  };
  return by_name;
}

const std::map<std::string, u32>& named_facts() {
  static const std::map<std::string, u32> by_name{
      {"nan_operand", facts::nan_operand},
      {"nan_second_operand", facts::nan_second_operand},
      {"nan_result", facts::nan_result},
      {"out_of_range", facts::out_of_range},
      {"infinite_operand", facts::infinite_operand},
      {"subnormal_operand", facts::subnormal_operand},
      {"negative_operand", facts::negative_operand},
      {"subnormal_result", facts::subnormal_result},
      {"zero_result", facts::zero_result},
      {"other_zero", facts::other_zero},
  };
  return by_name;
}

}  // namespace hipsweep
