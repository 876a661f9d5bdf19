// Kernels with no bug, which do what a careless check would report: they copy padding, calculate on
// junk and drop it, mask with -INFINITY, pass on a NaN, and share memory within a wave.
#include <hip/hip_fp16.h>

#include "../../emu/programs/check.hpp"

constexpr int n = 256;

template <class T>
T* unset(int count) {
  T* memory = nullptr;
  SUCCEEDS(hipMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* memory = unset<T>(values.size());
  SUCCEEDS(hipMemcpy(memory, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
  return memory;
}

template <class T>
T element(const T* memory, int index) {
  T value;
  SUCCEEDS(hipMemcpy(&value, memory + index, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

struct alignas(16) Padded {
  char tag;
  unsigned small : 3, never_set : 5;
  double value;
};

__global__ void fill(Padded* items) {
  items[threadIdx.x].tag = 1;
  items[threadIdx.x].small = threadIdx.x % 8;
  items[threadIdx.x].value = threadIdx.x;
}

__global__ void reverse(const Padded* from, Padded* to, float* sums) {
  __shared__ Padded tile[n];
  tile[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  Padded own = tile[n - 1 - threadIdx.x];
  if (own.small > 3) ++own.tag;
  to[threadIdx.x] = own;
  sums[threadIdx.x] = own.tag + own.small + own.value;
}

void padding() {
  Padded *from = unset<Padded>(n), *to = unset<Padded>(n);
  float* sums = unset<float>(n);
  fill<<<1, n>>>(from);
  reverse<<<1, n>>>(from, to, sums);
  CHECK(element(sums, 0) == 2 + 7 + 255);
}

// The parts of a tile beyond the matrices are never written, and their products never stored.
__global__ void product(const __half* a, const __half* b, float* c, int size) {
  __shared__ __half left[16][16], right[16][17];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y,
            column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < size; first += 16) {
    if (row < size) left[y][x] = first + x < size ? a[row * size + first + x] : __half(0.0F);
    if (column < size)
      right[x][y] = first + y < size ? b[(first + y) * size + column] : __half(0.0F);
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += __half2float(left[y][k]) * __half2float(right[x][k]);
    __syncthreads();
  }
  if (row < size && column < size) c[row * size + column] = sum;
}

void tiles() {
  const __half* twos = uploaded(std::vector<__half>(21 * 21, __half(2.0F)));
  float* c = unset<float>(21 * 21);
  product<<<dim3(2, 2), dim3(16, 16)>>>(twos, twos, c, 21);
  CHECK(element(c, 21 * 21 - 1) == 84);
}

template <class Combine>
__device__ float across_block(float x, Combine combine) {
  __shared__ float parts[n / 32];
  for (int apart = warpSize / 2; apart > 0; apart /= 2) x = combine(x, __shfl_xor(x, apart));
  __syncthreads();
  if (threadIdx.x % warpSize == 0) parts[threadIdx.x / warpSize] = x;
  __syncthreads();
  x = parts[0];
  for (int k = 1; k < n / warpSize; ++k) x = combine(x, parts[k]);
  return x;
}

__global__ void causal_softmax(const float* x, float* scores, float* y) {
  const float score = threadIdx.x <= blockIdx.x ? x[threadIdx.x] : -INFINITY;
  scores[blockIdx.x * n + threadIdx.x] = score * 0.5F;
  const float term =
      expf(score - across_block(score, [](float a, float b) { return fmaxf(a, b); }));
  y[blockIdx.x * n + threadIdx.x] =
      term / across_block(term, [](float a, float b) { return a + b; });
}

void softmax() {
  float *scores = unset<float>(4 * n), *y = unset<float>(4 * n);
  causal_softmax<<<4, n>>>(uploaded(std::vector<float>(n, 500)), scores, y);
  CHECK(element(y, 3 * n) == 0.25F && element(scores, 1) == -INFINITY);
}

// No result here is special unless the argument is. Many are reached by way of one that is.
template <class T>
__global__ void functions(const T* arguments, T* results) {
  const T x = arguments[threadIdx.x], size = fabs(x);
  const T all[] = {x + 1,
                   1 / (1 + exp(-x)),
                   exp(-size),
                   tanh(x),
                   sqrt(size),
                   cbrt(x),
                   erf(x),
                   atan(x),
                   log(size + 1),
                   log1p(size),
                   pow(size, T(0.5)),
                   hypot(x, T(1)),
                   asinh(x),
                   x != 0 ? 1 / (size + 1) / x : 0,
                   x > 1 ? acosh(x) : T(NAN),
                   x > 0 ? log(x) : -T(INFINITY),
                   isinf(x) ? 0 : sin(x),
                   fmin(exp(x), T(7)),
                   isfinite(x) ? 0 : exp(x),
                   isfinite(x) ? 0 : pow(x, arguments[2])};
  for (const T result : all) *(results++ + 20 * threadIdx.x) = result;
}

template <class T>
void math() {
  const std::vector<T> arguments{0, -0.0, 2, -1, 1e-30, 1000, -1000, 1e30, -1e30, INFINITY, NAN};
  T* results = unset<T>(20 * arguments.size());
  functions<<<1, arguments.size()>>>(uploaded(arguments), results);
  CHECK(element(results, 20 * 6 + 1) == 0 && std::isnan(element(results, 20 * 10)));
}

__global__ void sharing(float* results) {
  __shared__ int found, bins[4], lock, guarded;
  __shared__ double most;
  __shared__ uint8_t bytes[n];
  found = lock = guarded = 0;
  if (threadIdx.x < 4) bins[threadIdx.x] = most = 0;
  __syncthreads();
  if (threadIdx.x % 50 == 0) found = 1;
  atomicAdd(&bins[threadIdx.x % 4], 1);
  atomicMax(&most, double(threadIdx.x));
  bytes[threadIdx.x % 64 * 4 + threadIdx.x / 64] = 1;
  __builtin_amdgcn_wave_barrier();
  const int beside = ((volatile uint8_t*)bytes)[(threadIdx.x ^ 1) % 64 * 4 + threadIdx.x / 64];
  if (threadIdx.x % warpSize == 0) {
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    __threadfence_block();
    ++guarded;
    __threadfence_block();
    atomicExch(&lock, 0);
  }
  __syncthreads();
  results[threadIdx.x] = found + bins[3] + most + beside + guarded * warpSize;
  if (threadIdx.x == 0) printf("%d %s %.1f\n", found, "and", most);
}

int main() {
  padding();
  tiles();
  softmax();
  math<float>();
  math<double>();
  float* results = unset<float>(n);
  sharing<<<1, n>>>(results);
  CHECK(element(results, 9) == 1 + 64 + 255 + 1 + n);
  return verdict();
}
