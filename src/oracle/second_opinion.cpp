#include "oracle/second_opinion.hpp"

#include <gmpxx.h>

#include <array>

#include "oracle/real.hpp"

namespace hipsweep {
namespace {

using Opinion = std::optional<u64>;
using R = Reference;

mpz_class integer(const Format& format, u64 bits) {
  const mpz_class value(bits);
  return (bits & format.sign_bit) != 0 ? mpz_class(value - (mpz_class(1) << format.width)) : value;
}

u64 wrap(const Format& format, const mpz_class& value) {
  return mpz_class(value & format.mask()).get_ui();
}

bool fits(const Format& format, const mpz_class& value) {
  return integer(format, wrap(format, value)) == value;
}

u64 lane_bits(const Format& format, u64 packed, int lane) {
  return (packed >> (8 * format.bytes() * lane)) & format.mask();
}

Opinion narrow(const Rule& rule, const Real& value, Rounding mode) {
  const bool is_open = rule.overflow == Overflow::either;
  if (is_open && value.is_nan() && rule.result.specials == Specials::finite) return std::nullopt;
  return encode_floating(rule.result, value, mode, is_open || rule.overflow == Overflow::saturate);
}

// Truncates the number whose magnitude is greater by the seed's fraction of a step.
Opinion round_at_random(const Rule& rule, const Real& value, u64 seed) {
  const Format& format = rule.result;
  if (mpfr_regular_p(value.get()) == 0) return narrow(rule, value, rule.rounding);
  const u64 inner = encode_floating(format, value, Rounding::toward_zero, false);
  if ((inner & ~format.sign_bit) == format.largest) return inner;
  Real sum;
  mpfr_sub(sum.get(), Real(format, inner + 1).get(), Real(format, inner).get(), MPFR_RNDN);
  mpfr_mul_ui(sum.get(), sum.get(), seed, MPFR_RNDN);
  mpfr_div_2ui(sum.get(), sum.get(), rule.operand[1].width, MPFR_RNDN);
  mpfr_add(sum.get(), sum.get(), value.get(), MPFR_RNDZ);
  return encode_floating(format, sum, Rounding::toward_zero, false);
}

Opinion scaled_opinion(const Rule& rule, Arguments in) {
  const int last = rule.arity - 1;
  const long scale =
      takes_scale(rule.reference)
          ? integer(rule.operand[last], std::array{in.a, in.b, in.c}.at(last)).get_si()
          : 0;
  if (rule.reference == R::scale_field) {
    return static_cast<u64>(scale == -128 ? 255 : scale + 127) << rule.result.fraction_bits;
  }
  Real value(rule.operand[0], in.a);
  mpfr_mul_2si(value.get(), value.get(), rule.reference == R::scale_up ? scale : -scale, MPFR_RNDN);
  if (scale == -128) mpfr_set_nan(value.get());
  if (takes_seed(rule.reference)) return round_at_random(rule, value, in.b);
  return narrow(rule, value, rule.rounding);
}

Opinion convert(const Format& from, const Format& to, u64 bits, Rounding mode, bool saturate) {
  const Real value(from, bits);
  if (to.is_floating()) return encode_floating(to, value, mode, saturate);
  if (to.kind == Kind::boolean) return value.is_zero() ? 0 : 1;
  if (!from.is_floating() && !saturate) return wrap(to, integer(from, bits));
  const Opinion exact = encode_integer(to, value, mode);
  if (exact || !saturate) return exact;
  if (value.is_nan()) return to.width == 64 ? u64{1} << 63 : 0;
  return value.is_negative() ? to.sign_bit : to.largest;
}

Opinion convert_implicitly(const Format& from, const Format& to, u64 bits) {
  return convert(from, to, bits, to.is_floating() ? Rounding::ties_to_even : Rounding::toward_zero,
                 false);
}

u64 predicate(const Rule& rule, const Real& a, const Real& b) {
  const bool unordered = mpfr_unordered_p(a.get(), b.get()) != 0;
  const bool on_nan = rule.reference >= R::equ && rule.reference <= R::geu && unordered;
  const bool holds = [&]() -> bool {
    switch (rule.reference) {
      case R::eq:
      case R::equ:
        return mpfr_equal_p(a.get(), b.get());
      case R::ne:
      case R::neu:
        return mpfr_lessgreater_p(a.get(), b.get());
      case R::lt:
      case R::ltu:
        return mpfr_less_p(a.get(), b.get());
      case R::le:
      case R::leu:
        return mpfr_lessequal_p(a.get(), b.get());
      case R::gt:
      case R::gtu:
        return mpfr_greater_p(a.get(), b.get());
      case R::ge:
      case R::geu:
        return mpfr_greaterequal_p(a.get(), b.get());
      case R::isnan:
        return a.is_nan();
      case R::iszero:
        return a.is_zero();
      default:
        return a.is_infinite();
    }
  }();
  if (!holds && !on_nan) return 0;
  return rule.reference == R::isinf_signed && a.is_negative() ? rule.result.mask() : rule.truth;
}

Opinion integer_operation(const Rule& rule, const mpz_class& a, const mpz_class& b) {
  const Format& format = rule.working;
  const bool divides = rule.reference == R::div || rule.reference == R::rem;
  if (divides && (b == 0 || !fits(format, a / b))) return std::nullopt;
  const bool shifts = rule.reference == R::shl || rule.reference == R::shr;
  if (shifts && (b < 0 || b >= format.width)) return std::nullopt;
  const mpz_class exact = [&]() -> mpz_class {
    switch (rule.reference) {
      case R::add:
        return a + b;
      case R::sub:
        return a - b;
      case R::mul:
        return a * b;
      case R::div:
        return a / b;
      case R::rem:
        return a % b;
      case R::neg:
        return -a;
      case R::abs:
        return abs(a);
      case R::increment:
        return a + 1;
      case R::decrement:
        return a - 1;
      case R::bit_and:
        return a & b;
      case R::bit_or:
        return a | b;
      case R::bit_xor:
        return a ^ b;
      case R::bit_not:
        return ~a;
      case R::shl:
        return a << b.get_ui();
      case R::shr:
        return a >> b.get_ui();
      case R::halving_add:
        return (a + b) >> 1;
      case R::halving_add_up:
        return (a + b + 1) >> 1;
      case R::max:
      case R::fmax:
        return a > b ? a : b;
      default:
        return a < b ? a : b;
    }
  }();
  const bool may_not_wrap = rule.overflow == Overflow::undefined && format.sign_bit != 0 && !shifts;
  return may_not_wrap && !fits(format, exact) ? Opinion() : wrap(format, exact);
}

// `operation` takes the result and a rounding mode, and returns MPFR's ternary value.
template <class Operation>
u64 rounded(const Rule& rule, Operation operation) {
  Real result;
  result.round_to_odd(operation(result.get(), MPFR_RNDZ));
  if (result.is_zero() && rule.rounding == Rounding::downward) operation(result.get(), MPFR_RNDD);
  return encode_floating(rule.working, result, rule.rounding, rule.overflow == Overflow::saturate);
}

u64 floating_operation(const Rule& rule, const Real& x, const Real& y, const Real& z) {
  mpfr_srcptr a = x.get();
  mpfr_srcptr b = y.get();
  mpfr_srcptr c = z.get();
  if ((rule.reference == R::max_nan || rule.reference == R::min_nan) && mpfr_unordered_p(a, b)) {
    return rule.working.canonical_nan();
  }
  if (rule.reference == R::mul_then_add) {
    const Real product(rule.working,
                       rounded(rule, [&](auto r, auto mode) { return mpfr_mul(r, a, b, mode); }));
    return rounded(rule, [&](auto r, auto mode) { return mpfr_add(r, product.get(), c, mode); });
  }
  return rounded(rule, [&](mpfr_ptr r, mpfr_rnd_t mode) {
    switch (rule.reference) {
      case R::add:
        return mpfr_add(r, a, b, mode);
      case R::sub:
        return mpfr_sub(r, a, b, mode);
      case R::mul:
        return mpfr_mul(r, a, b, mode);
      case R::div:
        return mpfr_div(r, a, b, mode);
      case R::fma:
      case R::mul_add:
        return mpfr_fma(r, a, b, c, mode);
      case R::sqrt:
        return mpfr_sqrt(r, a, mode);
      case R::rcp:
        return mpfr_ui_div(r, 1, a, mode);
      case R::neg:
        return mpfr_neg(r, a, mode);
      case R::abs:
        return mpfr_abs(r, a, mode);
      case R::increment:
        return mpfr_add_ui(r, a, 1, mode);
      case R::decrement:
        return mpfr_sub_ui(r, a, 1, mode);
      case R::max:
      case R::max_nan:
      case R::fmax:
        return mpfr_max(r, a, b, mode);
      default:
        return mpfr_min(r, a, b, mode);
    }
  });
}

u64 complex_part(const Rule& rule, Arguments in, int lane) {
  const Format& format = rule.result;
  const auto part = [&](u64 packed, int which) {
    return Real(format, lane_bits(format, packed, which));
  };
  Rule fused = rule;
  fused.reference = R::fma;
  const Real inner(format,
                   floating_operation(fused, part(in.a, 0), part(in.b, lane), part(in.c, lane)));
  Real imaginary = part(in.a, 1);
  if (lane == 0) mpfr_neg(imaginary.get(), imaginary.get(), MPFR_RNDN);
  return floating_operation(fused, imaginary, part(in.b, 1 - lane), inner);
}

u64 integer_dot_product(const Rule& rule, Arguments in) {
  mpz_class sum = integer(rule.operand[2], in.c);
  for (int lane = 0; lane < rule.packed_lanes; ++lane) {
    const int other = rule.reference == R::dot_high ? lane + rule.packed_lanes : lane;
    sum += integer(rule.operand[0], lane_bits(rule.operand[0], in.a, lane)) *
           integer(rule.operand[1], lane_bits(rule.operand[1], in.b, other));
  }
  if (rule.overflow != Overflow::saturate || fits(rule.result, sum)) return wrap(rule.result, sum);
  return sum < 0 ? rule.result.sign_bit : rule.result.largest;
}

Opinion floating_dot_product(const Rule& rule, Arguments in) {
  const Format& narrow = rule.operand[0];
  std::array<Real, 3> term{Real(), Real(), Real(rule.operand[2], in.c)};
  for (int lane = 0; lane < 2; ++lane) {
    const u64 a = lane_bits(narrow, in.a, lane);
    const u64 b = lane_bits(narrow, in.b, lane);
    if (narrow.is_subnormal(a) || narrow.is_subnormal(b)) return std::nullopt;
    mpfr_mul(term.at(lane).get(), Real(narrow, a).get(), Real(narrow, b).get(), MPFR_RNDN);
  }
  u64 bits = 0;
  for (unsigned subset = 1; subset < 8; ++subset) {
    Real sum(rule.result, 0);
    for (unsigned k = 0; k < 3; ++k) {
      const bool included = ((subset >> k) & 1) != 0;
      if (included && mpfr_add(sum.get(), sum.get(), term.at(k).get(), MPFR_RNDN) != 0) return {};
    }
    bits = encode_floating(rule.result, sum, rule.rounding, false);
    const bool exact = mpfr_equal_p(Real(rule.result, bits).get(), sum.get()) != 0;
    if (!exact || sum.is_infinite() || rule.result.is_subnormal(bits)) return std::nullopt;
  }
  return bits;
}

Opinion lane_opinion(const Rule& rule, Arguments in) {
  std::array<u64, 3> bits{in.a, in.b, in.c};
  std::array<Format, 3> format{rule.operand[0], rule.operand[1], rule.operand[2]};
  for (int k = 0; k < rule.arity && rule.converts_operands; ++k) {
    const Opinion converted = convert_implicitly(format.at(k), rule.working, bits.at(k));
    if (!converted) return std::nullopt;
    bits.at(k) = *converted;
    format.at(k) = rule.working;
  }
  if (rule.reference == R::convert) {
    if (rule.result.is_floating()) return narrow(rule, Real(format[0], bits[0]), rule.rounding);
    return convert(format[0], rule.result, bits[0], rule.rounding,
                   rule.overflow == Overflow::saturate);
  }
  const Real a(format[0], bits[0]);
  const Real b(format[1], bits[1]);
  if (is_predicate(rule.reference)) return predicate(rule, a, b);
  const Opinion result =
      rule.working.is_floating()
          ? floating_operation(rule, a, b, Real(format[2], bits[2]))
          : integer_operation(rule, integer(rule.working, bits[0]), integer(rule.working, bits[1]));
  if (!result || !rule.converts_result) return result;
  return convert_implicitly(rule.working, rule.result, *result);
}

u64 clamp(const Rule& rule, u64 bits) {
  Real value(rule.result, bits);
  if (value.is_nan()) return rule.clamp == Clamp::unit ? 0 : bits;
  if (value.is_negative()) return 0;
  if (rule.clamp == Clamp::unit && mpfr_cmp_ui(value.get(), 1) > 0) {
    mpfr_set_ui(value.get(), 1, MPFR_RNDN);
  }
  return encode_floating(rule.result, value, rule.rounding, false);
}

}  // namespace

std::optional<u64> second_opinion(const Rule& rule, Arguments in, int lane) {
  if (rule.reference == R::bits) return in.a;
  if (rule.reference == R::table) return rule.table[in.a];
  if (takes_scale(rule.reference) || takes_seed(rule.reference)) return scaled_opinion(rule, in);
  const Opinion result = !takes_whole_operands(rule.reference) ? lane_opinion(rule, in)
                         : rule.reference == R::cmadd          ? complex_part(rule, in, lane)
                         : rule.result.is_floating()           ? floating_dot_product(rule, in)
                                                               : integer_dot_product(rule, in);
  return result && rule.clamp != Clamp::none ? clamp(rule, *result) : result;
}

}  // namespace hipsweep
