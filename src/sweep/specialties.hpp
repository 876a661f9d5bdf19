// Kinds of cell that get a copy of the judge's loop with most of their rule as constants.
// It is the same reference, with its branches and shifts folded by the compiler.
#pragma once

#include "sweep/judge.hpp"

namespace hipsweep {

enum class Operands : u8 { half, bfloat16, single, integer };

struct Specialty {
  Operands operands;
  Path path;
  Reference reference = Reference::bits;  // fixed too, on the path `floating`
};

inline constexpr int specialty_count = 17;

HIPSWEEP_INLINE constexpr Specialty specialty(int number) {
  constexpr Specialty all[specialty_count] = {
      {Operands::half, Path::floating, Reference::add},
      {Operands::half, Path::floating, Reference::sub},
      {Operands::half, Path::floating, Reference::mul},
      {Operands::half, Path::floating, Reference::div},
      {Operands::half, Path::extremum},
      {Operands::half, Path::predicate},
      {Operands::bfloat16, Path::floating, Reference::add},
      {Operands::bfloat16, Path::floating, Reference::sub},
      {Operands::bfloat16, Path::floating, Reference::mul},
      {Operands::bfloat16, Path::floating, Reference::div},
      {Operands::bfloat16, Path::extremum},
      {Operands::bfloat16, Path::predicate},
      {Operands::single, Path::conversion},
      {Operands::integer, Path::conversion},
      {Operands::integer, Path::integer},
      {Operands::integer, Path::predicate},
      {Operands::single, Path::floating, Reference::sqrt},
  };
  return all[number];
}

// Overwrites what the specialty fixes. A judge of that specialty comes back unchanged.
HIPSWEEP_INLINE Judge specialised(Judge judge, Specialty specialty) {
  Rule& rule = judge.rule;
  Calls& calls = judge.calls;
  rule.converts_operands = rule.converts_result = calls.routed = false;
  if (specialty.path == Path::floating) rule.reference = specialty.reference;
  if (specialty.path != Path::predicate) rule.reduce = Reduce::none;
  if (specialty.path != Path::floating) rule.clamp = Clamp::none;

  Format format = specialty.operands == Operands::half       ? floating_format(5, 10, 15)
                  : specialty.operands == Operands::bfloat16 ? floating_format(8, 7, 127)
                  : specialty.operands == Operands::single   ? binary32()
                                                             : rule.operand[0];
  if (specialty.operands == Operands::integer) {
    format.kind = Kind::integer;
    rule.arity = calls.operands = lesser(rule.arity, specialty.path == Path::conversion ? 1 : 2);
  } else {
    rule.arity = calls.operands = format.width == 16 ? 2 : 1;
    calls.operand[0].bytes = format.bytes();
    if (format.width == 16) {
      calls.operand[1].bytes = format.bytes();
      rule.rounding = Rounding::ties_to_even;
      rule.overflow = Overflow::standard;
    }
  }
  rule.operand[0] = rule.operand[1] = format;
  if (specialty.path != Path::predicate && specialty.path != Path::conversion) {
    rule.working = rule.result = format;
    calls.result.bytes = calls.operand[0].bytes;
  }
  return judge;
}

// The number of a judge's specialty, or `specialty_count` if it has none.
inline int specialty_of(const Judge& judge) {
  int number = 0;
  for (; number < specialty_count; ++number) {
    const Judge fixed = specialised(judge, specialty(number));
    if (path_of(judge.rule) == specialty(number).path && fixed.rule == judge.rule &&
        fixed.calls == judge.calls) {
      break;
    }
  }
  return number;
}

}  // namespace hipsweep
