// Dot products of two pairs of halves or bfloat16, whose roundings the manuals leave open.
// The nearest hardware does what captures and reports show, and the others take another reading.
#include "isa/alu.hpp"

namespace hipsweep::isa {
namespace {

struct Product {
  double value;
  int exponent;  // the sum of its factors' exponents, where a subnormal has the least normal one
};

Product product_of(const Format& format, u32 a, u32 b, bool flushes) {
  const auto factor = [&](u32 x) {
    if (flushes) x = u32(format.flushed(x));
    return double(format == binary16 ? widen_half(x) : widen_bfloat(x));
  };
  const auto exponent = [&](u32 x) {
    return std::max(int((x & 0x7FFF) >> format.fraction_bits), 1) - 1 + format.min_exponent;
  };
  return {factor(a) * factor(b), exponent(a) + exponent(b)};
}

// Rounded to odd, so that a later rounding to float is as if it were the only one.
double odd_sum(double a, double b) {
  const auto [rounded, lost] = sum_of(a, b);
  const bool stays = lost == 0 || !std::isfinite(rounded) || bits_of(rounded) % 2 != 0;
  return stays ? rounded : std::nextafter(rounded, std::copysign(INFINITY, lost));
}

double odd_sum(double a, double b, double c) {
  const Sum first = sum_of(a, b), second = sum_of(first.rounded, c);
  if (!std::isfinite(second.rounded)) return second.rounded;
  const double rest = odd_sum(first.lost, second.lost);
  return rest == 0 ? second.rounded : odd_sum(second.rounded, rest);
}

// gfx11 cuts both products to 24 bits below the greater's exponent. One whose sign is not the
// addend's is subtracted as a ones' complement, and so comes out a unit too large.
float aligned_sum(Product low, Product high, float addend) {
  const double plain = low.value + high.value + addend;
  if (!std::isfinite(plain) || (low.value == 0 && high.value == 0)) return float(plain);
  const int exponent = low.value == 0    ? high.exponent
                       : high.value == 0 ? low.exponent
                                         : std::max(low.exponent, high.exponent);
  const double unit = std::ldexp(1.0, exponent - 24);
  const auto units = [&](double x) {
    const double whole = std::floor(std::fabs(x) / unit);
    return std::signbit(x) == std::signbit(addend) ? whole : -whole - 1;
  };
  const double sum =
      odd_sum((units(low.value) + units(high.value)) * std::copysign(unit, addend), addend);
  return std::fabs(sum) < std::numeric_limits<float>::min() ? 0 : float(sum);
}

// CDNA's manuals say that subnormals are flushed, and gfx950 is reported to keep them. The manuals
// give a sum of rounded terms; gfx12's captures show one rounding.
float dot_of_pairs(const Format& format, const Context& context, std::array<u32, 4> factors,
                   float addend) {
  const Gpu gpu = context.gpu;
  const bool is_nearest = context.hardware == Hardware::nearest;
  const bool flushes = (gpu.is_cdna() && (gpu.number != 0x950 || !is_nearest)) ||
                       (gpu.is_gfx11() && format == bfloat16);
  const Product low = product_of(format, factors[0], factors[1], flushes);
  const Product high = product_of(format, factors[2], factors[3], flushes);
  if (gpu.is_gfx11()) return aligned_sum(low, high, flushed(addend));
  if (flushes) addend = flushed(addend);
  const bool rounds_once = is_nearest == gpu.is_gfx12();
  const auto sum = float(rounds_once ? odd_sum(low.value, high.value, addend)
                                     : odd_sum(float(odd_sum(addend, low.value)), high.value));
  return flushes ? flushed(sum) : sum;
}

template <class Factor, const Format& format>
void add_dot(Table& t, const std::string& names) {
  define(t, names,
         uncertain(model<F32(Factor, Factor, Factor, Factor, Bits32)>(
             [](const Context& context, u32 a, u32 b, u32 c, u32 d, u32 addend) {
               return dot_of_pairs(format, context, {a, b, c, d}, std::bit_cast<float>(addend));
             })));
}

}  // namespace

void add_dot_products(Table& t) {
  add_dot<Bits16, binary16>(t, "v_dot2{,c,acc}_f32_f16");
  add_dot<Bfloat, bfloat16>(t, "v_dot2{,c,acc}_f32_bf16");
}

}  // namespace hipsweep::isa
