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
template <class T, std::enable_if_t<sizeof(T) <= 4 && !std::is_integral_v<T>, int> = 0>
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

// Other operands give a double, as in ISO C++, so that no integer is first rounded to 16 bits.
template <class A, class B, class C>
HIPFIX double fma(const A& a, const B& b, const C& c) {
  return ::fma(to<double>(a), to<double>(b), to<double>(c));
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

namespace detail {

// The type of a sum in C++, where half and bf16 rank between the integers and float.
template <class A, class B>
HIPFIX auto common() {
  if constexpr (std::is_integral_v<A> != std::is_integral_v<B>) {
    return std::conditional_t<std::is_integral_v<A>, B, A>{};
  } else if constexpr (std::is_integral_v<A> || std::is_same_v<A, B>) {
    return std::common_type_t<A, B>{};
  } else {
    return std::conditional_t<sizeof(A) == 8 || sizeof(B) == 8, double, float>{};
  }
}

// Keeps every bit of a NaN whose type stays.
template <class To, class From>
HIPFIX To converted(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return to<To>(x);
  }
}

template <bool kIsMax, class A, class B>
HIPFIX auto extremum(const A& a, const B& b) {
  using T = decltype(common<A, B>());
  if constexpr (std::is_integral_v<T>) {
    return (static_cast<T>(a) > static_cast<T>(b)) == kIsMax ? static_cast<T>(a)
                                                             : static_cast<T>(b);
  } else {
    const T first = converted<T>(a);
    const T second = converted<T>(b);
    const double x = converted<double>(first);
    const double y = converted<double>(second);
    const bool wins = x == y ? number(x).negative != kIsMax : kIsMax ? x > y : x < y;
    return wins || y != y ? first : second;
  }
}

}  // namespace detail

// Of any two numbers, in their common type. A number beats NaN, and +0 is above -0.
template <class A, class B>
HIPFIX auto max(const A& a, const B& b) {
  return detail::extremum<true>(a, b);
}

