// Portable operations must mean what they mean on the GPU, where x86 or LLVM would differ.
// Expected values are worked out by hand from IEEE 754 and the gfx instruction set.
#include "check.hpp"

void narrow_formats_round_once() {
  const auto fma16 = [] __device__(Half a, Half b, Half c) { return __builtin_fmaf16(a, b, c); };
  CHECK(bits(on_device(fma16, half_of(0x3C03), half_of(0x3E00), half_of(0x0001))) == 0x3E05);
  CHECK(bits(on_device(fma16, half_of(0x3C01), half_of(0x3E00), half_of(0x8001))) == 0x3E01);
  CHECK(bits(on_device(fma16, half_of(0x7C00), half_of(0x3C00), half_of(0x3C00))) == 0x7C00);
  CHECK(bits(on_device(fma16, half_of(0x8000), half_of(0x3C00), half_of(0x8000))) == 0x8000);
  const auto fma16x2 = [] __device__(Half2 a, Half2 b, Half2 c) {
    return __builtin_elementwise_fma(a, b, c);
  };
  CHECK(bits(on_device(fma16x2, Half2{half_of(0x3C03), 2}, Half2{1.5, 3}, Half2{half_of(1), 1})) ==
        0x47003E05);

  const auto fma_bf16 = [] __device__(__bf16 a, __bf16 b, __bf16 c) {
    return __builtin_elementwise_fma(a, b, c);
  };
  // The back end takes this, and an integer, to bf16 by way of float.
  CHECK_ON_EMU(bits(on_device(fma_bf16, bf16_of(0x3F88), bf16_of(0x3F88), bf16_of(0x0080))) ==
               0x3F91);

  const auto to_half = [] __device__(double x) { return Half(x); };
  CHECK(bits(on_device(to_half, 1 + 0x1p-11 + 0x1p-40)) == 0x3C01);
  CHECK(bits(on_device(to_half, 1 + 0x3p-11 - 0x1p-40)) == 0x3C01);
  CHECK(bits(on_device(to_half, -1e300)) == 0xFC00);
  CHECK(bits(on_device(to_half, -1e-300)) == 0x8000);
  CHECK(bits(on_device([] __device__(double x) { return __bf16(x); }, 1 + 0x1p-8 + 0x1p-40)) ==
        0x3F81);
  CHECK_ON_EMU(bits(on_device([] __device__(int x) { return __bf16(x); }, 0x40400001)) == 0x4E81);
  CHECK_ON_EMU(bits(on_device([] __device__(long x) { return __bf16(x); }, -0x4040000000000001L)) ==
               0xDE81);

  const auto to_bf16 = [] __device__(float x) { return __bf16(x); };
  CHECK(bits(on_device(to_bf16, 0x3p-133F)) == 0x0003);
  CHECK(bits(on_device(to_bf16, std::bit_cast<float>(0x7F800001))) == 0x7FC0);
  CHECK(bits(on_device([] __device__(__bf16 a, __bf16 b) { return a + b; }, bf16_of(1),
                       bf16_of(2))) == 3);
  CHECK(on_device([] __device__(__bf16 a, __bf16 b) -> int { return a < b; }, bf16_of(1),
                  bf16_of(2)) == 1);
}

extern "C" __device__ Half __ocml_rsqrt_f16(Half);

// a * a is 1 + 2^-11 + 2^-24, so the sum is 2^-24 only if it is fused.
void contraction_follows_the_source() {
  const float a = 1 + 0x1p-12F, c = 1 + 0x1p-11F;
  CHECK(on_device([] __device__(float a, float c) { return a * a - c; }, a, c) == 0x1p-24F);
  CHECK(on_device([] __device__(float a, float c) { return c - a * a; }, a, c) == -0x1p-24F);
  CHECK(on_device([] __device__(float a, float c) { return a * a + c; }, a, -c) == 0x1p-24F);
  const auto by_fmuladd = [] __device__(float a, float c) {
#pragma clang fp contract(on)
    return a * a + c;
  };
  CHECK(on_device(by_fmuladd, a, -c) == 0x1p-24F);
  const auto apart = [] __device__(float a, float c) {
#pragma clang fp contract(off)
    return a * a + c;
  };
  CHECK(on_device(apart, a, -c) == 0);
  CHECK(bits(on_device([] __device__(Half a, Half b, Half c) { return a * b + c; }, half_of(0x3C03),
                       half_of(0x3E00), half_of(1))) == 0x3E05);
  // Rounding the root first would give 0x63C2.
  const auto reciprocal_root = [] __device__(Half x) { return __ocml_rsqrt_f16(x); };
  CHECK(bits(on_device(reciprocal_root, half_of(0x0011))) == 0x63C3);
}

