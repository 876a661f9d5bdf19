// gfx950's scaled and stochastic conversions on worked cases: the order of their lanes, their
// selectors, and what they keep of the old result. The matrix sweeps their values.
#include "check.hpp"

using Float2 = float __attribute__((ext_vector_type(2)));
using Float16 = float __attribute__((ext_vector_type(16)));
using Half32 = _Float16 __attribute__((ext_vector_type(32)));
using Short2 = short __attribute__((ext_vector_type(2)));
using Word6 = unsigned __attribute__((ext_vector_type(6)));

void check_widening() {
  const auto fp4 = [] __device__(unsigned word, float scale) {
    return std::bit_cast<unsigned>(__builtin_amdgcn_cvt_scalef32_pk_f16_fp4(word, scale, 2));
  };
  CHECK(on_device(fp4, 0x00F10000U, 2.0F) == 0xCA003C00);  // 0.5 and -6, doubled
  CHECK(on_device(fp4, 0x00F10000U, 3.0F) == 0xCA003C00);  // only the scale's exponent counts
  CHECK(on_device(fp4, 0x00F10000U, 0.0F) == 0x80000000);
  const auto bf8 = [] __device__(unsigned word, float scale) {
    const Half2 old = std::bit_cast<Half2>(0x12345678);
    return std::bit_cast<unsigned>(
        __builtin_amdgcn_cvt_scalef32_f16_bf8(old, word, scale, 1, true));
  };
  CHECK(on_device(bf8, 0x3C00U, 0.5F) == 0x38005678);
  CHECK(on_device(bf8, 0xFC00U, 0.5F) == 0xFC005678);
  const auto fp6 = [] __device__(unsigned low, unsigned high) -> float {
    return __builtin_amdgcn_cvt_scalef32_pk32_f32_fp6(Word6{low, high, 0, 0, 0, 0}, 1)[5];
  };
  CHECK(on_device(fp6, 0xC0000000U, 0x7U) == 7.5F);  // lane 5 lies across two words
}

void check_narrowing() {
  const auto fp8 = [] __device__(float a, float b, float scale) {
    const Short2 old{0x1234, 0x5678};
    return std::bit_cast<unsigned>(
        __builtin_amdgcn_cvt_scalef32_pk_fp8_f32(old, a, b, scale, true));
  };
  CHECK(on_device(fp8, 2.0F, -2.125F, 2.0F) == 0xB8381234);  // a tie goes to the even code
  CHECK(on_device(fp8, 464.0F, 465.0F, 1.0F) == 0x7F7E1234);
  const auto interleaved = [] __device__(float a, float b) -> unsigned {
    return __builtin_amdgcn_cvt_scalef32_2xpk16_fp6_f32(Float16(a), Float16(b), 1)[0] & 0x3FFFF;
  };
  CHECK(on_device(interleaved, 1.0F, -100.0F) == (0x08 | 0x3F << 6 | 0x08 << 12));
  const auto unwritten = [] __device__(Half x) -> unsigned {
    Half32 lanes;
    lanes[0] = x;
    return __builtin_amdgcn_cvt_scalef32_pk32_fp6_f16(lanes, 1)[0] & 0xFFF;
  };
  CHECK_ON_EMU(on_device(unwritten, Half{1}) == (0x08 | 0x1F << 6));
}

void check_stochastic() {
  const auto fp4 = [] __device__(float x, unsigned seed) -> unsigned {
    return __builtin_amdgcn_cvt_scalef32_sr_pk_fp4_f32(0xAAAAAAAA, Float2(x), seed, 1, 1);
  };
  // clang 22 writes the byte into a register that does not hold the other three.
  CHECK_ON_EMU(on_device(fp4, 2.5F, 0x00000000U) == 0xAAAA44AA);
  CHECK((on_device(fp4, 2.5F, 0x00000000U) & 0xFF00) == 0x4400);
  CHECK((on_device(fp4, 2.5F, 0x80000000U) & 0xFF00) == 0x4500);  // the second lane's seed is 197
  CHECK((on_device(fp4, 2.5F, 0x40000000U) & 0xFF00) == 0x5400);
  const auto bf8 = [] __device__(float x, unsigned seed) -> unsigned {
    return __builtin_amdgcn_cvt_sr_bf8_f32(x, seed, 0x11223344, 3);
  };
  CHECK(on_device(bf8, 1.125F, 0x7FFFFFFFU) == 0x3C223344);
  CHECK(on_device(bf8, 1.125F, 0x80000000U) == 0x3D223344);
}

int main() {
  check_widening();
  check_narrowing();
  check_stochastic();
  return verdict();
}
