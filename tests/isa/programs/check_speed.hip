// Times some ordinary kernels, in the process's CPU seconds. Run it with and without --check.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <ctime>
#include <vector>

constexpr int side = 1024, count = side * side, tile = 16, threads = 256;

__global__ void saxpy(const float* x, float* y) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  y[index] += 2 * x[index];
}

__global__ void product(const float* a, float* c) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < side; first += tile) {
    left[y][x] = a[row * side + first + x];
    right[y][x] = a[(first + y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

__device__ float block_sum(float x) {
  __shared__ float parts[threads];
  parts[threadIdx.x] = x;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  __syncthreads();
  return parts[0];
}

__global__ void reduction(const float* x, float* y) {
  const float sum = block_sum(x[blockIdx.x * threads + threadIdx.x]);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

__global__ void masked_softmax(const float* x, float* y) {
  const int index = blockIdx.x * threads + threadIdx.x;
  const float term = expf(threadIdx.x <= blockIdx.x % threads ? x[index] : -INFINITY);
  y[index] = term / block_sum(term);
}

__global__ void functions(const float* x, float* y) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  y[index] = tanhf(x[index]) + logf(x[index]) * powf(x[index], x[0]);
}

int main() {
  std::vector<float> numbers(count);
  for (int k = 0; k < count; ++k) numbers[k] = 1 + k % 97 * 0.01F;
  float *x = nullptr, *y = nullptr;
  if (hipMalloc(&x, count * sizeof *x) || hipMalloc(&y, count * sizeof *y) ||
      hipMemcpy(x, numbers.data(), count * sizeof *x, hipMemcpyHostToDevice) ||
      hipMemset(y, 0, count * sizeof *y)) {
    return 2;
  }
  const auto measure = [&](const char* name, auto kernel, dim3 grid, dim3 block) {
    double best = 1e9;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const std::clock_t start = std::clock();
      kernel<<<grid, block>>>(x, y);
      if (hipGetLastError() || hipDeviceSynchronize()) std::exit(2);
      best = std::min(best, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::printf("%-16s %8.1f ms\n", name, 1000 * best);
  };
  measure("saxpy", saxpy, count / threads, threads);
  measure("tiled product", product, {8, 8}, {tile, tile});
  measure("reduction", reduction, count / threads, threads);
  measure("masked softmax", masked_softmax, count / threads, threads);
  measure("math functions", functions, count / threads / 4, threads);
}
