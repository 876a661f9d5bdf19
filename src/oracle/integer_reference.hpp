// References for integer operations, on 64-bit two's complement values.
// What C++ leaves undefined is not judged.
#pragma once

#include "oracle/rule.hpp"

namespace hipsweep {

namespace detail {

HIPSWEEP_INLINE Expectation wrapped(const Rule& rule, __int128_t exact) {
  const Format& format = rule.working;
  const u64 bits = static_cast<u64>(exact) & format.mask();
  const bool undefined = rule.overflow == Overflow::undefined && format.sign_bit != 0 &&
                         exact != static_cast<i64>(format.extended(bits));
  return undefined ? not_judged() : exactly(bits);
}

HIPSWEEP_INLINE Expectation quotient_or_remainder(const Rule& rule, i64 a, i64 b) {
  const Format& format = rule.working;
  const bool is_signed = format.sign_bit != 0;
  const bool overflows = is_signed && b == -1 && (a & format.mask()) == format.sign_bit;
  if (b == 0 || overflows) return not_judged();
  const bool a_negative = is_signed && a < 0;
  const bool b_negative = is_signed && b < 0;
  const u64 magnitude = (a_negative ? 0 - static_cast<u64>(a) : static_cast<u64>(a)) /
                        (b_negative ? 0 - static_cast<u64>(b) : static_cast<u64>(b));
  const u64 quotient = a_negative != b_negative ? 0 - magnitude : magnitude;
  const u64 remainder = static_cast<u64>(a) - quotient * static_cast<u64>(b);
  return exactly((rule.reference == Reference::div ? quotient : remainder) & format.mask());
}

HIPSWEEP_INLINE __int128_t integer_value(const Format& format, u64 bits) {
  return format.sign_bit != 0 ? __int128_t{static_cast<i64>(format.extended(bits))}
                              : __int128_t{bits};
}

}  // namespace detail

// Both arguments are in the working format.
HIPSWEEP_INLINE Expectation integer_reference(const Rule& rule, u64 first, u64 second) {
  using enum IntegerReference;
  if (!is_integer(rule.reference)) return not_judged();
  const auto reference = static_cast<IntegerReference>(rule.reference);
  const Format& format = rule.working;
  const __int128_t a = detail::integer_value(format, first);
  const __int128_t b = detail::integer_value(format, second);
  __int128_t exact = 0;
  switch (reference) {
    case add: exact = a + b; break;
    case sub: exact = a - b; break;
    case mul: exact = static_cast<__int128_t>(static_cast<u128>(a) * static_cast<u128>(b)); break;
    case neg: exact = -a; break;
    case abs: exact = a < 0 ? -a : a; break;
    case increment: exact = a + 1; break;
    case decrement: exact = a - 1; break;
    case halving_add: exact = (a + b) >> 1; break;
    case halving_add_up: exact = (a + b + 1) >> 1; break;
    case mul24: {
      const Format low = integer_format(24, format.sign_bit != 0);
      exact = detail::integer_value(low, first & low.mask()) *
              detail::integer_value(low, second & low.mask());
      break;
    }
    case max:
    case fmax: return exactly(a < b ? second : first);
    case min:
    case fmin: return exactly(b < a ? second : first);
    case bit_and: return exactly(first & second);
    case bit_or: return exactly(first | second);
    case bit_xor: return exactly(first ^ second);
    case bit_not: return exactly(first ^ format.mask());
    case div:
    case rem: return detail::quotient_or_remainder(rule, static_cast<i64>(a), static_cast<i64>(b));
    case shl:
    case shr:
      if (second >= static_cast<u64>(format.width)) return not_judged();
      return exactly((reference == shl ? first << second : static_cast<u64>(a >> second)) &
                     format.mask());
  }
  return detail::wrapped(rule, exact);
}

}  // namespace hipsweep
