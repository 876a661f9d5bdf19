// What to call in place of the HIP and CUDA functions that have known faults. Copy this one file.
// It needs C++17, and no flag that relaxes arithmetic. It aims at right answers, and not at speed.
#pragma once

#ifndef __CUDACC__
#include <hip/hip_runtime.h>
#endif

#include <cmath>
#include <cstdint>
#include <type_traits>

#define HIPFIX __host__ __device__ inline

struct __half;
struct __hip_bfloat16;
struct __nv_bfloat16;

namespace hipfix {

enum Rounding : std::uint8_t { rn, rz, rd, ru };
enum Overflow : std::uint8_t { nosat, sat };

namespace detail {

using u64 = unsigned long long;

// Which of infinity and NaN a format has. `fnuz` keeps its NaN in place of -0.
enum class Specials : std::uint8_t { ieee, nan, fnuz, none };

template <int kExponentBits, int kFractionBits, Specials kSpecials = Specials::ieee>
struct Format {
  static constexpr Specials specials = kSpecials;
  static constexpr int fraction_bits = kFractionBits;
  static constexpr int bias = (1 << (kExponentBits - 1)) - (kSpecials == Specials::fnuz ? 0 : 1);
  static constexpr u64 one = u64{1} << kFractionBits;
  static constexpr u64 sign = one << kExponentBits;
  static constexpr u64 nan = kSpecials == Specials::fnuz ? sign : sign - 1;
  static constexpr u64 largest = kSpecials == Specials::ieee  ? sign - one - 1
                                 : kSpecials == Specials::nan ? sign - 2
                                                              : sign - 1;
};

template <class T>
struct FormatOf;
template <>
struct FormatOf<double> : Format<11, 52> {};
template <>
struct FormatOf<float> : Format<8, 23> {};
template <>
struct FormatOf<__half> : Format<5, 10> {};
template <>
struct FormatOf<__hip_bfloat16> : Format<8, 7> {};
template <>
struct FormatOf<__nv_bfloat16> : Format<8, 7> {};
#ifdef __HIP__
template <>
struct FormatOf<_Float16> : Format<5, 10> {};
template <>
struct FormatOf<__bf16> : Format<8, 7> {};
#endif

// significand * 2^exponent, unless it is infinite or NaN.
struct Number {
  bool negative;
  u64 significand;
  int exponent;
  bool is_infinite;
  bool is_nan;
};

template <class T>
HIPFIX T from_bits(u64 bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <class T>
HIPFIX u64 to_bits(const T& value) {
  u64 bits = 0;
  memcpy(&bits, static_cast<const void*>(&value), sizeof value);
  return bits;
}

template <class F>
HIPFIX Number unpack(u64 bits) {
  const u64 magnitude = bits & (F::sign - 1);
  const int field = static_cast<int>(magnitude >> F::fraction_bits);
  const bool is_infinite = F::specials == Specials::ieee && magnitude == F::largest + 1;
  const bool is_nan =
      F::specials == Specials::fnuz ? bits == F::nan : magnitude > F::largest && !is_infinite;
  return {(bits & F::sign) != 0, (magnitude & (F::one - 1)) | (field != 0 ? F::one : 0),
          (field != 0 ? field : 1) - F::bias - F::fraction_bits, is_infinite, is_nan};
}

template <class T>
HIPFIX Number number(const T& x) {
  if constexpr (std::is_integral_v<T>) {
    const u64 bits = static_cast<u64>(x);
    const bool negative = std::is_signed_v<T> && (bits >> 63) != 0;
    return {negative, negative ? 0 - bits : bits, 0, false, false};
  } else {
    return unpack<FormatOf<T>>(to_bits(x));
  }
}

// The exponent of the leading bit.
HIPFIX int leading(const Number& x) {
  int place = 0;
  for (int step = 32; step != 0; step /= 2)
    place += (x.significand >> (place + step)) != 0 ? step : 0;
  return x.exponent + place;
}

// |x| in steps of 2^unit. With a seed, that fraction of a step is added and the sum truncated.
HIPFIX u64 steps(const Number& x, int unit, Rounding rounding, const unsigned* seed = nullptr) {
  const int shift = unit - x.exponent;
  if (shift <= 0) return x.significand << (-shift & 63);
  constexpr u64 half = u64{1} << 63;
  const u64 whole = shift < 64 ? x.significand >> shift : 0;
  const u64 tiny = shift < 128 ? x.significand >> (shift & 63) : 0;
  const u64 rest = shift <= 64 ? x.significand << (64 - shift) : tiny | u64{x.significand != 0};
  if (seed != nullptr) return whole + (((rest >> 32) + *seed) >> 32);
  if (rounding == rn) return whole + u64{rest > half || (rest == half && whole % 2 != 0)};
  return whole + u64{rest != 0 && rounding == (x.negative ? rd : ru)};
}

template <class F>
HIPFIX u64 pack(const Number& x, Rounding rounding, Overflow overflow,
                const unsigned* seed = nullptr) {
  if (x.is_nan) return F::nan;
  const u64 sign = x.negative ? F::sign : 0;
  const int biased = x.significand == 0 ? 0 : leading(x) + F::bias;
  const int field = biased < 1 ? 1 : biased;
  const u64 magnitude = (static_cast<u64>(field - 1) << F::fraction_bits) +
                        steps(x, field - F::bias - F::fraction_bits, rounding, seed);
  if (x.is_infinite || magnitude > F::largest) {
    const bool stops = !x.is_infinite && rounding != rn && rounding != (x.negative ? rd : ru);
    if (stops || overflow == sat || F::specials == Specials::none) return sign | F::largest;
    return F::specials == Specials::ieee ? sign | (F::largest + 1) : F::nan;
  }
  return F::specials == Specials::fnuz && magnitude == 0 ? 0 : sign | magnitude;
}

// As in CUDA, NaN gives 0, or just the top bit of 64.
template <class T>
HIPFIX T clamped(const Number& x, Rounding rounding) {
  if (x.is_nan) return static_cast<T>(u64{1} << 63);
  constexpr u64 most = ~u64{0} >> (64 - 8 * sizeof(T) + (std::is_signed_v<T> ? 1 : 0));
  const u64 limit = !x.negative ? most : std::is_signed_v<T> ? most + 1 : 0;
  const u64 wanted = x.is_infinite || leading(x) > 63 ? limit : steps(x, 0, rounding);
  const u64 magnitude = wanted < limit ? wanted : limit;
  return static_cast<T>(x.negative ? 0 - magnitude : magnitude);
}

template <class T>
HIPFIX T as(const Number& x, Rounding rounding) {
  if constexpr (std::is_integral_v<T>) {
    return clamped<T>(x, rounding);
  } else {
    return from_bits<T>(pack<FormatOf<T>>(x, rounding, nosat));
  }
}

// A scale of -128 stands for NaN, as in hip_ext_ocp.h.
HIPFIX Number scaled(Number x, int scale, int direction) {
  x.exponent += scale * direction;
  x.is_nan |= scale == -128;
  return x;
}

}  // namespace detail

using e4m3 = detail::Format<4, 3, detail::Specials::nan>;
using e5m2 = detail::Format<5, 2>;
using e4m3fnuz = detail::Format<4, 3, detail::Specials::fnuz>;
using e5m2fnuz = detail::Format<5, 2, detail::Specials::fnuz>;
using e2m3 = detail::Format<2, 3, detail::Specials::none>;
using e3m2 = detail::Format<3, 2, detail::Specials::none>;
using e2m1 = detail::Format<2, 1, detail::Specials::none>;

// Conversions

// Between any two of double, float, half, bf16 and the integers, with one rounding.
template <class To, class From>
HIPFIX To to(const From& x, Rounding rounding = rn) {
  return detail::as<To>(detail::number(x), rounding);
}

template <class To, class From>
HIPFIX To to_stochastic(const From& x, unsigned seed) {
  return detail::from_bits<To>(
      detail::pack<detail::FormatOf<To>>(detail::number(x), rn, nosat, &seed));
}

// The code of x / 2^scale in fp8, fp6 or fp4.
template <class F, class From>
HIPFIX std::uint8_t encode(const From& x, Overflow overflow = sat, int scale = 0) {
  return static_cast<std::uint8_t>(
      detail::pack<F>(detail::scaled(detail::number(x), scale, -1), rn, overflow));
}

template <class F, class From>
HIPFIX std::uint8_t encode_stochastic(const From& x, unsigned seed, int scale = 0) {
  return static_cast<std::uint8_t>(
      detail::pack<F>(detail::scaled(detail::number(x), scale, -1), rn, sat, &seed));
}

// The value of a code, times 2^scale. An integer is truncated.
template <class F, class To>
HIPFIX To decode(std::uint8_t code, int scale = 0) {
  return detail::as<To>(detail::scaled(detail::unpack<F>(code), scale, 1),
                        std::is_integral_v<To> ? rz : rn);
}

// Arithmetic

// Hides a value of 32 or 64 bits from the compiler, which then cannot merge the step that made it
// with the next.
template <class T>
HIPFIX T opaque(T x) {
#ifdef __AMDGCN__
  asm volatile("" : "+v"(x));
  return x;
#else
#ifdef __CUDA_ARCH__
  // nvcc sees through a volatile variable, but merges nothing with these.
  if constexpr (std::is_same_v<T, float>) x = __fadd_rn(x, -0.0F);
  if constexpr (std::is_same_v<T, double>) x = __dadd_rn(x, -0.0);
#endif
  const volatile T kept = x;
  return kept;
#endif
}

// For half and bf16. The product is exact in double, and the sum is rounded to odd there.
template <class T>
HIPFIX T fma(const T& a, const T& b, const T& c) {
  const double product = to<double>(a) * to<double>(b);
  const double addend = to<double>(c);
  const double sum = product + addend;
  const double part = sum - product;
  const double error = (product - (sum - part)) + (addend - part);
  detail::u64 bits = detail::to_bits(sum);
  if (error < 0 || error > 0) bits = (bits - detail::u64{(error < 0) != (sum < 0)}) | 1;
  return to<T>(detail::from_bits<double>(bits));
}

template <class T>
HIPFIX T divide(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T>) {
    return opaque(a) / opaque(b);
  } else if constexpr (std::is_same_v<T, double>) {
    // A subnormal quotient that is a tie is exact at a larger scale.
    if (!(::fabs(a / b) <= 0x1p-1022) || !(::fabs(b) < HUGE_VAL)) return a / b;
    const double larger = a * 0x1p200 / b;
    return ::fma(-larger, b, a * 0x1p200) == 0 ? opaque(larger) * 0x1p-200 : a / b;
  } else {
    return to<T>(to<double>(a) / to<double>(b));
  }
}

// The result has the first operand's type. A number beats NaN, and +0 beats -0.
template <class T, class Other>
HIPFIX T max(const T& a, const Other& b) {
  const double x = to<double>(a);
  const double y = to<double>(b);
  return x > y || y != y || (x == y && !detail::number(x).negative) ? a : to<T>(y);
}

template <class T, class Other>
HIPFIX T min(const T& a, const Other& b) {
  const double x = to<double>(a);
  const double y = to<double>(b);
  return x < y || y != y || (x == y && detail::number(x).negative) ? a : to<T>(y);
}

// For __half2.
template <class Pair>
__device__ float dot(const Pair& a, const Pair& b, float c) {
  return ::fmaf(__high2float(a), __high2float(b),
                opaque(::fmaf(__low2float(a), __low2float(b), c)));
}

template <class T>
HIPFIX T hadd(T a, T b) {
  return (a & b) + ((a ^ b) >> 1);
}

template <class T>
HIPFIX T rhadd(T a, T b) {
  return (a | b) - ((a ^ b) >> 1);
}

HIPFIX unsigned sad(int a, int b, unsigned c) {
  const unsigned difference = static_cast<unsigned>(a) - static_cast<unsigned>(b);
  return c + (a < b ? 0 - difference : difference);
}

HIPFIX int fns64(std::uint64_t mask, unsigned base, int offset) {
  long long left = offset < 0 ? -static_cast<long long>(offset) : offset;
  for (unsigned bit = base; bit < 64; bit += offset < 0 ? ~0U : 1U) {
    if ((mask >> bit & 1) != 0 && --left <= 0) return static_cast<int>(bit);
    if (offset == 0) break;
  }
  return -1;
}

// Comparisons of two lanes of half or bf16

#define HIPFIX_COMPARISON(name, symbol)                                                    \
  template <class Pair>                                                                    \
  HIPFIX bool both_##name(const Pair& a, const Pair& b) {                                  \
    return __low2float(a) symbol __low2float(b) && __high2float(a) symbol __high2float(b); \
  }
