// A fast program's results for consecutive encodings of one operand, at three operations each.
// Encodings that share a sign and an exponent are evenly spaced, and so are their sums and
// products.
#pragma once

#include "oracle/fast/fast_numbers.hpp"

namespace hipsweep {

// Within a binade, adding a power of two rounds a magnitude and leaves its encoding in the low
// word. Encodings rise half as fast in the next binade, so over two of them the lesser sum is
// right.
struct Line {
  bool holds;
  double first;
  double step;
  double lower;
  double upper;

  HIPSWEEP_INLINE u32 at(int k) const {
    const double x = first + k * step;
    return lesser(low_word(x + lower), low_word(x + upper));
  }
  // Every result, if the ends are equal.
  HIPSWEEP_INLINE u32 level() const { return low_word(lower); }
  HIPSWEEP_INLINE void advance(int count) { first += count * step; }
};

// One end of a line: the operands, and the program's result for them.
struct LineEnd {
  Arguments in;
  u32 result;
};

namespace detail {

// Every x is exact, or rounded to odd far below the format's last place. For that, the first is
// rounded to odd on a grid that both binades have, and the step is an even multiple of that grid.
template <int varying>
HIPSWEEP_INLINE Line sloping_line(const FastStep& step, int count, Arguments in) {
  static_assert(varying < 2);
  using enum Reference;
  const auto value = [&](int k, u32 beyond = 0) HIPSWEEP_INLINED {
    return widened(step.operand[k], static_cast<u32>(in[k]) + beyond);
  };
  const bool multiplies = step.reference == mul || step.arity == 3;
  const bool adds = step.arity == 3 || step.reference == add || step.reference == sub;
  const double sign = step.reference == sub ? -1 : 1;
  const double term = multiplies ? value(0) * value(1) : value(0);
  const double sum = adds ? sum_to_odd(term, sign * value(step.arity - 1)) : term;
  const double factor = multiplies ? value(1 - varying) : varying == 1 ? sign : 1;
  const double rise = (value(varying, 1) - value(varying)) * (has_sign(sum) ? -factor : factor);

  const u64 size = same_bits<u64>(__builtin_fabs(sum));
  const auto first = same_bits<double>((size | ((size & 3) + 3)) & ~u64{3});
  const double last = first + (count - 1) * rise;
  const u32 least = lesser(high_word(first), high_word(last)) & 0x7FF00000;
  const double binade = from_words(least, 0);
  const bool holds = last > 0 && last < 4 * binade && first < 4 * binade &&
                     (rise + 24 * binade) - 24 * binade == rise;

  const Narrowing& how = step.narrowing;
  const auto magic = [&](u32 high) HIPSWEEP_INLINED {
    const auto field = static_cast<u32>(u64{high} << 32 >> (how.dropped & 63)) - how.least_field;
    return from_words(high + (how.dropped << 20), field + (has_sign(sum) ? how.sign_bit : 0));
  };
  const u32 lower = greater(least, how.high_least);
  return {holds, first, rise, magic(lower), magic(lower + (1U << 20))};
}

}  // namespace detail

// For `count` inputs, whose Linearity must admit the ends. The results never both rise and
// fall, so equal ends have only their equals between them. A line that meets both ends has met no
// overflow and no clamp.
template <int varying>
HIPSWEEP_INLINE Line line_between(const FastStep& step, int count, LineEnd first, LineEnd last) {
  const double level = from_words(high_word(0x1p52), first.result);
  if (first.result == last.result || step.encoding != Encoding::nearest) {
    return {first.result == last.result, 0, 0, level, level};
  }
  Line line = detail::sloping_line<varying>(step, count, first.in);
  line.holds &= line.at(0) == first.result && line.at(count - 1) == last.result;
  return line;
}

}  // namespace hipsweep