template <class A, class B>
HIPFIX auto min(const A& a, const B& b) {
  return detail::extremum<false>(a, b);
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

// The last turn of |x| >= 1, in steps of 2^-128, from those 192 bits of 2/pi that bear on it.
__device__ inline __uint128_t last_turn(double x) {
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
  return (product(0) << 64) + product(1) + (product(2) >> 64);
}

// |x| = quadrant * pi/2 + angle, but for whole turns.
struct Reduced {
  unsigned quadrant;
  double angle;
};

__device__ inline Reduced reduce(double x) {
  const __uint128_t turns = last_turn(x);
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

template <class T>
__device__ T scalbln(T x, long n) {
  constexpr long far = 1 << 16;
  return ::scalbn(x, static_cast<int>(n < -far ? -far : n > far ? far : n));
}

// Math that cancels, in twice the precision of a double

namespace detail {

// high + low, where high is the rounded sum. An operation errs by about 2^-104 of its operands.
struct Wide {
  double high;
  double low;

  __device__ Wide(double high = 0, double low = 0) : high(high), low(low) {}
};

__device__ inline Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

__device__ inline Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

__device__ inline Wide operator-(Wide a) { return {-a.high, -a.low}; }
__device__ inline Wide operator-(Wide a, Wide b) { return a + -b; }

__device__ inline Wide operator*(Wide a, Wide b) {
  const double product = opaque(a.high * b.high);
  return exact_sum(product, ::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

__device__ inline Wide operator/(Wide a, Wide b) {
  const double quotient = a.high / b.high;
  const double rest = ::fma(-quotient, b.high, a.high) + (a.low - quotient * b.low);
  return exact_sum(quotient, rest / b.high);
}

__device__ inline Wide pi() { return {0x1.921FB54442D18p1, 0x1.1A62633145C07p-53}; }

// log |x|, by the series of atanh.
__device__ inline Wide logarithm(Wide x) {
  const Wide log_of_two{0x1.62E42FEFA39EFp-1, 0x1.ABC9E3B39803Fp-56};
  const int exponent = ::ilogb(x.high * 1.4);
  const Wide near_one = x * ::scalbn(::copysign(1.0, x.high), -exponent);
  const Wide ratio = (near_one - 1) / (near_one + 1);
  Wide series;
  for (int k = 43; k > 0; k -= 2) series = Wide(2) / k + ratio * ratio * series;
  return ratio * series + log_of_two * exponent;
}

struct WideComplex {
  Wide real;
  Wide imaginary;
};

// Sums a series whose term k is the one before, times i, times ratio(k).
template <class Ratio>
__device__ WideComplex turning_series(WideComplex first, int terms, Ratio ratio) {
  WideComplex sum = first;
  for (int k = terms; k > 0; --k) {
    const Wide factor = ratio(k);
    sum = {first.real - factor * sum.imaginary, first.imaginary + factor * sum.real};
  }
  return sum;
}

// J + iY of the orders 0 and 1.
struct FirstOrders {
  WideComplex zero;
  WideComplex one;
};

// Hankel's expansion, whose terms fall below 2^-106 from x = 40 on.
__device__ inline FirstOrders bessel_far(double x) {
  const __uint128_t phase = last_turn(x) - (__uint128_t{1} << 125);
  const auto top = static_cast<double>(static_cast<long long>(phase >> 64) >> 11);
  const auto next = static_cast<double>(static_cast<u64>(phase >> 11) >> 11);
  const Wide angle = exact_sum(top * 0x1p-52, next * 0x1p-105) * pi();
  const Wide amplitude = ::sqrt(2 / pi().high) / ::sqrt(x);
  const WideComplex wave = turning_series({amplitude, 0}, 44, [&](int k) { return angle / k; });
  const auto expansion = [x](int order, WideComplex first) {
    return turning_series(first, 60, [=](int k) {
      return Wide(4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k) / x;
    });
  };
  return {expansion(0, wave), expansion(1, {wave.imaginary, -wave.real})};
}

// Miller's downward recurrence gives each order of J, but for a factor that J0 + 2 J2 + 2 J4 + ...
// = 1 fixes. Neumann's series makes Y0 of them, and its derivative Y1.
__device__ inline FirstOrders bessel_near(double x) {
  const Wide euler{0x1.2788CFC6FB619p-1, -0x1.6CB90701FBFABp-58};
  const Wide step = Wide(2) / x;
  Wide even = 1, odd, total, series, derivative;
  for (int k = static_cast<int>(x) + 20; k > 0; --k) {
    const Wide weight = Wide(k % 2 != 0 ? -1 : 1) / k;
    const Wide below = step * (2 * k) * even - odd;
    total = total + even * 2;
    series = series + weight * even;
    derivative = derivative + weight * (below - odd);
    odd = below;
    even = step * (2 * k - 1) * odd - even;
  }
  total = total + even;
  const Wide growth = logarithm(x / 2) + euler;
  const Wide divisor = total * pi() * 0.5;
  return {{even / total, (growth * even - series * 2) / divisor},
          {odd / total, (growth * odd - even / x + derivative) / divisor}};
}

// All zeros lie here, and the upward recurrence is stable.
__device__ inline bool oscillates(int order, double x) {
  return x >= 0.5 && x >= order && x < HUGE_VAL;
}

// J or Y where it oscillates.
__device__ inline double bessel(Wide WideComplex::* kind, int order, double x) {
  const FirstOrders first = x < 40 ? bessel_near(x) : bessel_far(x);
  const Wide step = Wide(2) / x;
  Wide value = first.zero.*kind;
  Wide next = first.one.*kind;
  for (int k = 0; k < order; ++k) {
    const Wide after = step * (k + 1) * next - value;
    value = next;
    next = after;
  }
  return value.high;
}

}  // namespace detail

// Beyond the order |x|, each ratio of two orders comes from the downward recurrence.
template <class T>
__device__ T jn(int n, T x) {
  const int order = n < 0 ? -n : n;
  const double size = ::fabs(opaque(static_cast<double>(x)));
  const int stable = size < order ? static_cast<int>(size) : order;
  double value = detail::oscillates(stable, size)
                     ? detail::bessel(&detail::WideComplex::real, stable, size)
                 : size == HUGE_VAL ? 0
                                    : ::j0(size);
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
  const int order = n < 0 ? -n : n;
  const double at = opaque(static_cast<double>(x));
  double value = 0;
  if (detail::oscillates(order, at)) {
    value = detail::bessel(&detail::WideComplex::imaginary, order, at);
  } else {
    double before = ::y0(at);
    value = n == 0 ? before : ::y1(at);
    for (int k = 1; k < order && value > -HUGE_VAL; ++k) {
      const double next = 2 * k / at * value - before;
      before = value;
      value = next;
    }
  }
  return static_cast<T>(n < 0 && n % 2 != 0 ? -value : value);
}

// Among its negative zeros, steps up to where Stirling's series is within 2^-94.
__device__ inline double lgamma(double x) {
  using detail::Wide;
  if (!(x > -24 && x < -2) || x == ::floor(x)) return ::lgamma(x);
  Wide at = opaque(x);
  Wide product = 1;
  for (; at.high < 64; at = at + 1) product = product * at;
  // Each Bernoulli number B(2k), over 2k (2k - 1).
  constexpr double fractions[][2] = {{1, 12},   {-1, 360},      {1, 1260}, {-1, 1680},
                                     {1, 1188}, {-691, 360360}, {1, 156}};
  Wide series;
  for (int k = 6; k >= 0; --k)
    series = Wide(fractions[k][0]) / fractions[k][1] + series / (at * at);
  const Wide stirling = (at - 0.5) * logarithm(at) - at + logarithm(detail::pi() * 2) * 0.5;
  return (stirling + series / at - logarithm(product)).high;
}

// Lengths and complex numbers

template <class T>
__device__ T norm(int count, const T* coordinates) {
  double length = 0;
  // NaN comes first, so that only an infinite coordinate beats it, and no overflow.
  for (int k = 0; k < count; ++k) length += coordinates[k] != coordinates[k] ? NAN : 0;
  for (int k = 0; k < count; ++k) length = ::hypot(length, static_cast<double>(coordinates[k]));
  return static_cast<T>(length);
}

// Scales toward 1, and refines the root by a step of Newton's method.
template <class T>
__device__ T rnorm(int count, const T* coordinates) {
  double largest = 0;
  for (int k = 0; k < count; ++k) largest = ::fmax(largest, ::fabs(double{coordinates[k]}));
  if (largest == HUGE_VAL) return 0;
  const int exponent = largest == 0 ? 0 : ::ilogb(largest);
  detail::Wide square;
  for (int k = 0; k < count; ++k) {
    const detail::Wide scaled = ::scalbn(static_cast<double>(coordinates[k]), -exponent);
    square = square + scaled * scaled;
  }
  const double root = 1 / ::sqrt(square.high);
  const double step = largest == 0 ? 0 : (1 - square * root * root).high * root / 2;
  return static_cast<T>(::scalbn(root + step, -exponent));
}

template <class T>
__device__ T rnorm4d(T a, T b, T c, T d) {
  const T coordinates[] = {a, b, c, d};
  return rnorm(4, coordinates);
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

// Scales each operand toward 1. The error is a few ULP of the quotient's larger part.
HIPFIX double2 cdiv(const double2& a, const double2& b) {
  const auto scaled = [](const double2& z, int& exponent) {
    ::frexp(::fmax(::fabs(z.x), ::fabs(z.y)), &exponent);
    return make_double2(::scalbn(z.x, -exponent), ::scalbn(z.y, -exponent));
  };
  int above = 0;
  int below = 0;
  const double2 p = scaled(a, above);
  const double2 q = scaled(b, below);
  const double square = q.x * q.x + q.y * q.y;
  return make_double2(::scalbn((p.x * q.x + p.y * q.y) / square, above - below),
                      ::scalbn((p.y * q.x - p.x * q.y) / square, above - below));
}

// Atomics on half, bf16, float and double. Each is relaxed, and returns the old value.

enum Scope : std::uint8_t { agent, system };

namespace detail {

// A number of 16 bits is swapped with its whole word, whose other half keeps its bits.
template <Scope kScope, class T, class Change>
__device__ T update(T* address, Change change) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, unsigned>;
  const unsigned offset = sizeof(T) == 2 ? reinterpret_cast<std::uintptr_t>(address) & 2 : 0;
  Word* const word = reinterpret_cast<Word*>(reinterpret_cast<char*>(address) - offset);
  for (Word seen = *static_cast<volatile Word*>(word);;) {
    const Word expected = seen;
    const T old = from_bits<T>(expected >> (8 * offset));
    const auto flips = static_cast<Word>((to_bits(old) ^ to_bits(change(old))) << (8 * offset));
    if constexpr (kScope == system) {
      seen = atomicCAS_system(word, expected, expected ^ flips);
    } else {
      seen = atomicCAS(word, expected, expected ^ flips);
    }
    if (seen == expected) return old;
  }
}

}  // namespace detail

template <Scope kScope = agent, class T>
__device__ T atomic_add(T* address, std::common_type_t<T> value) {
  return detail::update<kScope>(address, [&](const T& old) {
    if constexpr (sizeof(T) == 2) {
      return to<T>(to<float>(old) + to<float>(value));
    } else {
      return old + value;
    }
  });
}

template <Scope kScope = agent, class T>
__device__ T atomic_max(T* address, std::common_type_t<T> value) {
  return detail::update<kScope>(address, [&](const T& old) { return hipfix::max(old, value); });
}

template <Scope kScope = agent, class T>
__device__ T atomic_min(T* address, std::common_type_t<T> value) {
  return detail::update<kScope>(address, [&](const T& old) { return hipfix::min(old, value); });
}

// Warps

#ifdef __HIP__
template <class T>
__device__ T shfl(T value, int lane, int width = warpSize) {
  return __shfl(value, lane & (width - 1), width);
}
#endif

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