HIPFIX_COMPARISON(lt, <)
HIPFIX_COMPARISON(le, <=)
HIPFIX_COMPARISON(gt, >)
HIPFIX_COMPARISON(ge, >=)
HIPFIX_COMPARISON(neu, !=)
#undef HIPFIX_COMPARISON

template <class Lane, class Pair>
HIPFIX Pair pair(float low, float high) {
  return detail::from_bits<Pair>(detail::to_bits(to<Lane>(low)) | detail::to_bits(to<Lane>(high))
                                                                      << 16);
}

// These two are for bf16.
template <class Pair>
HIPFIX Pair gt2(const Pair& a, const Pair& b) {
  return pair<decltype(a.x), Pair>(__low2float(a) > __low2float(b),
                                   __high2float(a) > __high2float(b));
}

template <class Pair>
HIPFIX Pair isnan2(const Pair& a) {
  return pair<decltype(a.x), Pair>(detail::number(a.x).is_nan, detail::number(a.y).is_nan);
}

// Math

// For float, half and bf16: evaluates in double, and rounds.
#define HIPFIX_IN_DOUBLE(name)           \
  template <class T>                     \
  __device__ T name(const T& x) {        \
    return to<T>(::name(to<double>(x))); \
  }
HIPFIX_IN_DOUBLE(sin)
HIPFIX_IN_DOUBLE(cos)
HIPFIX_IN_DOUBLE(exp)
HIPFIX_IN_DOUBLE(exp2)
HIPFIX_IN_DOUBLE(exp10)
HIPFIX_IN_DOUBLE(log)
HIPFIX_IN_DOUBLE(log2)
HIPFIX_IN_DOUBLE(log10)
HIPFIX_IN_DOUBLE(sqrt)
HIPFIX_IN_DOUBLE(rsqrt)
HIPFIX_IN_DOUBLE(erfinv)
HIPFIX_IN_DOUBLE(lgamma)
HIPFIX_IN_DOUBLE(tgamma)
HIPFIX_IN_DOUBLE(j0)
HIPFIX_IN_DOUBLE(y0)
HIPFIX_IN_DOUBLE(y1)
#undef HIPFIX_IN_DOUBLE

