// A softmax that forgets to subtract the greatest score. docs/checks.md finds its NaN.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void softmax(float* x) {
  const float term = expf(x[threadIdx.x]);
  float sum = term;
  for (int apart = 1; apart < 4; apart *= 2) sum += __shfl_xor(sum, apart);
  x[threadIdx.x] = term / sum;
}

int main() {
  float* x = nullptr;
  if (hipMallocManaged(&x, 4 * sizeof *x) != hipSuccess) return 2;
  x[0] = 1, x[1] = 2, x[2] = 100, x[3] = 3;
  softmax<<<1, 4>>>(x);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  std::printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
}
