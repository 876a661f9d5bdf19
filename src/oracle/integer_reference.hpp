// References for integer operations, on 64-bit two's complement values.
// What C++ leaves undefined is not judged.
#pragma once

#include <type_traits>

#include "oracle/rule.hpp"

namespace hipsweep {

namespace detail {

template <class Word>
HIPSWEEP_INLINE u64 quotient_or_remainder(const Format& format, bool divides, i64 a, i64 b,
                                          bool& undefined) {
  const bool is_signed = format.sign_bit != 0;
  undefined = b == 0 || (is_signed && b == -1 && (a & format.mask()) == format.sign_bit);
  const bool a_negative = is_signed && a < 0;
  const bool b_negative = is_signed && b < 0;
  const Word dividend = a_negative ? 0 - static_cast<Word>(a) : static_cast<Word>(a);
  const Word divisor =
      greater<Word>(b_negative ? 0 - static_cast<Word>(b) : static_cast<Word>(b), 1);
  const u64 magnitude = dividend / divisor;
  const u64 quotient = a_negative != b_negative ? 0 - magnitude : magnitude;
  const u64 remainder = static_cast<u64>(a) - quotient * static_cast<u64>(b);
  return (divides ? quotient : remainder) & format.mask();
}

template <class Exact = __int128_t>
HIPSWEEP_INLINE Exact integer_value(const Format& format, u64 bits) {
  const bool is_wide = sizeof(Exact) > sizeof bits && format.sign_bit == 0;
  return is_wide ? static_cast<Exact>(bits) : Exact{static_cast<i64>(format.extended(bits))};
}

}  // namespace detail

// Both arguments are in the format, which a Word holds.
template <class Word>
HIPSWEEP_INLINE u64 integer_result(IntegerReference reference, const Format& format,
                                   Overflow overflow, u64 first, u64 second, bool& undefined) {
  using enum IntegerReference;
  using Exact = std::conditional_t<sizeof(Word) == 8, __int128_t, i64>;
  using Product = std::conditional_t<sizeof(Word) == 8, u128, u64>;
  const auto a = detail::integer_value<Exact>(format, first);
  const auto b = detail::integer_value<Exact>(format, second);
  Exact exact = 0;
  undefined = false;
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
    case fmax: return a < b ? second : first;
    case min:
    case fmin: return b < a ? second : first;
    case bit_and: return first & second;
    case bit_or: return first | second;
    case bit_xor: return first ^ second;
    case bit_not: return first ^ format.mask();
    case div:
    case rem:
      return detail::quotient_or_remainder<Word>(format, reference == div, static_cast<i64>(a),
                                                 static_cast<i64>(b), undefined);
    case shl:
    case shr:
      undefined = second >= static_cast<u64>(format.width);
      return (reference == shl ? first << second % 64 : static_cast<u64>(a >> second % 64)) &
             format.mask();
  }
  const u64 bits = static_cast<u64>(exact) & format.mask();
  undefined = overflow == Overflow::undefined && format.sign_bit != 0 &&
              exact != static_cast<i64>(format.extended(bits));
  return bits;
}

HIPSWEEP_INLINE Expectation integer_reference(const Rule& rule, u64 first, u64 second) {
  if (!is_integer(rule.reference)) return not_judged();
  bool undefined = false;
  const u64 bits = integer_result<u64>(static_cast<IntegerReference>(rule.reference), rule.working,
                                       rule.overflow, first, second, undefined);
  return undefined ? not_judged() : exactly(bits);
}

}  // namespace hipsweep