namespace detail {

// |x| = quadrant * pi/2 + angle, but for whole turns.
struct Reduced {
  unsigned quadrant;
  double angle;
};

// Multiplies by those 192 bits of 2/pi that bear on the last turn. It needs |x| >= 1.
__device__ inline Reduced reduce(double x) {
  constexpr u64 two_over_pi[] = {0,
                                 0xA2F9836E4E441529,
                                 0xFC2757D1F534DDC0,
                                 0xDB6295993C439041,
                                 0xFE5163ABDEBBC561,
                                 0xB7246E3A424DD2E0,
                                 0x06492EEA09D1921C,
                                 0xFE1DEB1CB129A73E,
                                 0xE88235F52EBB4484,
                                 0xE99C7026B45F7E41,
                                 0x3991D639835339F4,
                                 0x9C845F8BBDF9283B,
                                 0x1FF897FFDE05980F,
                                 0xEF2F118B5A0A6D1F,
                                 0x6D367ECF27CB09B7,
                                 0x4F463F669E5FEA2D,
                                 0x7527BAC7EBE5F17B,
                                 0x3D0739F78A5292EA,
                                 0x6BFB5FB11F8D5D08,
                                 0x56033046FC7B6BAB};
  const Number parts = number(x);
  const int first = parts.exponent + 62;
  const auto product = [&](int word) {
    const u64* const at = two_over_pi + first / 64 + word;
    const u64 bits = at[0] << (first % 64) | at[1] >> 1 >> (63 - first % 64);
    return static_cast<__uint128_t>(bits) * parts.significand;
  };
  const __uint128_t turns = (product(0) << 64) + product(1) + (product(2) >> 64);
  const auto whole = static_cast<double>(static_cast<long long>(turns >> 62));
  const auto fraction = static_cast<double>(static_cast<u64>(turns << 2));
  return {static_cast<unsigned>(((turns >> 125) + 1) >> 1),
          (whole + fraction * 0x1p-64) * 0x1.921FB54442D18p-64};
}

// CUDA's own reduction is sound.
__device__ inline bool needs_reducing([[maybe_unused]] double x) {
#ifdef __HIP__
  return ::fabs(x) >= 0x1p30 && ::fabs(x) < HUGE_VAL;
#else
  return false;
#endif
}

__device__ inline double sine(Reduced x, unsigned quadrants) {
  quadrants += x.quadrant;
  return (quadrants % 2 != 0 ? ::cos(x.angle) : ::sin(x.angle)) * (quadrants % 4 < 2 ? 1 : -1);
}

}  // namespace detail

