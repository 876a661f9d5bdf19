// The error of a math function's result from the exact value, and whether its bound allows that.
// MPFR on the host and the filter on the device both end here, so one rule decides.
#pragma once

#include "oracle/fault_model.hpp"
#include "oracle/impact.hpp"
#include "oracle/relaxation.hpp"

namespace hipsweep {

inline constexpr int max_coordinates = 6;
inline constexpr double unbounded = __builtin_huge_val();

// The operands of one call. A complex one gives two coordinates.
struct Point {
  u64 at[max_coordinates];
};

struct Interval {
  double least;
  double most;

  // The whole line admits NaN too.
  HIPSWEEP_INLINE bool admits(double x) const {
    return (x >= least && x <= most) || (least == -unbounded && most == unbounded);
  }
};

// A result passes if it is within any of these. All zeros allow the correctly rounded one alone.
struct Allowance {
  double ulp;
  double absolute;
  double relative;
};

// A bound over part of a function's domain.
struct Piece {
  Interval within;  // of the magnitude, unless it begins below zero
  int coordinate;
  bool per_order;  // `within` is in multiples of the first operand
  Allowance allowed;
  double ulp_per_unit;  // more, for each unit of the first operand's magnitude
};

// All that is needed to judge a result, besides the exact value.
struct Ruler {
  static constexpr int max_pieces = 3;

