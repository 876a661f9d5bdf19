// The hardware fp8 conversions on every code, every tie and both neighbours of every tie, against
// the formats' definitions: fnuz on gfx942, OCP on gfx1201.
#include "check.hpp"

struct Format {
  int fraction_bits, bias;
  unsigned largest;
  bool fnuz;
  unsigned overflow;  // the code of a positive value that is too large

  // One code past the largest gives the value that decides overflow.
  [[nodiscard]] float value(unsigned code) const {
    const int exponent = code >> fraction_bits, fraction = code & ((1 << fraction_bits) - 1);
    return std::ldexp(fraction + (exponent != 0 ? 1 << fraction_bits : 0),
                      std::max(exponent, 1) - bias - fraction_bits);
  }
  [[nodiscard]] unsigned encoded(unsigned code, bool negative) const {
    if (code > largest) code = overflow;
    return negative && !(fnuz && code == 0) ? code | 0x80 : code;
  }
};

template <typename Pack, typename Widen, typename Unpack>
void check_format(const Format& format, Pack pack, Widen widen, Unpack unpack) {
  for (const bool negative : {false, true}) {
    const float sign = negative ? -1 : 1;
    const auto narrow = [&](float x) { return on_device(pack, sign * x, 0.0F) >> 16; };
    for (unsigned code = 0; code <= format.largest; ++code) {
      const unsigned own = format.encoded(code, negative),
                     next = format.encoded(code + 1, negative);
      const float value = format.value(code), tie = (value + format.value(code + 1)) / 2;
      CHECK(narrow(value) == own && narrow(std::nextafter(tie, 0.0F)) == own);
      CHECK(narrow(tie) == (code % 2 == 0 ? own : next) &&
            narrow(std::nextafter(tie, INFINITY)) == next);
      CHECK(bits(on_device(widen, own << 16)) == bits(own == 0 ? 0 : sign * value));
      CHECK(on_device(unpack, own << 24) == sign * value);
    }
    CHECK(narrow(INFINITY) == format.encoded(0x100, negative));
    CHECK(narrow(0x1p-140F) == format.encoded(0, negative));
    CHECK(std::isnan(on_device(widen, narrow(NAN) << 16)));
  }
  const float overflowed = on_device(widen, format.overflow << 16);
  CHECK(format.overflow == 0x7C ? overflowed == INFINITY : std::isnan(overflowed));
  CHECK(on_device(pack, format.value(1), format.value(2)) == 0x0201BEEF);
}

#define INSTRUCTIONS(name)                                                               \
  [] __device__(float a, float b) -> unsigned {                                          \
    return __builtin_amdgcn_cvt_pk_##name##_f32(a, b, 0xDEADBEEF, true);                 \
  },                                                                                     \
      [] __device__(unsigned word) { return __builtin_amdgcn_cvt_f32_##name(word, 2); }, \
      [] __device__(unsigned word) -> float {                                            \
        return __builtin_amdgcn_cvt_pk_f32_##name(word, true)[1];                        \
      }

int main() {
  hipDeviceProp_t device;
  SUCCEEDS(hipGetDeviceProperties(&device, 0));
  const bool fnuz = std::strcmp(device.gcnArchName, "gfx942") == 0;
  check_format(fnuz ? Format{3, 8, 0x7F, true, 0x80} : Format{3, 7, 0x7E, false, 0x7F},
               INSTRUCTIONS(fp8));
  check_format(fnuz ? Format{2, 16, 0x7F, true, 0x80} : Format{2, 15, 0x7B, false, 0x7C},
               INSTRUCTIONS(bf8));
  return verdict();
}