__device__ inline double sin(double x) {
  return detail::needs_reducing(x) ? detail::sine(detail::reduce(x), x < 0 ? 2 : 0) : ::sin(x);
}

__device__ inline double cos(double x) {
  return detail::needs_reducing(x) ? detail::sine(detail::reduce(x), 1) : ::cos(x);
}

__device__ inline double tan(double x) {
  if (!detail::needs_reducing(x)) return ::tan(x);
  const auto [quadrant, angle] = detail::reduce(x);
  return (quadrant % 2 != 0 ? -1 / ::tan(angle) : ::tan(angle)) * (x < 0 ? -1 : 1);
}

__device__ inline double tgamma(double x) {
  return x > 171 ? (x - 1) * ::tgamma(x - 1) : ::tgamma(x);
}

__device__ inline double cyl_bessel_i1(double x) {
  return ::copysign(::cyl_bessel_i1(::fabs(x)), x);
}

__device__ inline double erfcx(double x) {
  if (!(x > 26 && x < 64)) return ::erfcx(x);
  double series = 1;
  for (int k = 10; k > 0; --k) series = 1 - (2 * k - 1) / (2 * x * x) * series;
  return series * 0x1.20DD750429B6Dp-1 / x;
}

// The upward recurrence is stable up to the order |x|. Beyond it, each ratio of two orders comes
// from the downward one.
template <class T>
__device__ T jn(int n, T x) {
  const int order = n < 0 ? -n : n;
  const double size = ::fabs(static_cast<double>(x));
  const int stable = size < order ? static_cast<int>(size) : order;
  double value = size == HUGE_VAL ? 0 : ::jn(stable, size);
  double ratio = 0;
  for (int k = order + order / 2 + 32; k > stable && stable < order; --k) {
    ratio = size / (2 * k - size * ratio);
    if (k <= order) value *= ratio;
  }
  const bool is_mirrored = detail::number(x).negative && size < HUGE_VAL;
  return static_cast<T>(order % 2 != 0 && (n < 0) != is_mirrored ? -value : value);
}

