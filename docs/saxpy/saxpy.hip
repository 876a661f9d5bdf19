// Computes y = 2 x + y on so many elements, and exits 1 unless each is right.
#include <hip/hip_runtime.h>

#include <string>

__global__ void saxpy(int count, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

int main(int, char** words) {
  const int count = std::stoi(words[1]);
  float *x = nullptr, *y = nullptr;
  if (hipMallocManaged(&x, count * sizeof *x) || hipMallocManaged(&y, count * sizeof *y)) return 1;
  for (int i = 0; i < count; ++i) x[i] = y[i] = i;
  saxpy<<<(count + 255) / 256, 256>>>(count, 2, x, y);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  for (int i = 0; i < count; ++i) {
    if (y[i] != 3.0F * i) return 1;
  }
}
