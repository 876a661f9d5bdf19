// What to call in place of the HIP and CUDA functions that have known faults. Copy this one file.
// It needs C++17, and no flag that relaxes arithmetic or flushes subnormals.
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#else
#include <hip/hip_runtime.h>
#endif

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#define HIPFIX __host__ __device__ inline

struct __half;
struct __hip_bfloat16;
struct __nv_bfloat16;

namespace hipfix {

enum Rounding : std::uint8_t { rn, rz, rd, ru };
enum Overflow : std::uint8_t { nosat, sat };

// Hides a value of 32 or 64 bits from the compiler, which then cannot merge the step that made it
// with the next. On AMD's GPUs that takes no instruction.
template <class T>
HIPFIX T opaque(T x) {
#if defined(__CUDA_ARCH__)
  // nvcc sees through a volatile variable, but merges nothing with these.
  if constexpr (std::is_same_v<T, float>) return __fadd_rn(x, -0.0F);
  if constexpr (std::is_same_v<T, double>) return __dadd_rn(x, -0.0);
#elif defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(x));
  return x;
#endif
  const volatile T kept = x;
  return kept;
}

namespace detail {

using u64 = unsigned long long;

template <class T, class... Others>
constexpr bool is_any = (std::is_same_v<T, Others> || ...);
#ifdef __HIP__
using Half = _Float16;
using Bf16 = __bf16;
#else
using Half = __half;
using Bf16 = __nv_bfloat16;
#endif
template <class T>
constexpr bool is_half = is_any<T, Half, __half>;
template <class T>
constexpr bool is_bf16 = is_any<T, Bf16, __hip_bfloat16>;

template <class T>
using Word = std::conditional_t<sizeof(T) == 8, u64, unsigned>;

template <class T>
HIPFIX T from_bits(Word<T> bits) {
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <class T>
HIPFIX Word<T> to_bits(const T& value) {
  Word<T> bits = 0;
  memcpy(&bits, static_cast<const void*>(&value), sizeof value);
  return bits;
}

// Truncates, and sets the last bit of an inexact result. Rounding that again, to two bits fewer or
// less, gives what one rounding would.
constexpr Rounding to_odd{4};

// Turns a neighbour of `exact`, whose value is `nearby`, into the one that the rounding asks for.
template <class T, class Real>
HIPFIX T corrected(const T& neighbour, Real nearby, Real exact, Rounding rounding) {
  const Word<T> bits = to_bits(neighbour);
  const Word<T> inner = bits - (std::fabs(nearby) > std::fabs(exact));
  const int up = (bits >> (8 * sizeof(T) - 1)) != 0 ? -1 : 1;
  return from_bits<T>(rounding == rn   ? bits
                      : rounding == rz ? inner
                      : rounding == rd ? bits - (nearby > exact ? up : 0)
                      : rounding == ru ? bits + (nearby < exact ? up : 0)
                                       : inner | (nearby < exact || nearby > exact));
}

// The same where the exact value, neighbour + error, fits no type. Only the error's sign counts.
template <class T>
HIPFIX T corrected(T neighbour, double error, Rounding rounding) {
  const double nearby = std::copysign(error, static_cast<double>(neighbour));
  return corrected(neighbour, nearby, nearby + error, rounding);
}

// Any number as a float or a double.
template <class Real, class T>
HIPFIX Real rounded(const T& x, Rounding rounding) {
  static_assert(is_half<T> || is_bf16<T> || is_any<T, float, double> || std::is_integral_v<T>);
  if constexpr (is_half<T>) {
    return static_cast<float>(from_bits<Half>(to_bits(x)));
  } else if constexpr (is_bf16<T>) {
    return from_bits<float>(to_bits(x) << 16);
  } else if constexpr (std::numeric_limits<T>::digits <= std::numeric_limits<Real>::digits) {
    return static_cast<Real>(x);
  } else if constexpr (std::numeric_limits<T>::digits <= 53) {
    const Real nearby = std::is_integral_v<T> ? static_cast<Real>(x) : opaque(static_cast<Real>(x));
    return corrected<Real, double>(nearby, nearby, x, rounding);
  } else {
    if (rounding == rn) return opaque(static_cast<Real>(x));
    const double high = static_cast<double>(x >> 32) * 0x1p32;
    const double low = static_cast<unsigned>(x);
    const Real nearby = opaque(static_cast<Real>(high + low));
    return corrected(nearby, high - nearby + low, rounding);
  }
}

// Exact, but for a 64-bit integer, which is rounded to odd.
template <class T>
HIPFIX auto widened(const T& x) {
  return rounded<std::conditional_t<sizeof(T) <= 2 || is_any<T, float>, float, double>>(x, to_odd);
}

// The nearest half or bf16.
template <class T>
HIPFIX T narrowed(float x) {
  if constexpr (is_half<T>) return from_bits<T>(to_bits(static_cast<Half>(x)));
#ifdef __gfx950__
  return from_bits<T>(to_bits(static_cast<Bf16>(x)));
#else
  return from_bits<T>(x != x ? 0x7FFF : (to_bits(x) + 0x7FFF + (to_bits(x) >> 16 & 1)) >> 16);
#endif
}

// Truncates, and clamps. As in CUDA, NaN gives 0, or just the top bit of 64. The values that `x`
// can have within the range of `To` must fit `Via`.
template <class To, class Via = To, class T>
HIPFIX To clamped(T x) {
  constexpr u64 most = ~u64{0} >> (64 - std::numeric_limits<To>::digits);
  constexpr long long least = std::is_signed_v<To> ? ~most : 0;
  if constexpr (std::is_integral_v<T>) {
    if (std::is_signed_v<T> && static_cast<long long>(x) < least) return static_cast<To>(least);
    return static_cast<To>(x > 0 && static_cast<u64>(x) > most ? most : x);
  } else {
#ifdef __HIP_DEVICE_COMPILE__
    // The instruction clamps at 32 bits, and the compiler cannot see that it has to.
    using Whole = std::conditional_t<std::is_signed_v<To>, int, unsigned>;
    if constexpr (sizeof(To) <= 4) return clamped<To>(opaque(static_cast<Whole>(opaque(x))));
#endif
    constexpr u64 top_bit = most / 2 + 1;
    const bool fits = x > T{least} && x < T{top_bit} * 2;
    const u64 limit = x > 0 ? most : x != x ? u64{sizeof(To) == 8} << 63 : static_cast<u64>(least);
    return fits ? static_cast<To>(static_cast<Via>(x)) : static_cast<To>(limit);
  }
}

// Which of infinity and NaN a format has. `fnuz` keeps its NaN in place of -0.
enum class Specials : std::uint8_t { ieee, nan, fnuz, none };

template <int kExponentBits, int kFractionBits, Specials kSpecials = Specials::ieee>
struct Format {
  static constexpr Specials specials = kSpecials;
  static constexpr bool is_fnuz = kSpecials == Specials::fnuz;
  static constexpr int fraction_bits = kFractionBits;
  static constexpr int bias = (1 << (kExponentBits - 1)) - (is_fnuz ? 0 : 1);
  static constexpr unsigned one = 1U << kFractionBits;
  static constexpr unsigned sign = one << kExponentBits;
  static constexpr unsigned nan = is_fnuz ? sign : sign - 1;
  static constexpr unsigned largest =
      sign - 1 - (kSpecials == Specials::ieee ? one : unsigned{kSpecials == Specials::nan});
  static constexpr int largest_exponent = static_cast<int>(largest >> kFractionBits) - bias;
#if defined(__gfx942__)
#define HIPFIX_FP8_INSTRUCTIONS
  static constexpr bool has_instructions = is_fnuz;
#elif defined(__gfx950__) || defined(__gfx1200__) || defined(__gfx1201__)
#define HIPFIX_FP8_INSTRUCTIONS
  static constexpr bool has_instructions = sign == 0x80 && !is_fnuz;
#endif
};

// Rounds to nearest. With a seed, that fraction of a step is added and the sum truncated.
template <class F, class Real>
HIPFIX unsigned packed(Real x, Overflow overflow, const unsigned* seed = nullptr) {
  using Limits = std::numeric_limits<Real>;
  const int field = static_cast<int>(to_bits(std::fabs(x)) >> (Limits::digits - 1));
  const int leading = field + 1 - Limits::max_exponent;
  const int exponent = leading < 1 - F::bias ? 1 - F::bias : leading;
  const unsigned limit = F::largest + (overflow == nosat && F::specials != Specials::none);
  unsigned code = limit;
  if (exponent <= F::largest_exponent) {
    const Real steps = std::ldexp(std::fabs(x), F::fraction_bits - exponent);
    code = static_cast<unsigned>(seed ? steps : std::rint(steps));
    if (seed) code += static_cast<unsigned>((steps - std::floor(steps)) * 0x1p32F) > ~*seed;
    code += static_cast<unsigned>(exponent + F::bias - 1) << F::fraction_bits;
  }
  const unsigned sign = std::signbit(x) && !(F::is_fnuz && code == 0) ? F::sign : 0;
  return x != x ? F::nan : sign | (code < limit ? code : limit);
}

// A scale of -128 stands for NaN, as in hip_ext_ocp.h.
template <class Real>
HIPFIX Real scaled(Real x, int scale, int direction) {
  return scale == -128 ? NAN : std::ldexp(x, scale * direction);
}

// Without instructions, the code's fields move into those of a half, whose bias is 15.
template <class F>
HIPFIX float unpacked(unsigned code) {
#ifdef HIPFIX_FP8_INSTRUCTIONS
  if constexpr (F::has_instructions)
    return F::fraction_bits == 3 ? __builtin_amdgcn_cvt_f32_fp8(code, 0)
                                 : __builtin_amdgcn_cvt_f32_bf8(code, 0);
#endif
  const unsigned size = code & (F::sign - 1);
  const bool halves = F::bias > 15 && size >= 0x7C;  // which would be no finite half
  const unsigned fields = (size - (halves ? F::one : 0)) << (10 - F::fraction_bits);
  const float value = widened(from_bits<Half>((code & F::sign) * (0x8000 / F::sign) | fields));
  const bool is_nan = F::is_fnuz ? code == F::nan : F::specials == Specials::nan && size == F::nan;
  return is_nan ? NAN : std::ldexp(value, 15 - F::bias + halves);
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
  using namespace detail;
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return clamped<To>(x);
  } else if constexpr (std::is_integral_v<To>) {
    const auto exact = widened(x);
    return clamped<To, std::conditional_t<is_half<From>, int, To>>(
        rounding == rn   ? std::rint(exact)
        : rounding == rd ? std::floor(exact)
        : rounding == ru ? std::ceil(exact)
                         : exact);
  } else if constexpr (is_half<To> || is_bf16<To>) {
    // An integer that a float does not hold overflows a half either way.
    float odd = rounded<float>(x, is_half<To> && std::is_integral_v<From> ? rn : to_odd);
    if constexpr (is_any<From, float>) odd = opaque(odd);
    const To nearby = narrowed<To>(odd);
    return corrected(nearby, widened(nearby), odd, rounding);
  } else {
    static_assert(is_any<To, float, double>);
    return rounded<To>(x, rounding);
  }
}

template <class To, class From>
HIPFIX To to_stochastic(const From& x, unsigned seed) {
  using namespace detail;
  static_assert(is_half<To> || is_bf16<To> || is_any<To, float>);
  using F = Format<is_half<To> ? 5 : 8, is_half<To> ? 10 : is_bf16<To> ? 7 : 23>;
  return from_bits<To>(packed<F>(widened(x), nosat, &seed));
}

// The value of a code of fp8, fp6 or fp4, times 2^scale. An integer is truncated.
template <class F, class To>
HIPFIX To decode(std::uint8_t code, int scale = 0) {
  const std::conditional_t<std::is_same_v<To, double>, double, float> x = detail::unpacked<F>(code);
  return to<To>(detail::scaled(x, scale, 1), std::is_integral_v<To> ? rz : rn);
}

// The code of x / 2^scale.
template <class F, class From>
HIPFIX std::uint8_t encode(const From& x, Overflow overflow = sat, int scale = 0) {
  const auto exact = detail::scaled(detail::widened(x), scale, -1);
#ifdef HIPFIX_FP8_INSTRUCTIONS
  if constexpr (F::has_instructions) {
    constexpr float largest =
        (F::one + F::largest % F::one) << F::largest_exponent >> F::fraction_bits;
    float odd = detail::rounded<float>(exact, detail::to_odd);
    if (overflow == sat && std::fabs(odd) > largest) odd = std::copysign(largest, odd);
    return F::fraction_bits == 3 ? __builtin_amdgcn_cvt_pk_fp8_f32(odd, odd, 0, false)
                                 : __builtin_amdgcn_cvt_pk_bf8_f32(odd, odd, 0, false);
  }
#endif
  return detail::packed<F>(exact, overflow);
}

template <class F, class From>
HIPFIX std::uint8_t encode_stochastic(const From& x, unsigned seed, int scale = 0) {
  return detail::packed<F>(detail::scaled(detail::widened(x), scale, -1), sat, &seed);
}

// Arithmetic

// For half and bf16. Narrowing the float result errs only where that is a tie, and there its error
// comes out exactly in double.
template <class T, std::enable_if_t<sizeof(T) <= 4 && !std::is_integral_v<T>, int> = 0>
HIPFIX T fma(const T& a, const T& b, const T& c) {
  using namespace detail;
#if defined(__GFX9__) || defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
  const auto half = [](const T& x) { return from_bits<Half>(to_bits(x)); };
  if constexpr (is_half<T>)
    return from_bits<T>(to_bits(__builtin_fmaf16(half(a), half(b), half(c))));
#endif
  const float nearby = opaque(::fmaf(widened(a), widened(b), widened(c)));
  const double error = ::fma(to<double>(a), to<double>(b), -double{nearby}) + to<double>(c);
  return to<T>(corrected(nearby, error, sizeof(T) == 2 ? to_odd : rn));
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
    // An odd subnormal quotient that leaves half a step was a tie, and moves to the even side.
    const double quotient = a / b;
    const detail::u64 bits = detail::to_bits(quotient);
    const double rest = ::fma(-quotient * 0x1p200, b, a * 0x1p200);
    const bool is_tie = ::fabs(quotient) < 0x1p-1022 && ::fabs(rest) == ::fabs(b) * 0x1p-875;
    const int outward = std::signbit(rest) == std::signbit(a) ? 1 : -1;
    return detail::from_bits<double>(bits + (is_tie && bits % 2 != 0 ? outward : 0));
  } else {
    return to<T>(to<float>(a) / to<float>(b));  // a float has digits enough to be rounded again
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

template <bool kIsMax, class A, class B, class T = decltype(common<A, B>())>
HIPFIX T extremum(const A& a, const B& b) {
  if constexpr (std::is_integral_v<T>) {
    const T x = static_cast<T>(a), y = static_cast<T>(b);
    return (x > y) == kIsMax ? x : y;
  } else {
    using Real = std::conditional_t<sizeof(T) == 8, double, float>;
    Real x = is_any<T, A> ? to<Real>(a) : to<Real>(to<T>(a));
    Real y = is_any<T, B> ? to<Real>(b) : to<Real>(to<T>(b));
#ifdef __HIP_DEVICE_COMPILE__
    // The instruction orders the zeros, and the compiler quiets a NaN that is hidden from it.
    x = kIsMax ? std::fmax(opaque(x), opaque(y)) : std::fmin(opaque(x), opaque(y));
#else
    // Compilers lose the sign of zero from a choice by value, so this one is by encoding.
    const bool is_above = (to_bits(x) > to_bits(y)) != (std::signbit(x) || std::signbit(y));
    if (x != x || (y == y && is_above != kIsMax)) x = y;
#endif
    if constexpr (is_bf16<T>) return from_bits<T>(to_bits(x) >> 16);
    return to<T>(x);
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
  using detail::to_bits;
  return detail::from_bits<Pair>(to_bits(to<Lane>(low)) | to_bits(to<Lane>(high)) << 16);
}

// These two are for bf16, whose 1 is 0x3F80.
template <class Pair>
HIPFIX Pair gt2(const Pair& a, const Pair& b) {
  return detail::from_bits<Pair>((__low2float(a) > __low2float(b) ? 0x3F80 : 0) |
                                 (__high2float(a) > __high2float(b) ? 0x3F800000 : 0));
}

template <class Pair>
HIPFIX Pair isnan2(const Pair& a) {
  return detail::from_bits<Pair>((std::isnan(__low2float(a)) ? 0x3F80 : 0) |
                                 (std::isnan(__high2float(a)) ? 0x3F800000 : 0));
}

// Math

// For float, half and bf16: evaluates in double, and rounds.
#define HIPFIX_IN_DOUBLE(name)           \
  template <class T>                     \
  __device__ T name(const T& x) {        \
    return to<T>(::name(to<double>(x))); \
  }
HIPFIX_IN_DOUBLE(exp)
HIPFIX_IN_DOUBLE(exp2)
HIPFIX_IN_DOUBLE(exp10)
HIPFIX_IN_DOUBLE(log)
HIPFIX_IN_DOUBLE(log2)
HIPFIX_IN_DOUBLE(log10)
HIPFIX_IN_DOUBLE(rsqrt)
HIPFIX_IN_DOUBLE(erfinv)
HIPFIX_IN_DOUBLE(lgamma)
HIPFIX_IN_DOUBLE(tgamma)
HIPFIX_IN_DOUBLE(j0)
HIPFIX_IN_DOUBLE(j1)
HIPFIX_IN_DOUBLE(y0)
HIPFIX_IN_DOUBLE(y1)
#undef HIPFIX_IN_DOUBLE

template <class T>
__device__ T sqrt(const T& x) {
  return to<T>(std::sqrt(detail::widened(x)));  // a float has digits enough to be rounded again
}

namespace detail {

// Turns x into x - quadrants * pi/2 where the vendor's reduction is too short, by those 192 bits of
// 2/pi that bear on it. CUDA's own is sound.
__device__ inline unsigned reduce([[maybe_unused]] double& x) {
#ifdef __HIP__
  static constexpr u64 two_over_pi[] = {
      0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
      0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
      0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
      0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
      0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};
  if (::fabs(x) >= 0x1p30 && ::fabs(x) < HUGE_VAL) {
    const unsigned first = (to_bits(x) >> 52 & 0x7FF) - 1013;
    const auto product = [&](int word) {
      const u64* const at = two_over_pi + first / 64 + word;
      const u64 bits = at[0] << (first % 64) | at[1] >> 1 >> (63 - first % 64);
      return static_cast<__uint128_t>(bits) * (to_bits(x) << 12 >> 12 | u64{1} << 52);
    };
    const __uint128_t size = (product(0) << 64) + product(1) + (product(2) >> 64);
    const __uint128_t turns = x < 0 ? -size : size;  // in steps of 2^-128
    const auto whole = static_cast<double>(static_cast<long long>(turns >> 62));
    const auto fraction = static_cast<double>(static_cast<u64>(turns << 2));
    x = (whole + fraction * 0x1p-64) * 0x1.921FB54442D18p-64;
    return static_cast<unsigned>(((turns >> 125) + 1) >> 1);
  }
#endif
  return 0;
}

// sin(x + quadrants * pi/2). A half is so small that two parts of pi reduce it.
template <class T>
__device__ T sine(const T& operand, unsigned quadrants) {
  double x = to<double>(operand), sin = 1, cos = 0;
  if constexpr (is_half<T>) {
    const double turns = ::rint(::fabs(x) * 0x1.45F306DC9C883p-2 + quadrants * 0.5);
    const double less = quadrants * 0.5 - turns;
    const double angle =
        ::fma(less, 0x1.1A62633145C07p-53, ::fma(less, 0x1.921FB54442D18p1, ::fabs(x)));
#pragma unroll
    for (int k = 15; k > 1; k -= 2) sin = 1 - angle * angle * (1.0 / (k * (k - 1))) * sin;
    const bool is_mirrored = quadrants == 0 && std::signbit(x);
    return to<T>((to<int>(turns, rz) % 2 != 0) != is_mirrored ? -angle * sin : angle * sin);
  } else {
    quadrants += reduce(x);
    ::sincos(x, &sin, &cos);
    return to<T>((quadrants % 2 != 0 ? cos : sin) * (quadrants % 4 < 2 ? 1 : -1));
  }
}

// Steps up to J or Y of an order from those of 0 and 1. Y stops once it has overflowed.
__device__ inline double upward(int order, double x, double value, double next) {
  for (int k = 1; k <= order && value > -HUGE_VAL; ++k) {
    const double after = 2.0 * k / x * next - value;
    value = next;
    next = after;
  }
  return value;
}

// Doubles are scaled to below 1, and the squares of floats need no scaling in double.
template <bool kIsReciprocal, class T>
__device__ T length(int count, const T* coordinates) {
  constexpr bool is_refined = kIsReciprocal && sizeof(T) == 8;
  T largest = 0;
  for (int k = 0; k < count; ++k) {
    if (std::isinf(coordinates[k])) return kIsReciprocal ? 0 : INFINITY;
    largest = std::fmax(largest, std::fabs(coordinates[k]));
  }
  int exponent = 0;
  if constexpr (sizeof(T) == 8) std::frexp(largest, &exponent);
  // The squares of the first 24 bits add up exactly, which leaves room for a step of Newton's.
  double sum = 0, rest = 0;
  for (int k = 0; k < count; ++k) {
    const double x = std::ldexp(double{coordinates[k]}, -exponent);
    const double top = is_refined ? opaque(x + 0x1.8p28) - 0x1.8p28 : x;
    sum = ::fma(top, top, sum);
    if constexpr (is_refined) rest = ::fma(x - top, x + top, rest);
  }
  if constexpr (!kIsReciprocal) return static_cast<T>(std::ldexp(::sqrt(sum), exponent));
  double root = ::rsqrt(sum + rest);
  if (is_refined && largest != 0) {
    const double square = opaque(root * root);
    root +=
        (::fma(-sum, square, 1.0) - rest * square - sum * ::fma(root, root, -square)) * root / 2;
  }
  return static_cast<T>(std::ldexp(root, -exponent));
}

}  // namespace detail

template <class T>
__device__ T sin(const T& x) {
  return detail::sine(x, 0);
}

template <class T>
__device__ T cos(const T& x) {
  return detail::sine(x, 1);
}

__device__ inline double tan(double x) {
  const bool is_odd = detail::reduce(x) % 2 != 0;
  const double tangent = ::tan(x);
  return is_odd ? -1 / tangent : tangent;
}

__device__ inline double tgamma(double x) {
  return (x > 171 ? x - 1 : 1) * ::tgamma(x > 171 ? x - 1 : x);
}

__device__ inline double cyl_bessel_i1(double x) {
  return ::copysign(::cyl_bessel_i1(::fabs(x)), x);
}

__device__ inline double erfcx(double x) {
  if (!(x > 26 && x < 64)) return ::erfcx(x);
  const double ratio = 0.5 / (x * x);
  double series = 1;
  for (int k = 19; k > 0; k -= 2) series = 1 - k * ratio * series;
  return series * 0x1.20DD750429B6Dp-1 / x;
}

template <class T>
__device__ T scalbln(T x, long n) {
  constexpr long most = 1 << 16;
  return ::scalbn(x, static_cast<int>(n < -most ? -most : n > most ? most : n));
}

// Beyond the order |x|, each ratio of two orders comes from the downward recurrence.
template <class T>
__device__ T jn(int n, T x) {
  const int order = n < 0 ? -n : n;
  const double size = ::fabs(opaque(static_cast<double>(x)));
  const int stable = size < order ? static_cast<int>(size) : order;
  double value = size == HUGE_VAL ? 0 : detail::upward(stable, size, ::j0(size), ::j1(size));
  double ratio = 0;
  for (int k = order + order / 2 + 32; k > stable && stable < order; --k) {
    ratio = size / (2 * k - size * ratio);
    if (k <= order) value *= ratio;
  }
  const bool is_mirrored = std::signbit(x) && size < HUGE_VAL;
  return static_cast<T>(order % 2 != 0 && (n < 0) != is_mirrored ? -value : value);
}

template <class T>
__device__ T yn(int n, T x) {
  const double at = opaque(static_cast<double>(x));
  const double value = at == HUGE_VAL ? 0 : detail::upward(n < 0 ? -n : n, at, ::y0(at), ::y1(at));
  return static_cast<T>(n < 0 && n % 2 != 0 ? -value : value);
}

template <class T>
__device__ T norm(int count, const T* coordinates) {
  return detail::length<false>(count, coordinates);
}

template <class T>
__device__ T rnorm(int count, const T* coordinates) {
  return detail::length<true>(count, coordinates);
}

template <class T>
__device__ T rnorm4d(T a, T b, T c, T d) {
  const T coordinates[] = {a, b, c, d};
  return rnorm(4, coordinates);
}

template <class Complex>
HIPFIX auto cabs(const Complex& z) {
  return std::hypot(z.x, z.y);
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
  const unsigned offset = sizeof(T) == 2 ? reinterpret_cast<std::uintptr_t>(address) & 2 : 0;
  auto* const word = reinterpret_cast<Word<T>*>(reinterpret_cast<char*>(address) - offset);
  for (Word<T> seen = *static_cast<volatile Word<T>*>(word);;) {
    const Word<T> expected = seen;
    const T old = from_bits<T>(expected >> (8 * offset));
    const Word<T> flips = (to_bits(old) ^ to_bits(change(old))) << (8 * offset);
    seen = kScope == system ? atomicCAS_system(word, expected, expected ^ flips)
                            : atomicCAS(word, expected, expected ^ flips);
    if (seen == expected) return old;
  }
}

}  // namespace detail

template <Scope kScope = agent, class T>
__device__ T atomic_add(T* address, std::common_type_t<T> value) {
  const auto add = [&](const T& old) {
    return to<T>(detail::widened(old) + detail::widened(value));
  };
  return detail::update<kScope>(address, add);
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
#undef HIPFIX_FP8_INSTRUCTIONS
