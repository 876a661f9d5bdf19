// A fast GELU, and the function that it approximates.
#pragma once

namespace mylib {

__device__ inline float fast_gelu(float x) {
  return x / (1 + __expf(-1.5957691F * (x + 0.044715F * x * x * x)));
}

__host__ __device__ inline double gelu(double x) { return x / 2 * erfc(-x / sqrt(2.0)); }

}  // namespace mylib