template <typename T>
void min_and_max_order_zeros_and_drop_nan(T signalling_nan) {
  const auto larger = [] __device__(T a, T b) { return __builtin_elementwise_maxnum(a, b); };
  const auto smaller = [] __device__(T a, T b) { return __builtin_elementwise_minnum(a, b); };
  const auto strict = [] __device__(T a, T b) { return __builtin_elementwise_maximum(a, b); };
  const T zero = 0, one = 1;
  for (const auto [a, b] : {std::pair(zero, -zero), std::pair(-zero, zero)}) {
    CHECK(bits(on_device(larger, a, b)) == 0);
    CHECK(bits(on_device(smaller, a, b)) == bits(-zero));
  }
  for (const T nan : {T(NAN), signalling_nan}) {
    CHECK(on_device(larger, nan, -one) == -one && on_device(larger, -one, nan) == -one);
    CHECK(on_device(smaller, nan, one) == one && on_device(smaller, one, nan) == one);
    CHECK(std::isnan(double(on_device(strict, nan, one))) &&
          std::isnan(double(on_device(strict, one, nan))));
  }
  CHECK(on_device(larger, -one, one) == one && on_device(smaller, one, -one) == -one);
}

void integers_do_not_trap() {
  CHECK(on_device([] __device__(unsigned a, unsigned n) { return a << n; }, 3U, 33U) == 6);
  CHECK(on_device([] __device__(int a, unsigned n) { return a >> n; }, -8, 34U) == -2);
  CHECK(on_device([] __device__(uint64_t a, uint64_t n) { return a >> n; }, 8UL, 65UL) == 4);
  const auto quotient = [] __device__(int a, int b) { return a / b; };
  CHECK(on_device(quotient, INT32_MIN, -1) == INT32_MIN);
  CHECK(on_device(quotient, -7, 2) == -3);
  on_device(quotient, 1, 0);
  CHECK(on_device([] __device__(long a, long b) { return a % b; }, INT64_MIN, -1L) == 0);
  on_device([] __device__(unsigned a, unsigned b) { return a % b; }, 1U, 0U);
}

template <typename To, typename From>
To cast(From value) {
  return on_device([] __device__(From x) { return static_cast<To>(x); }, value);
}

void conversions_to_integer_saturate() {
  CHECK(cast<int>(3e9F) == INT32_MAX && cast<int>(-3e9F) == INT32_MIN && cast<int>(NAN) == 0);
  CHECK(cast<int>(-1.75F) == -1 && cast<int>(2147483647.5) == INT32_MAX);
  CHECK(cast<unsigned>(5e9F) == UINT32_MAX && cast<unsigned>(-2.0F) == 0 &&
        cast<unsigned>(3e9) == 3000000000U);
  // Narrow results are the low bits of v_cvt_i32_f32, but half has v_cvt_i16_f16.
  CHECK(cast<short>(65537.0F) == 1 && cast<short>(3e9F) == -1 && cast<uint16_t>(-1.0F) == 0);
  CHECK(cast<short>(Half(40000)) == INT16_MAX && cast<uint16_t>(Half(INFINITY)) == UINT16_MAX);
  CHECK(cast<uint8_t>(257.0F) == 1 && cast<uint8_t>(-1.0F) == 255);
  CHECK(cast<long>(-0x1.000002p40F) == -0x10000020000L && cast<long>(-1.5) == -1 &&
        cast<long>(NAN) == 0);
  CHECK(cast<uint64_t>(0x1.fffffffffffffp63) == 0xFFFFFFFFFFFFF800 &&
        cast<long>(-0x1p63F) == INT64_MIN);
  CHECK(cast<long>(Half(INFINITY)) == INT32_MAX);
}

void subnormals_are_kept() {
  CHECK(on_device([] __device__(float a, float b) { return a * b; }, 0x1p-126F, 0.5F) == 0x1p-127F);
}

int main() {
  narrow_formats_round_once();
  contraction_follows_the_source();
  min_and_max_order_zeros_and_drop_nan(half_of(0x7C01));
  min_and_max_order_zeros_and_drop_nan(std::bit_cast<float>(0x7F800001));
  min_and_max_order_zeros_and_drop_nan(std::bit_cast<double>(0x7FF0000000000001));
  integers_do_not_trap();
  conversions_to_integer_saturate();
  subnormals_are_kept();
  return verdict();
}
