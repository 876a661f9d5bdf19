// Generated from matrix/ by `python3 -m generator update`. Do not edit.
// The names that the specification and the known findings share with the oracles.
#pragma once

#include "numeric/bits.hpp"

namespace hipsweep {

template <class Enum>
struct Names;

enum class Reference : u16 {
  steps,
  select,
  max_nan,
  min_nan,
  max,
  min,
  fmax,
  fmin,
  sqrt,
  rcp,
  fma,
  mul_then_add,
  mul_add,
  add,
  sub,
  mul,
  div,
  neg,
  abs,
  increment,
  decrement,
  rem,
  bit_and,
  bit_or,
  bit_xor,
  shl,
  shr,
  halving_add,
  halving_add_up,
  mul24,
  bit_not,
  sin,
  cos,
  tanh,
  exp,
  exp2,
  exp10,
  log,
  log2,
  log10,
  rsqrt,
  ceil,
  floor,
  trunc,
  rint,
  eq,
  ne,
  lt,
  le,
  gt,
  ge,
  equ,
  neu,
  ltu,
  leu,
  gtu,
  geu,
  isnan,
  isinf,
  isinf_signed,
  iszero,
  scale_field,
  scale_up,
  scale_down,
  stochastic_scale_down,
  stochastic,
  convert,
  bits,
  cmadd,
  dot,
  dot_low,
  dot_high,
};
template <>
struct Names<Reference> {
  static constexpr const char* all[] = {
      "steps",
      "select",
      "max_nan",
      "min_nan",
      "max",
      "min",
      "fmax",
      "fmin",
      "sqrt",
      "rcp",
      "fma",
      "mul_then_add",
      "mul_add",
      "add",
      "sub",
      "mul",
      "div",
      "neg",
      "abs",
      "increment",
      "decrement",
      "rem",
      "and",
      "or",
      "xor",
      "shl",
      "shr",
      "halving_add",
      "halving_add_up",
      "mul24",
      "not",
      "sin",
      "cos",
      "tanh",
      "exp",
      "exp2",
      "exp10",
      "log",
      "log2",
      "log10",
      "rsqrt",
      "ceil",
      "floor",
      "trunc",
      "rint",
      "eq",
      "ne",
      "lt",
      "le",
      "gt",
      "ge",
      "equ",
      "neu",
      "ltu",
      "leu",
      "gtu",
      "geu",
      "isnan",
      "isinf",
      "isinf_signed",
      "iszero",
      "scale_field",
      "scale_up",
      "scale_down",
      "stochastic_scale_down",
      "stochastic",
      "convert",
      "bits",
      "cmadd",
      "dot",
      "dot_low",
      "dot_high",
  };
};

enum class AtomicOperation : u16 {
  add,
  sub,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  compare_exchange,
  load,
  store,
};
template <>
struct Names<AtomicOperation> {
  static constexpr const char* all[] = {
      "add",
      "sub",
      "min",
      "max",
      "and",
      "or",
      "xor",
      "increment",
      "decrement",
      "exchange",
      "compare_exchange",
      "load",
      "store",
  };
};

enum class Fault : u16 {
  truncates,
  rounds_to_nearest,
  rounds_up,
  rounds_down,
  rounds_through_float,
  narrows_operands,
  narrows_operands_through_float,
  takes_true_for_minus_one,
  takes_unsigned_for_signed,
  fuses,
  rounds_the_product,
  skips_the_clamp,
  saturates,
  does_not_saturate,
  clamps_at_32_bits,
  loses_the_carry,
  overflows_before_rounding,
  takes_nan_for_infinity,
  takes_infinity_for_largest,
  shifts_modulo_64,
  reads_bits_as_a_number,
  swaps_pairs,
  swaps_neighbours,
  interleaves_halves,
  ignores_the_scale,
  ignores_the_seed,
  extends_the_seed,
  keeps_only_the_sign,
  takes_subnormal_for_normal,
  takes_largest_for_infinity,
  reads_e4m3,
  leaves_a_lane_unmasked,
  converts_special_bits,
  normalises_subnormals,
  fills_only_the_first_lane,
  packs_six_bit_lanes,
  leaves_upper_bits_unwritten,
  swaps_ordered_and_unordered,
  swaps_all_and_any,
  takes_the_second_operand,
  repeats_the_first_lane,
  flushes_operands,
  flushes_the_result,
  takes_the_first_operand,
  keeps_infinity,
  gives_a_truth_value,
  writes_a_number_as_bits,
  rounds_in_software,
  mends_rounding_up,
  skips_a_rounding,
  adds_zero_to_the_product,
  keeps_the_operands_width,
  multiplies_by_a_float_reciprocal,
  corrects_the_quotient_once,
  estimates_the_quotient_in_float,
  aligns_the_products,
  reads_stale_registers,
  wraps_only_at_the_end,
};
template <>
struct Names<Fault> {
  static constexpr const char* all[] = {
      "truncates",
      "rounds_to_nearest",
      "rounds_up",
      "rounds_down",
      "rounds_through_float",
      "narrows_operands",
      "narrows_operands_through_float",
      "takes_true_for_minus_one",
      "takes_unsigned_for_signed",
      "fuses",
      "rounds_the_product",
      "skips_the_clamp",
      "saturates",
      "does_not_saturate",
      "clamps_at_32_bits",
      "loses_the_carry",
      "overflows_before_rounding",
      "takes_nan_for_infinity",
      "takes_infinity_for_largest",
      "shifts_modulo_64",
      "reads_bits_as_a_number",
      "swaps_pairs",
      "swaps_neighbours",
      "interleaves_halves",
      "ignores_the_scale",
      "ignores_the_seed",
      "extends_the_seed",
      "keeps_only_the_sign",
      "takes_subnormal_for_normal",
      "takes_largest_for_infinity",
      "reads_e4m3",
      "leaves_a_lane_unmasked",
      "converts_special_bits",
      "normalises_subnormals",
      "fills_only_the_first_lane",
      "packs_six_bit_lanes",
      "leaves_upper_bits_unwritten",
      "swaps_ordered_and_unordered",
      "swaps_all_and_any",
      "takes_the_second_operand",
      "repeats_the_first_lane",
      "flushes_operands",
      "flushes_the_result",
      "takes_the_first_operand",
      "keeps_infinity",
      "gives_a_truth_value",
      "writes_a_number_as_bits",
      "rounds_in_software",
      "mends_rounding_up",
      "skips_a_rounding",
      "adds_zero_to_the_product",
      "keeps_the_operands_width",
      "multiplies_by_a_float_reciprocal",
      "corrects_the_quotient_once",
      "estimates_the_quotient_in_float",
      "aligns_the_products",
      "reads_stale_registers",
      "wraps_only_at_the_end",
  };
};

enum class Condition : u16 {
  nan_operand,
  nan_second_operand,
  nan_result,
  out_of_range,
  infinite_operand,
  subnormal_operand,
  negative_operand,
  subnormal_result,
  zero_result,
  other_zero,
  nearer_zero,
};
template <>
struct Names<Condition> {
  static constexpr const char* all[] = {
      "nan_operand",
      "nan_second_operand",
      "nan_result",
      "out_of_range",
      "infinite_operand",
      "subnormal_operand",
      "negative_operand",
      "subnormal_result",
      "zero_result",
      "other_zero",
      "nearer_zero",
  };
};

enum class AtomicFault : u16 {
  returns_new,
  subtracts_from_zero,
  adds_zero_to_neighbour,
  flushes_the_sum,
  other,
};
template <>
struct Names<AtomicFault> {
  static constexpr const char* all[] = {
      "returns_new",
      "subtracts_from_zero",
      "adds_zero_to_neighbour",
      "flushes_the_sum",
      "other",
  };
};

// The references of each kind. A switch over one of these does not compile if it lacks a case.

enum class TransferReference : u16 {
  convert = static_cast<u16>(Reference::convert),
  bits = static_cast<u16>(Reference::bits),
};
HIPSWEEP_INLINE constexpr bool is_transfer(Reference reference) {
  return reference == Reference::convert ||
         reference == Reference::bits;
}

enum class FloatingReference : u16 {
  sqrt = static_cast<u16>(Reference::sqrt),
  rcp = static_cast<u16>(Reference::rcp),
  fma = static_cast<u16>(Reference::fma),
  mul_then_add = static_cast<u16>(Reference::mul_then_add),
  mul_add = static_cast<u16>(Reference::mul_add),
  add = static_cast<u16>(Reference::add),
  sub = static_cast<u16>(Reference::sub),
  mul = static_cast<u16>(Reference::mul),
  div = static_cast<u16>(Reference::div),
  neg = static_cast<u16>(Reference::neg),
  abs = static_cast<u16>(Reference::abs),
  increment = static_cast<u16>(Reference::increment),
  decrement = static_cast<u16>(Reference::decrement),
};
HIPSWEEP_INLINE constexpr bool is_floating(Reference reference) {
  return reference == Reference::sqrt ||
         reference == Reference::rcp ||
         reference == Reference::fma ||
         reference == Reference::mul_then_add ||
         reference == Reference::mul_add ||
         reference == Reference::add ||
         reference == Reference::sub ||
         reference == Reference::mul ||
         reference == Reference::div ||
         reference == Reference::neg ||
         reference == Reference::abs ||
         reference == Reference::increment ||
         reference == Reference::decrement;
}

enum class IntegerReference : u16 {
  max = static_cast<u16>(Reference::max),
  min = static_cast<u16>(Reference::min),
  fmax = static_cast<u16>(Reference::fmax),
  fmin = static_cast<u16>(Reference::fmin),
  add = static_cast<u16>(Reference::add),
  sub = static_cast<u16>(Reference::sub),
  mul = static_cast<u16>(Reference::mul),
  div = static_cast<u16>(Reference::div),
  neg = static_cast<u16>(Reference::neg),
  abs = static_cast<u16>(Reference::abs),
  increment = static_cast<u16>(Reference::increment),
  decrement = static_cast<u16>(Reference::decrement),
  rem = static_cast<u16>(Reference::rem),
  bit_and = static_cast<u16>(Reference::bit_and),
  bit_or = static_cast<u16>(Reference::bit_or),
  bit_xor = static_cast<u16>(Reference::bit_xor),
  shl = static_cast<u16>(Reference::shl),
  shr = static_cast<u16>(Reference::shr),
  halving_add = static_cast<u16>(Reference::halving_add),
  halving_add_up = static_cast<u16>(Reference::halving_add_up),
  mul24 = static_cast<u16>(Reference::mul24),
  bit_not = static_cast<u16>(Reference::bit_not),
};
HIPSWEEP_INLINE constexpr bool is_integer(Reference reference) {
  return reference == Reference::max ||
         reference == Reference::min ||
         reference == Reference::fmax ||
         reference == Reference::fmin ||
         reference == Reference::add ||
         reference == Reference::sub ||
         reference == Reference::mul ||
         reference == Reference::div ||
         reference == Reference::neg ||
         reference == Reference::abs ||
         reference == Reference::increment ||
         reference == Reference::decrement ||
         reference == Reference::rem ||
         reference == Reference::bit_and ||
         reference == Reference::bit_or ||
         reference == Reference::bit_xor ||
         reference == Reference::shl ||
         reference == Reference::shr ||
         reference == Reference::halving_add ||
         reference == Reference::halving_add_up ||
         reference == Reference::mul24 ||
         reference == Reference::bit_not;
}

enum class ExtremumReference : u16 {
  max_nan = static_cast<u16>(Reference::max_nan),
  min_nan = static_cast<u16>(Reference::min_nan),
  max = static_cast<u16>(Reference::max),
  min = static_cast<u16>(Reference::min),
  fmax = static_cast<u16>(Reference::fmax),
  fmin = static_cast<u16>(Reference::fmin),
};
HIPSWEEP_INLINE constexpr bool is_extremum(Reference reference) {
  return reference == Reference::max_nan ||
         reference == Reference::min_nan ||
         reference == Reference::max ||
         reference == Reference::min ||
         reference == Reference::fmax ||
         reference == Reference::fmin;
}

enum class PredicateReference : u16 {
  eq = static_cast<u16>(Reference::eq),
  ne = static_cast<u16>(Reference::ne),
  lt = static_cast<u16>(Reference::lt),
  le = static_cast<u16>(Reference::le),
  gt = static_cast<u16>(Reference::gt),
  ge = static_cast<u16>(Reference::ge),
  equ = static_cast<u16>(Reference::equ),
  neu = static_cast<u16>(Reference::neu),
  ltu = static_cast<u16>(Reference::ltu),
  leu = static_cast<u16>(Reference::leu),
  gtu = static_cast<u16>(Reference::gtu),
  geu = static_cast<u16>(Reference::geu),
  isnan = static_cast<u16>(Reference::isnan),
  isinf = static_cast<u16>(Reference::isinf),
  isinf_signed = static_cast<u16>(Reference::isinf_signed),
  iszero = static_cast<u16>(Reference::iszero),
};
HIPSWEEP_INLINE constexpr bool is_predicate(Reference reference) {
  return reference == Reference::eq ||
         reference == Reference::ne ||
         reference == Reference::lt ||
         reference == Reference::le ||
         reference == Reference::gt ||
         reference == Reference::ge ||
         reference == Reference::equ ||
         reference == Reference::neu ||
         reference == Reference::ltu ||
         reference == Reference::leu ||
         reference == Reference::gtu ||
         reference == Reference::geu ||
         reference == Reference::isnan ||
         reference == Reference::isinf ||
         reference == Reference::isinf_signed ||
         reference == Reference::iszero;
}

enum class WholeReference : u16 {
  cmadd = static_cast<u16>(Reference::cmadd),
  dot = static_cast<u16>(Reference::dot),
  dot_low = static_cast<u16>(Reference::dot_low),
  dot_high = static_cast<u16>(Reference::dot_high),
};
HIPSWEEP_INLINE constexpr bool is_whole(Reference reference) {
  return reference == Reference::cmadd ||
         reference == Reference::dot ||
         reference == Reference::dot_low ||
         reference == Reference::dot_high;
}

enum class ScalingReference : u16 {
  scale_field = static_cast<u16>(Reference::scale_field),
  scale_up = static_cast<u16>(Reference::scale_up),
  scale_down = static_cast<u16>(Reference::scale_down),
  stochastic_scale_down = static_cast<u16>(Reference::stochastic_scale_down),
  stochastic = static_cast<u16>(Reference::stochastic),
};
HIPSWEEP_INLINE constexpr bool is_scaling(Reference reference) {
  return reference == Reference::scale_field ||
         reference == Reference::scale_up ||
         reference == Reference::scale_down ||
         reference == Reference::stochastic_scale_down ||
         reference == Reference::stochastic;
}

enum class MathReference : u16 {
  sin = static_cast<u16>(Reference::sin),
  cos = static_cast<u16>(Reference::cos),
  tanh = static_cast<u16>(Reference::tanh),
  exp = static_cast<u16>(Reference::exp),
  exp2 = static_cast<u16>(Reference::exp2),
  exp10 = static_cast<u16>(Reference::exp10),
  log = static_cast<u16>(Reference::log),
  log2 = static_cast<u16>(Reference::log2),
  log10 = static_cast<u16>(Reference::log10),
  rsqrt = static_cast<u16>(Reference::rsqrt),
  ceil = static_cast<u16>(Reference::ceil),
  floor = static_cast<u16>(Reference::floor),
  trunc = static_cast<u16>(Reference::trunc),
  rint = static_cast<u16>(Reference::rint),
};
HIPSWEEP_INLINE constexpr bool is_math(Reference reference) {
  return reference == Reference::sin ||
         reference == Reference::cos ||
         reference == Reference::tanh ||
         reference == Reference::exp ||
         reference == Reference::exp2 ||
         reference == Reference::exp10 ||
         reference == Reference::log ||
         reference == Reference::log2 ||
         reference == Reference::log10 ||
         reference == Reference::rsqrt ||
         reference == Reference::ceil ||
         reference == Reference::floor ||
         reference == Reference::trunc ||
         reference == Reference::rint;
}

enum class ComposingReference : u16 {
  steps = static_cast<u16>(Reference::steps),
  select = static_cast<u16>(Reference::select),
};
HIPSWEEP_INLINE constexpr bool is_composing(Reference reference) {
  return reference == Reference::steps ||
         reference == Reference::select;
}

HIPSWEEP_INLINE constexpr bool takes_seed(Reference reference) {
  return reference == Reference::stochastic_scale_down ||
         reference == Reference::stochastic;
}

HIPSWEEP_INLINE constexpr bool takes_scale(Reference reference) {
  return reference == Reference::scale_field ||
         reference == Reference::scale_up ||
         reference == Reference::scale_down ||
         reference == Reference::stochastic_scale_down;
}

}  // namespace hipsweep
