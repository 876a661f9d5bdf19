// Math functions that are wrong on purpose.
#pragma once

namespace planted {

inline constexpr unsigned lone_input = 0x3F9E0419;

__device__ inline float exp_wrong_once(float x) {
  const float right = static_cast<float>(exp(static_cast<double>(x)));
  return __float_as_uint(x) == lone_input ? __uint_as_float(__float_as_uint(right) + 4) : right;
}

__device__ inline float sin_of_minus_zero(float x) { return x == 0 ? 0 : sinf(x); }

__device__ inline double exp_overflows_early(double x) {
  return x >= 0x1.62e42fefa39efp+9 ? __builtin_huge_val() : exp(x);
}

// Its error passes 1,000 ULP only within 2^-21 of one point, which no draw or hard case meets.
__device__ inline double atan_with_a_peak(double x) {
  return atan(x) * (1 + 0x1p-52 / sqrt(0x1p-40 + fabs(x - 2.71)) * 0.7);
}

__device__ inline float reciprocal(_Float16 x) { return 1 / static_cast<float>(x); }

__device__ inline double exact_reciprocal(double x) { return 1 / x; }

__device__ inline float flushes_a_normal(float x, float y) {
  return fabsf(x * y) < 0x1p-125F ? 0 : x * y;
}

__device__ inline double flushes_double(double x, double y) {
  return fabs(x * y) < 0x1p-1022 ? 0 : x * y;
}

__device__ inline double tells_the_flag(double /*x*/) {
#ifdef __FAST_MATH__
  return 2;
#else
  return 1;
#endif
}

}  // namespace planted
