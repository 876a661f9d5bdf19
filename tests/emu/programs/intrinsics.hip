// The arithmetic models, each against the behaviour that AMD's instruction set guides describe.
// The same source serves gfx9 and gfx11, whose dot products differ.
#include "check.hpp"

#define UNARY(builtin, operand) on_device([] __device__(auto x) { return builtin(x); }, operand)

void transcendental_unit_flushes_floats() {
  CHECK(UNARY(__builtin_amdgcn_rcpf, -4.0F) == -0.25F &&
        UNARY(__builtin_amdgcn_rcpf, 0x1p-127F) == INFINITY);
  CHECK(UNARY(__builtin_amdgcn_rcpf, 0x1p127F) == 0);
  CHECK(UNARY(__builtin_amdgcn_rsqf, 4.0F) == 0.5F &&
        UNARY(__builtin_amdgcn_rsqf, -0x1p-127F) == -INFINITY);
  CHECK(UNARY(__builtin_amdgcn_sqrtf, 9.0F) == 3 && UNARY(__builtin_amdgcn_sqrtf, 0x1p-128F) == 0);
  CHECK(UNARY(__builtin_amdgcn_exp2f, 3.0F) == 8 && UNARY(__builtin_amdgcn_exp2f, -127.0F) == 0);
  CHECK(UNARY(__builtin_amdgcn_logf, 8.0F) == 3 &&
        UNARY(__builtin_amdgcn_logf, 0x1p-127F) == -INFINITY);
  CHECK(UNARY(__builtin_amdgcn_rcph, Half(0x1p-15)) == Half(0x1p15));
  CHECK(UNARY(__builtin_amdgcn_rsqh, Half(0x1p-24)) == Half(0x1p12));
  CHECK(UNARY(__builtin_amdgcn_sqrth, Half(0x1p-24)) == Half(0x1p-12));
  CHECK(UNARY(__builtin_amdgcn_rcp, 0x1p-1023) == 0x1p1023 &&
        UNARY(__builtin_amdgcn_rsq, 16.0) == 0.25);
}

template <typename T>
void portable_functions_round_correctly() {
  CHECK(UNARY(__builtin_elementwise_exp, T(1)) == T(2.718281828459045));
  CHECK(UNARY(__builtin_elementwise_exp2, T(0.5)) == T(1.4142135623730951));
  CHECK(UNARY(__builtin_elementwise_exp10, T(0.5)) == T(3.1622776601683795));
  CHECK(UNARY(__builtin_elementwise_log, T(2)) == T(0.6931471805599453));
  CHECK(UNARY(__builtin_elementwise_log2, T(3)) == T(1.584962500721156));
  CHECK(UNARY(__builtin_elementwise_log10, T(2)) == T(0.3010299956639812));
  // The instructions count in revolutions, so the back end first rounds a product with 1 / (2 pi).
  CHECK_ON_EMU(UNARY(__builtin_elementwise_sin, T(1)) == T(0.8414709848078965));
  CHECK_ON_EMU(UNARY(__builtin_elementwise_cos, T(1)) == T(0.5403023058681398));
  CHECK(UNARY(__builtin_elementwise_sqrt, T(2)) == T(1.4142135623730951));
}

// The device library reduces these through v_trig_preop_f64, at exponents that span its table.
void large_arguments_are_reduced() {
  for (int exponent = 31; exponent < 1024; exponent += 31) {
    const double x = std::ldexp(1.2345678901234567, exponent);
    CHECK(std::abs(UNARY(sin, x) - std::sin(x)) < 0x1p-52);
  }
}

void median_and_truncation() {
  const auto median = [] __device__(float a, float b, float c) {
    return __builtin_amdgcn_fmed3f(a, b, c);
  };
  CHECK(on_device(median, 1.0F, 3.0F, 2.0F) == 2 && on_device(median, 9.0F, 3.0F, -3.0F) == 3);
  CHECK(on_device(median, NAN, 3.0F, -3.0F) == -3);
  CHECK(bits(on_device(median, -0.0F, 3.0F, -3.0F)) == 0x80000000);
  const auto pack = [] __device__(float a, float b) {
    return __builtin_bit_cast(unsigned, __builtin_amdgcn_cvt_pkrtz(a, b));
  };
  CHECK(on_device(pack, 1.9999F, -1e6F) == 0xFBFF3FFF &&
        on_device(pack, INFINITY, 0x1.fp-25F) == 0x7C00);
  CHECK(bits(UNARY(__builtin_elementwise_sqrt, (Half2{4, 9}))) == bits(Half2{2, 3}));
}

#define BINARY(function, a, b) \
  on_device([] __device__(auto x, auto y) { return function(x, y); }, a, b)

extern "C" __device__ Half __ocml_add_rtp_f16(Half, Half);