template <class T>
__device__ T yn(int n, T x) {
  const double at = x;
  double before = ::y0(at);
  double value = n == 0 ? before : ::y1(at);
  for (int k = 1; k < (n < 0 ? -n : n) && value > -HUGE_VAL; ++k) {
    const double next = 2 * k / at * value - before;
    before = value;
    value = next;
  }
  return static_cast<T>(n < 0 && n % 2 != 0 ? -value : value);
}

template <class T>
__device__ T norm(int count, const T* coordinates) {
  double length = 0;
  // NaN comes first, so that only an infinite coordinate beats it, and no overflow.
  for (int k = 0; k < count; ++k) length += coordinates[k] != coordinates[k] ? NAN : 0;
  for (int k = 0; k < count; ++k) length = ::hypot(length, static_cast<double>(coordinates[k]));
  return static_cast<T>(length);
}

template <class T>
__device__ T scalbln(T x, long n) {
  constexpr long far = 1 << 16;
  return ::scalbn(x, static_cast<int>(n < -far ? -far : n > far ? far : n));
}

template <class Complex>
HIPFIX auto cabs(const Complex& z) {
  return static_cast<decltype(z.x)>(::hypot(static_cast<double>(z.x), static_cast<double>(z.y)));
}

HIPFIX float2 cdiv(const float2& a, const float2& b) {
  const double real = b.x;
  const double imaginary = b.y;
  const double square = real * real + imaginary * imaginary;
  return make_float2(static_cast<float>((a.x * real + a.y * imaginary) / square),
                     static_cast<float>((a.y * real - a.x * imaginary) / square));
}

// Warps

// How many of the mask's lanes have each bit set decides that bit of the result.
template <class T, class Decide>
__device__ T reduce_bits(unsigned long long mask, T value, Decide decide) {
  detail::u64 result = 0;
  for (unsigned bit = 0; bit < 8 * sizeof(T); ++bit) {
#ifdef __HIP__
    const detail::u64 lanes = __ballot(static_cast<int>(value >> bit & 1)) & mask;
#else
    const detail::u64 lanes = __ballot_sync(mask, value >> bit & 1);
#endif
    result |= detail::u64{decide(lanes)} << bit;
  }
  return static_cast<T>(result);
}

template <class T>
__device__ T reduce_and(unsigned long long mask, T value) {
  return reduce_bits(mask, value, [mask](detail::u64 lanes) { return lanes == mask; });
}

template <class T>
__device__ T reduce_or(unsigned long long mask, T value) {
  return reduce_bits(mask, value, [](detail::u64 lanes) { return lanes != 0; });
}

template <class T>
__device__ T reduce_xor(unsigned long long mask, T value) {
  return reduce_bits(mask, value, [](detail::u64 lanes) { return __popcll(lanes) % 2 != 0; });
}

// For __match_any and __match_all, which then compare encodings.
template <class T>
HIPFIX unsigned long long bits(const T& x) {
  return detail::to_bits(x);
}

}  // namespace hipfix

#undef HIPFIX