  Reference reference;
  int coordinates;
  Format operand[max_coordinates];
  Format result;
  bool has_domain;
  Interval domain[max_coordinates];
  int pieces;  // the first that holds the input applies, or else the last
  Piece piece[max_pieces];
  bool holds_zeros;  // and C's other exact values, as a library's function must
  u32 relaxed;
};

struct Measure {
  Expectation expected;  // the exact value, correctly rounded
  bool is_held;          // nothing else is right, whatever the bound
  double ulp;
  double absolute;
  double relative;
};

struct Outcome {
  bool judged;
  bool wrong;
  bool finite;   // both the result and the right one; only such errors are reported
  double share;  // of the bound that the error takes
};

HIPSWEEP_INLINE double magnitude(double x) { return __builtin_fabs(x); }

// For an exponent from -1022 to 1023.
HIPSWEEP_INLINE double two_to(int exponent) {
  return same_bits<double>(static_cast<u64>(exponent + 1023) << 52);
}

HIPSWEEP_INLINE int exponent_of(double x) {
  return static_cast<int>((same_bits<u64>(x) >> 52) & 0x7FF) - 1023;
}

HIPSWEEP_INLINE double number(const Format& format, u64 bits) {
  return to_double(decode(format, bits));
}

HIPSWEEP_INLINE bool is_finite(const Format& format, u64 bits) {
  return !format.is_nan(bits) && !format.is_infinite(bits);
}

// A value this many bits beyond the format's precision below a power of two has that power's ULP,
// so that no verdict turns on whether tanh(30) is taken for 1 or for a hair less.
inline constexpr int guard_bits = 9;

// The exponent of a ULP, for a value whose own is `exponent`.
HIPSWEEP_INLINE int ulp_exponent(const Format& format, int exponent) {
  if (!format.is_floating()) return 0;
  return lesser(greater(exponent, format.min_exponent), format.max_exponent()) -
         format.fraction_bits;
}

// Measures `got` against a value that is known as a double.
HIPSWEEP_OUTLINE Measure measure_against(const Format& format, u64 got, double value) {
  const Value exact = decode(binary64(), same_bits<u64>(value));
  const Rounded want = round_to(format, exact, Rounding::ties_to_even);
  if (!format.is_floating() && want.out_of_range) return {not_judged(), false, 0, 0, 0};
  Measure measure{exactly(want.bits), exact.is_nan() || exact.is_infinite(), 0, 0, 0};
  if (measure.is_held || format.is_nan(got)) return measure;
  double result = number(format, got);
  if (format.is_infinite(got)) {
    const double beyond = 2 * two_to(format.max_exponent());
    result = result < 0 ? -beyond : beyond;
  }
  const double raised = value * (1 + two_to(-format.precision() - guard_bits));
  const int unit = ulp_exponent(format, exponent_of(raised));
  measure.absolute = magnitude(result - value);
  measure.ulp = measure.absolute * two_to(-unit / 2) * two_to(unit / 2 - unit);
  measure.relative = measure.absolute == 0 ? 0 : measure.absolute / magnitude(value);
  return measure;
}

// `coordinate(k)` gives an operand's value.
template <class Coordinate>
HIPSWEEP_INLINE Allowance allowance(const Ruler& ruler, Coordinate coordinate) {
  const double first = magnitude(coordinate(0));
  int which = 0;
  for (; which < ruler.pieces - 1; ++which) {
    const Piece& piece = ruler.piece[which];
    double x = coordinate(piece.coordinate);
    if (piece.within.least >= 0) x = magnitude(x);
    if (piece.per_order) x /= first;
    if (piece.within.admits(x)) break;
  }
  const Piece& piece = ruler.piece[which];
  Allowance allowed = piece.allowed;
  if (piece.ulp_per_unit != 0) allowed.ulp += lesser(piece.ulp_per_unit * first, 0x1p20);
  return allowed;
}

HIPSWEEP_INLINE bool is_in_domain(const Ruler& ruler, const Point& point) {
  for (int k = 0; ruler.has_domain && k < ruler.coordinates; ++k) {
    if (!ruler.domain[k].admits(number(ruler.operand[k], point.at[k]))) return false;
  }
  return true;
}

// Whether the flags leave this input open.
HIPSWEEP_INLINE bool is_left_open(const Ruler& ruler, const Point& point, u64 want) {
  if (ruler.relaxed == 0) return false;
  for (int k = 0; k < ruler.coordinates; ++k) {
    const Format& format = ruler.operand[k];
    if (is_assumed_away(ruler.relaxed, format, point.at[k]) ||
        may_flush(ruler.relaxed, format, point.at[k]) ||
        ((ruler.relaxed & relaxed::either_zero) != 0 && format.is_floating() &&
         format.is_zero(point.at[k]))) {
      return true;
    }
  }
  return is_assumed_away(ruler.relaxed, ruler.result, want);
}

// Whether a result within the bound could be subnormal, and so be flushed.
HIPSWEEP_INLINE bool may_vanish(const Ruler& ruler, const Allowance& allowed, u64 want) {
  const Format& format = ruler.result;
  if (!may_flush(ruler.relaxed, format, 1) || !is_finite(format, want) || format.is_zero(want)) {
    return false;
  }
  const double least = magnitude(number(format, want)) * (1 - allowed.relative);
  return least <= number(format, 1) * (two_to(format.fraction_bits) + allowed.ulp);
}

HIPSWEEP_OUTLINE Outcome assess(const Ruler& ruler, const Point& point, u64 got,
                                const Measure& measure) {
  const Format& format = ruler.result;
  const u64 want = measure.expected.want;
  if ((measure.expected.facts & facts::undefined) != 0 || !is_in_domain(ruler, point) ||
      is_left_open(ruler, point, want)) {
    return {false, false, false, 0};
  }
  const Allowance allowed =
      allowance(ruler, [&](int k) { return number(ruler.operand[k], point.at[k]); });
  if (format.is_zero(got) && may_vanish(ruler, allowed, want)) return {false, false, false, 0};
  Outcome outcome{true, false, is_finite(format, got) && is_finite(format, want), unbounded};
  if (allowed.ulp != 0) outcome.share = measure.ulp / allowed.ulp;
  if (allowed.absolute != 0)
    outcome.share = lesser(outcome.share, measure.absolute / allowed.absolute);
  if (allowed.relative != 0)
    outcome.share = lesser(outcome.share, measure.relative / allowed.relative);
  const u64 result = format.canonical(got);
  if (result == want || result == measure.expected.alternative || allowed.ulp == unbounded) {
    outcome.share = outcome.share < 1 ? outcome.share : 0;
  } else if (format.is_zero(got) && format.is_zero(want)) {
    outcome.wrong = ruler.holds_zeros && (ruler.relaxed & relaxed::either_zero) == 0;
  } else {
    outcome.wrong = measure.is_held || format.is_nan(got) || !(outcome.share <= 1);
  }
  return outcome;
}

HIPSWEEP_OUTLINE Impact impact_of(const Ruler& ruler, const Point& point, u64 got,
                                  const Measure& measure) {
  Ordinariness operands{};
  for (int k = 0; k < ruler.coordinates; ++k) operands.add(ruler.operand[k], point.at[k]);
  return operands.impact(ruler.result, got, measure.expected);
}

// The first of the models that covers a wrong result, or -1.
HIPSWEEP_OUTLINE int covering_model(const FaultModel* models, int count, const Ruler& ruler,
                                    const Point& point, u64 got, const Measure& measure) {
  const Format& format = ruler.result;
  u32 found = result_facts(format, got, measure.expected);
  for (int k = 0; k < ruler.coordinates; ++k) found |= operand_facts(ruler.operand[k], point.at[k]);
  if (ruler.coordinates > 1) {
    found |=
        pair_facts(decode(ruler.operand[0], point.at[0]), decode(ruler.operand[1], point.at[1]));
  }
  const bool is_rounding = !measure.is_held && !format.is_nan(got) && !(found & facts::other_zero);
  for (int which = 0; which < count; ++which) {
    const FaultModel& model = models[which];
    if (is_within(model, found, ruler.operand[0], point.at[0]) &&
        (model.gives != Gives::value || format.canonical(got) == format.canonical(model.value)) &&
        (model.max_abs == 0 || (is_rounding && measure.absolute <= model.max_abs)) &&
        (model.max_ulp == 0 ||
         (is_rounding && measure.ulp <= static_cast<double>(model.max_ulp)))) {
      return which;
    }
  }
  return -1;
}

}  // namespace hipsweep