// These stand behind __fadd_ru and its kin; they write the MODE register.
void directed_rounding() {
  CHECK(BINARY(__ocml_add_rtp_f32, 1.0F, 0x1p-80F) == 1 + 0x1p-23F &&
        BINARY(__ocml_add_rtn_f32, 1.0F, 0x1p-80F) == 1);
  CHECK(BINARY(__ocml_sub_rtz_f32, 1.0F, 0x1p-80F) == 1 - 0x1p-24F &&
        BINARY(__ocml_sub_rte_f32, 1.0F, 0x1p-80F) == 1);
  CHECK(bits(BINARY(__ocml_sub_rtn_f32, 1.0F, 1.0F)) == 0x80000000 &&
        bits(BINARY(__ocml_sub_rtp_f32, 1.0F, 1.0F)) == 0);
  CHECK(bits(BINARY(__ocml_mul_rtn_f32, 0.0F, 1.0F)) == 0 &&
        bits(BINARY(__ocml_mul_rtp_f32, -0.0F, 1.0F)) == 0x80000000);
  CHECK(BINARY(__ocml_mul_rtp_f64, 1e-300, 1e-300) == 0x1p-1074 &&
        BINARY(__ocml_mul_rtz_f64, 1e300, 1e300) == 0x1.fffffffffffffp1023);
  CHECK(on_device([] __device__(double a, double c) { return __ocml_fma_rtp_f64(a, a, c); },
                  0x1p-600, 1.0) == 1 + 0x1p-52);
  CHECK(bits(BINARY(__ocml_add_rtp_f16, Half(2048), half_of(1))) == 0x6801);
}

// The host pass never runs these, and does not know the GPU's features.
#if defined(__GFX11__) || defined(__GFX12__)
#define ON_GFX9(...) 0
#define ON_GFX11(...) __VA_ARGS__
#else
#define ON_GFX9(...) __VA_ARGS__
#define ON_GFX11(...) 0
#endif
#define DOT(call, first, second, third)                                                          \
  on_device([] __device__(int a, int b, int c) -> int { return call; }, int(first), int(second), \
            int(third))
using Short2 = short __attribute__((ext_vector_type(2)));
using Ushort2 = unsigned short __attribute__((ext_vector_type(2)));
#define AS(type, value) __builtin_bit_cast(type, value)

void dot_products(bool is_gfx9) {
  CHECK(DOT(__builtin_amdgcn_udot4(a, b, c, false), 0xFF030201, 0x02040506, 7) ==
        510 + 12 + 10 + 6 + 7);
  CHECK(DOT(__builtin_amdgcn_udot4(a, b, c, true), 2, 2, -1) == -1 &&
        DOT(__builtin_amdgcn_udot4(a, b, c, false), 2, 2, -1) == 3);
  CHECK(DOT(__builtin_amdgcn_udot8(a, b, c, false), 0xF0000021, 0x20000034, 0) == 30 + 6 + 4);
  const auto float_dot = [] __device__(Half2 a, Half2 b, float c) {
    return __builtin_amdgcn_fdot2(a, b, c, false);
  };
  CHECK(on_device(float_dot, Half2{2, 60000}, Half2{3, -2}, 0.5F) == -119993.5F);
  if (is_gfx9) {
    CHECK(DOT(ON_GFX9(__builtin_amdgcn_sdot2(AS(Short2, a), AS(Short2, b), c, false)), 0xFFFF0002,
              0x00050003, 10) == 11);
    CHECK(DOT(ON_GFX9(__builtin_amdgcn_sdot2(AS(Short2, a), AS(Short2, b), c, true)), 0x80008000,
              0x80008000, 0) == INT32_MAX);
    CHECK(DOT(ON_GFX9(__builtin_amdgcn_udot2(AS(Ushort2, a), AS(Ushort2, b), c, true)), -1, -1,
              0) == -1);
    CHECK(DOT(ON_GFX9(__builtin_amdgcn_sdot4(a, b, c, true)), 0xFF, 1, INT32_MIN) == INT32_MIN);
    CHECK(DOT(ON_GFX9(__builtin_amdgcn_sdot8(a, b, c, false)), 0xF0000021, 0x20000034, 0) ==
          -2 + 6 + 4);
  } else {
    CHECK(DOT(ON_GFX11(__builtin_amdgcn_sudot4(true, a, false, b, c, false)), 0xFF00, 0xFF00, 1) ==
          -254);
    CHECK(DOT(ON_GFX11(__builtin_amdgcn_sudot8(false, a, true, b, c, false)), 0xF0, 0xF0, 1) ==
          -14);
  }
}

int main() {
  hipDeviceProp_t device;
  SUCCEEDS(hipGetDeviceProperties(&device, 0));
  transcendental_unit_flushes_floats();
  portable_functions_round_correctly<float>();
  portable_functions_round_correctly<Half>();
  CHECK(UNARY(__builtin_elementwise_exp2, -127.0F) == 0x1p-127F);
  large_arguments_are_reduced();
  median_and_truncation();
  directed_rounding();
  dot_products(device.warpSize == 64);
  return verdict();
}
