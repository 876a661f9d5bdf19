// What a cell promises, as plain data that a kernel can read: the operation, the formats, and how
// the result is rounded and limited.
#pragma once

#include "numeric/round.hpp"

namespace hipsweep {

enum class Reference : u8 {
  // clang-format off
  bits, table, convert,
  add, sub, mul, div, fma, sqrt, rcp, neg, abs, increment, decrement,
  max, min, max_nan, min_nan, fmax, fmin, mul_then_add, mul_add,
  rem, bit_and, bit_or, bit_xor, bit_not, shl, shr, halving_add, halving_add_up,
  cmadd, dot, dot_low, dot_high,
  scale_field, scale_up, scale_down, stochastic_scale_down, stochastic,
  eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu, isnan, isinf, isinf_signed, iszero,
  // clang-format on
};

HIPSWEEP_INLINE constexpr bool is_predicate(Reference reference) {
  return reference >= Reference::eq;
}

// These read every lane of an operand at once, so a whole operand is one argument.
HIPSWEEP_INLINE constexpr bool takes_whole_operands(Reference reference) {
  return reference >= Reference::cmadd && reference <= Reference::dot_high;
}

// A conversion whose last operand is a scale, or whose second is a seed, or both.
HIPSWEEP_INLINE constexpr bool takes_scale(Reference reference) {
  return reference >= Reference::scale_field && reference <= Reference::stochastic_scale_down;
}
HIPSWEEP_INLINE constexpr bool takes_seed(Reference reference) {
  return reference == Reference::stochastic_scale_down || reference == Reference::stochastic;
}

enum class Overflow : u8 {
  standard,   // by the format; integers wrap; a float beyond an integer's range is undefined
  saturate,   // the largest number of that sign
  undefined,  // signed integer overflow is not judged
  either,     // saturated or not; a NaN is not judged if the result's format has none
};

enum class Clamp : u8 { none, unit, relu };
enum class Reduce : u8 { none, all, any };

// Who makes the promise, which decides between `fail` and `diverges`.
enum class Contract : u8 {
  standard,    // the function's name, IEEE 754, C++ or the platform's own documents
  cuda_edges,  // those for ordinary values, and CUDA's documents for the rest
  cuda,        // CUDA's documents alone
};

struct Rule {
  Reference reference;
  Rounding rounding;
  Overflow overflow;
  Clamp clamp;
  Reduce reduce;
  Contract contract;
  bool converts_operands;  // to `working`, before the operation
  bool converts_result;    // from `working`, after it
  int arity;
  int packed_lanes;  // of the first operand, where operands are taken whole
  Format operand[3];
  Format working;
  Format result;
  u64 truth;  // how the result says "true"
  u64 max_ulp;
  const u16* table;  // the result for each operand, where the reference is a table

  bool operator==(const Rule&) const = default;
};

// Operates in another format: the operands are converted to it, and the result from it.
inline void compute_in(Rule& rule, const Format& format) {
  rule.working = format;
  rule.converts_operands = false;
  for (int k = 0; k < rule.arity; ++k) rule.converts_operands |= !(rule.operand[k] == format);
  rule.converts_result = !(rule.result == format);
}

struct Arguments {
  u64 a, b, c;
};

// What is notable about an input or its result. Verdicts and fault models are decided on these.
namespace facts {
inline constexpr u32 undefined = 1U << 0;  // the contract promises nothing
inline constexpr u32 nan_operand = 1U << 1;
inline constexpr u32 nan_result = 1U << 2;  // before any clamp or conversion
inline constexpr u32 out_of_range = 1U << 3;
inline constexpr u32 infinite_operand = 1U << 4;
inline constexpr u32 subnormal_operand = 1U << 5;
inline constexpr u32 negative_operand = 1U << 6;
inline constexpr u32 subnormal_result = 1U << 7;
inline constexpr u32 zero_result = 1U << 8;
inline constexpr u32 other_zero = 1U << 9;  // got and want are the two zeros
inline constexpr u32 nan_second_operand = 1U << 10;
}  // namespace facts

struct Expectation {
  u64 want;
  u64 alternative;  // also right; the same as `want` where the contract allows one result
  u32 facts;        // only those that the operands and the result do not show by themselves
};

HIPSWEEP_INLINE constexpr Expectation exactly(u64 want, u32 noted = 0) {
  return {want, want, noted};
}

HIPSWEEP_INLINE constexpr Expectation not_judged() { return exactly(0, facts::undefined); }

}  // namespace hipsweep
