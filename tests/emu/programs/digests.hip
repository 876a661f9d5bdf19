// Prints a digest of each of many operations on seeded random bits, for comparing hosts, and checks
// half fma on them against the host's double arithmetic, in which it rounds only once.
#include <hip/hip_fp16.h>

#include <random>

#include "check.hpp"

constexpr size_t kCount = 200'003;

template <typename T>
std::vector<T> random_bits(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values(kCount);
  for (T& value : values) {
    const uint64_t word = random();
    std::memcpy(&value, &word, sizeof value);
  }
  return values;
}

template <typename T>
uint64_t canonical_bits(T value) {
  return value != value ? 0x7FF8 : bits(value);
}

template <typename T, typename Function>
void print_digest(const char* name, Function function) {
  uint64_t digest = 0;
  for (const auto result :
       map_on_device(function, kCount, random_bits<T>(1), random_bits<T>(2), random_bits<T>(3))) {
    digest = (digest ^ canonical_bits(result)) * 0x9E3779B97F4A7C15 + (digest >> 32);
  }
  std::printf("%016lx %s\n", digest, name);
}
#define DIGEST(type, ...)                     \
  print_digest<type>(#type ": " #__VA_ARGS__, \
                     [] __device__(type a, type b, type c) { return __VA_ARGS__; })

void half_fma_rounds_once() {
  const auto a = random_bits<Half>(1), b = random_bits<Half>(2), c = random_bits<Half>(3);
  const auto got = map_on_device(
      [] __device__(Half a, Half b, Half c) { return __builtin_fmaf16(a, b, c); }, kCount, a, b, c);
  size_t wrong = 0;
  for (size_t index = 0; index < kCount; ++index) {
    const auto want = Half(std::fma(double(a[index]), double(b[index]), double(c[index])));
    wrong += canonical_bits(got[index]) != canonical_bits(want);
  }
  CHECK(wrong == 0);
}

int main() {
  half_fma_rounds_once();
  DIGEST(Half, a + b);
  DIGEST(Half, a / b);
  DIGEST(Half, a * b + c);
  DIGEST(Half, __builtin_fmaxf16(a, b));
  DIGEST(Half, a < b ? b : c);
  DIGEST(Half, short(a));
  DIGEST(Half, __builtin_rintf16(a));
  DIGEST(Half, Half(hsin(a)));
  DIGEST(Half, Half(hexp(a)));
  DIGEST(__bf16, a* b);
  DIGEST(__bf16, __builtin_elementwise_fma(a, b, c));
  DIGEST(float, a* b + c);
  DIGEST(float, Half(a));
  DIGEST(float, __bf16(a));
  DIGEST(float, unsigned(a));
  DIGEST(float, long(a));
  DIGEST(float, roundf(a));
  DIGEST(float, ldexpf(a, int(b) % 300));
  DIGEST(float, tanhf(a));
  DIGEST(float, Half(__float2half_rd(a)));
  DIGEST(double, a* b + c);
  DIGEST(double, Half(a));
  DIGEST(double, uint64_t(a));
  DIGEST(uint64_t, float(a >> b));
  DIGEST(uint64_t, Half(a >> b));
  DIGEST(uint64_t, double(a));
  DIGEST(int, (a << b) / (c >> b));
  return verdict();
}
