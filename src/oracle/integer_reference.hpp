// References for integer operations, on 64-bit two's complement values.
// What C++ leaves undefined is not judged.
#pragma once

#include <type_traits>

#include "oracle/rule.hpp"

namespace hipsweep {

namespace detail {

template <class Exact>
HIPSWEEP_INLINE Expectation wrapped(const Format& format, Overflow overflow, Exact exact) {
  const u64 bits = static_cast<u64>(exact) & format.mask();
  const bool undefined = overflow == Overflow::undefined && format.sign_bit != 0 &&
                         exact != static_cast<i64>(format.extended(bits));
  return undefined ? not_judged() : exactly(bits);
}

template <class Word>
HIPSWEEP_INLINE Expectation quotient_or_remainder(const Format& format, bool divides, i64 a,
                                                  i64 b) {
  const bool is_signed = format.sign_bit != 0;
  const bool overflows = is_signed && b == -1 && (a & format.mask()) == format.sign_bit;
  if (b == 0 || overflows) return not_judged();
  const bool a_negative = is_signed && a < 0;
  const bool b_negative = is_signed && b < 0;
  const u64 magnitude = (a_negative ? 0 - static_cast<Word>(a) : static_cast<Word>(a)) /
                        (b_negative ? 0 - static_cast<Word>(b) : static_cast<Word>(b));
  const u64 quotient = a_negative != b_negative ? 0 - magnitude : magnitude;
  const u64 remainder = static_cast<u64>(a) - quotient * static_cast<u64>(b);
  return exactly((divides ? quotient : remainder) & format.mask());
}

template <class Exact = __int128_t>
HIPSWEEP_INLINE Exact integer_value(const Format& format, u64 bits) {
  const bool is_wide = sizeof(Exact) > sizeof bits && format.sign_bit == 0;
  return is_wide ? static_cast<Exact>(bits) : Exact{static_cast<i64>(format.extended(bits))};
}

}  // namespace detail

// Both arguments are in the format, which a Word holds.
template <class Word>
HIPSWEEP_INLINE Expectation integer_result(IntegerReference reference, const Format& format,
                                           Overflow overflow, u64 first, u64 second) {
  using enum IntegerReference;
  using Exact = std::conditional_t<sizeof(Word) == 8, __int128_t, i64>;
  using Product = std::conditional_t<sizeof(Word) == 8, u128, u64>;
  const auto a = detail::integer_value<Exact>(format, first);
  const auto b = detail::integer_value<Exact>(format, second);
  Exact exact = 0;
  switch (reference) {
    case add: exact = a + b; break;
    case sub: exact = a - b; break;
    case mul: exact = static_cast<Exact>(static_cast<Product>(a) * static_cast<Product>(b)); break;
    case neg: exact = -a; break;
    case abs: exact = a < 0 ? -a : a; break;
    case increment: exact = a + 1; break;
    case decrement: exact = a - 1; break;
    case halving_add: exact = (a + b) >> 1; break;
    case halving_add_up: exact = (a + b + 1) >> 1; break;
    case mul24: {
      const Format low = integer_format(24, format.sign_bit != 0);
      exact = detail::integer_value<Exact>(low, first & low.mask()) *
              detail::integer_value<Exact>(low, second & low.mask());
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
    case rem:
      return detail::quotient_or_remainder<Word>(format, reference == div, static_cast<i64>(a),
                                                 static_cast<i64>(b));
    case shl:
    case shr:
      if (second >= static_cast<u64>(format.width)) return not_judged();
      return exactly((reference == shl ? first << second : static_cast<u64>(a >> second)) &
                     format.mask());
  }
  return detail::wrapped(format, overflow, exact);
}

HIPSWEEP_INLINE Expectation integer_reference(const Rule& rule, u64 first, u64 second) {
  if (!is_integer(rule.reference)) return not_judged();
  return integer_result<u64>(static_cast<IntegerReference>(rule.reference), rule.working,
                             rule.overflow, first, second);
}

}  // namespace hipsweep
