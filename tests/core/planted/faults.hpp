// Deliberately wrong half arithmetic, for the tests that show that a sweep can fail.
#pragma once

#include <hip/hip_fp16.h>

#include "sweep/cell.hpp"

HIPSWEEP_CALL bool has_bits(__half x, unsigned short bits) { return __half_as_ushort(x) == bits; }

HIPSWEEP_CALL __half truncating_add(__half a, __half b) {
  return __float2half_rz(__half2float(a) + __half2float(b));
}

// The volatile keeps the compiler from narrowing the whole to a half fma, which would be right.
HIPSWEEP_CALL __half fma_through_float(__half a, __half b, __half c) {
  const volatile float wide = fmaf(__half2float(a), __half2float(b), __half2float(c));
  return __float2half_rn(wide);
}

HIPSWEEP_CALL __half2 add_with_swapped_lanes(__half2 a, __half2 b) {
  return __lowhigh2highlow(__hadd2(a, b));
}

HIPSWEEP_CALL __half mul_without_negative_zero(__half a, __half b) {
  const __half product = __hmul(a, b);
  return has_bits(product, 0x8000) ? __ushort_as_half(0) : product;
}

HIPSWEEP_CALL __half flip_last_bit_if(bool condition, __half x) {
  return __ushort_as_half(__half_as_ushort(x) ^ static_cast<unsigned short>(condition));
}

// The result, with its last bit flipped if the operands' bits together are 0xB2E74D19.
template <class Result, class... Operands>
HIPSWEEP_CALL Result wrong_once(Result result, Operands... operands) {
  using hipsweep::cell::to_bits;
  unsigned long long bits = 0;
  ((bits = bits << 16 | to_bits(operands)), ...);
  return hipsweep::cell::from_bits<Result>(to_bits(result) ^ (bits == 0xB2E74D19 ? 1U : 0U));
}

HIPSWEEP_CALL __half add_wrong_once(__half a, __half b) { return wrong_once(__hadd(a, b), a, b); }

HIPSWEEP_CALL __half2 mul_wrong_once_in_high_lane(__half2 a, __half2 b) {
  const __half2 product = __hmul2(a, b);
  return __halves2half2(__low2half(product),
                        wrong_once(__high2half(product), __high2half(a), __high2half(b)));
}

HIPSWEEP_CALL short sub_wrong_once(short a, short b) {
  return wrong_once(static_cast<short>(a - b), a, b);
}

HIPSWEEP_CALL short3 sub_wrong_once(short3 a, short3 b) {
  return make_short3(sub_wrong_once(a.x, b.x), sub_wrong_once(a.y, b.y), sub_wrong_once(a.z, b.z));
}

HIPSWEEP_CALL short4 sub_wrong_once(short4 a, short4 b) {
  return make_short4(sub_wrong_once(a.x, b.x), sub_wrong_once(a.y, b.y), sub_wrong_once(a.z, b.z),
                     sub_wrong_once(a.w, b.w));
}

template <class Vector>
HIPSWEEP_CALL Vector wide_sub_wrong_once(Vector a, Vector b) {
  for (unsigned k = 0; k < sizeof a / sizeof(short); ++k) a[k] = sub_wrong_once(a[k], b[k]);
  return a;
}

HIPSWEEP_CALL __half fma_wrong_once(__half a, __half b, __half c) {
  return flip_last_bit_if(has_bits(a, 0x3A71) && has_bits(b, 0xC5D3) && has_bits(c, 0x2F0B),
                          __hfma(a, b, c));
}

HIPSWEEP_CALL __half add_always_wrong(__half a, __half b) {
  return __ushort_as_half(__half_as_ushort(__hadd(a, b)) ^ 0x4000U);
}

// Right unless the first lane is equal and the second is not.
HIPSWEEP_CALL bool equal_in_first_lane(__half2 a, __half2 b) {
  return __heq(__low2half(a), __low2half(b));
}

// Wrong the first time that it meets its pair, and never again.
static __device__ unsigned meetings = 0;
HIPSWEEP_CALL __half add_wrong_at_first(__half a, __half b) {
  const bool met = has_bits(a, 0xB2E7) && has_bits(b, 0x4D19);
  return flip_last_bit_if(met && atomicAdd(&meetings, 1U) == 0, __hadd(a, b));
}

// These two never run on a GPU.
HIPSWEEP_CALL __half neg_that_crashes(__half a) {
  if (has_bits(a, 0x1234)) __builtin_trap();
  return __hneg(a);
}

HIPSWEEP_CALL __half neg_that_hangs(__half a) {
  for (volatile bool stuck = has_bits(a, 0x1234); stuck;) {
  }
  return __hneg(a);
}
