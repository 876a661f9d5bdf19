// A user's program with the workarounds' header, and nothing else of hipsweep's.
#include <hip/hip_fp16.h>

#include <cstdio>

#include "../../src/workarounds/hipfix.hpp"

// A promotion cell may pass with a narrower type than these.
static_assert(std::is_same_v<decltype(hipfix::max(0, __half())), __half>);
static_assert(std::is_same_v<decltype(hipfix::fma(__half(), __half(), 2049)), double>);

__global__ void mended(float x, float* out) {
  out[0] = hipfix::to<float>(hipfix::max(__float2half(x), 0));
  out[1] = hipfix::to<int>(__float2half(x), hipfix::rn);
}

int main() {
  float* out = nullptr;
  if (hipHostMalloc(&out, 2 * sizeof(float)) != hipSuccess) return 1;
  mended<<<1, 1>>>(0.75F, out);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%g %g\n", out[0], out[1]);
  // It serves host code too, where a compiler may take the two zeros for one.
  const __half minus_zero = hipfix::to<__half>(-0.0 * out[0]);
  std::printf("%g ", hipfix::to<float>(hipfix::min(0, minus_zero)));
  std::printf("%d\n", hipfix::decode<hipfix::e4m3, int>(0, 127));
}
