// Kernels with one bug each; the program's argument chooses one. A comment at the end of a line
// gives the bug's name, the kind of finding that must name this line, and some words of that
// finding.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

// clang-format off
constexpr int n = 256;
using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Half8 = _Float16 __attribute__((ext_vector_type(8)));
using Half16 = _Float16 __attribute__((ext_vector_type(16)));
using Float4 = float __attribute__((ext_vector_type(4)));
using Float8 = float __attribute__((ext_vector_type(8)));

__device__ int table[4], neighbour[4];

__global__ void past(float* p) { p[threadIdx.x + 1] = 1; }  // past bad-address: thread (255, 0, 0) writes 4 bytes at offset 1024 of a device allocation of 1024 bytes
__global__ void before(float* p) { p[0] = p[-2]; }  // before bad-address: reads 4 bytes, starting 8 bytes before a device allocation
__global__ void freed(float* p) { p[threadIdx.x] = 1; }  // freed bad-address: of 1024 bytes that was freed
__global__ void null(float* p) { p[threadIdx.x] = 1; }  // null bad-address: through a null pointer
__global__ void host(float* p) { p[threadIdx.x] = 1; }  // host bad-address: in host memory
__global__ void in_header(float* p, int k) {
  atomicAdd(p + k, 1.0F);  // in_header bad-address: kernel in_header, block (0, 0, 0)
}
__global__ void variable(int k) { table[k] = neighbour[0]; }  // variable bad-address: the variable table of 16 bytes
__global__ void last_variable(int k) { table[0] = neighbour[k]; }  // last_variable bad-address: at offset 16 of the variable neighbour
__global__ void shared(float* p) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = p[0];  // shared bad-address: at offset 256 of the block's 256 bytes of shared memory
  __syncthreads();
  p[threadIdx.x] = tile[0];
}
__global__ void stack(float* p, int k) {
  volatile float own[8] = {};
  p[0] = own[k];  // stack bad-address: of private memory
}
__device__ __noinline__ int deep(int k) { volatile int own[8] = {k}; return k == 0 ? 0 : deep(k - 1) ^ own[k % 8]; }  // recursion bad-address: the stack has overflowed
__global__ void recursion(float* p, int k) { p[0] = deep(k); }
__global__ void call(void (*function)()) { function(); }  // call bad-address: which is no device function

__global__ void unset_input(const float* x, float* y) {
  const float scaled = 2 * x[threadIdx.x];  // unset_input uninitialised: from global memory
  y[threadIdx.x] = scaled;
}
__global__ void unset_integer(const int* x, int* y) {
  y[threadIdx.x] = 2 * x[threadIdx.x];  // unset_integer uninitialised: from global memory
}
__global__ void unset_total(const float* x, float* total) {
  unsafeAtomicAdd(total, x[threadIdx.x]);  // unset_total uninitialised: from global memory
}
__global__ void unset_flag(const int* flags, float* y) {
  if (flags[threadIdx.x] == 5) y[threadIdx.x] = 1;  // unset_flag uninitialised: a branch depends on it
}
__global__ void unset_uniform(const int* __restrict__ flags, float* __restrict__ y) {
  if (flags[0] == 5) y[threadIdx.x] = 1;  // unset_uniform uninitialised: from global memory
}
__global__ void unset_index(const unsigned char* indices, float* y) {
  y[indices[threadIdx.x]] = 1;  // unset_index uninitialised: an address depends on it
}
__global__ void unset_shared(float* y) {
  __shared__ float tile[n];
  if (threadIdx.x < n - 1) tile[threadIdx.x] = y[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = fmaxf(tile[n - 1 - threadIdx.x], 3);  // unset_shared uninitialised: thread (0, 0, 0) uses a value from shared memory
}
__global__ void unset_local(float* y, int k) {
  volatile float own[4];
  own[0] = 1;
  y[0] = own[k] + 1;  // unset_local uninitialised: from private memory
}
__device__ __noinline__ float in_frame(bool sets) {
  volatile float own;
  if (sets) own = 1;
  return own + 1;  // unset_again uninitialised: from private memory
}
__global__ void unset_again(float* y) { y[0] = in_frame(y[2] == 0), y[1] = in_frame(y[2] != 0); }
__global__ void unset_register(float* y) {
  float x;
  asm volatile("v_add_f32 %0, 1.0, v60" : "=v"(x) : : "v60");  // unset_register uninitialised: from a register
  y[0] = x;
}
__global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void unset_copy(const __half* x, float* y) {
  y[threadIdx.x] = __half2float(x[threadIdx.x]);  // unset_copy uninitialised: from global memory
}

__global__ void early_read(float* y) {
  __shared__ float tile[n];
  tile[threadIdx.x] = y[threadIdx.x];
  y[threadIdx.x] = tile[n - 1 - threadIdx.x];  // early_read race: writes it here
}
__global__ void early_write(float* y, int rounds) {
  __shared__ float tile[n];
  float sum = 0;
  for (int k = 0; k < rounds; ++k) {
    tile[threadIdx.x] = y[threadIdx.x];
    __syncthreads();
    sum += tile[(threadIdx.x + 64) % n];  // early_write race: which another wave writes
  }
  y[threadIdx.x] = sum;
}
__global__ void two_writes(float* y) {
  __shared__ short last[2];
  last[threadIdx.x % 2] = threadIdx.x;  // two_writes race: writes offset 0
  __syncthreads();
  y[0] = last[threadIdx.x % 2];
}
__global__ void early_count(float* y) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, threadIdx.x);
  y[threadIdx.x] = count;  // early_count race: updates it here
}

// In these, x[k] is k.
__global__ void quotient(const float* x, float* y) {
  const float ratio = x[threadIdx.x] / x[0];  // quotient nan: makes a NaN from 0 / 0
  y[threadIdx.x] = ratio * 3 + 1;
}
__global__ void product(const float* x, float* y) {
  const float large = x[threadIdx.x] * 1e37F;  // product overflow: 35
  y[threadIdx.x] = fmaxf(large, 1);
}
__global__ void softmax(const float* x, float* y) {
  __shared__ float terms[n];
  const float term = expf(x[threadIdx.x]);  // softmax nan: expf makes an infinity
  terms[threadIdx.x] = term;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += terms[k];
  y[threadIdx.x] = term / sum;
}
__global__ void root(const float* x, float* y) {
  float own = sqrtf(x[threadIdx.x] - 1);  // root nan: thread (0, 0, 0)
  own += __shfl_xor(own, 5);
  if (threadIdx.x == 5) y[0] = own;
}
__global__ void logarithm(const float* x, double* y) {
  y[0] = log(double(x[threadIdx.x]));  // logarithm overflow: makes an infinity
}
__global__ void power(const float* x, float* y) {
  y[0] = powf(-x[2], x[1] / 2);  // power nan: makes a NaN
}
__global__ void masked(const float* x, float* y) {
  const float score = x[threadIdx.x] < 300 ? -INFINITY : x[1];
  const float most = fmaxf(score, __shfl_xor(score, 1));
  y[threadIdx.x] = expf(score - most);  // masked nan: -inf and
}
__global__ void narrowed(const float* x, __half2* y) {
  const __half large = __float2half(x[threadIdx.x] * 1000);  // narrowed overflow: makes an infinity
  y[threadIdx.x] = __halves2half2(__float2half(1), large);
}
__global__ void bfloat(const float* x, __hip_bfloat16* y) {
  const float scale = rsqrtf(x[threadIdx.x]);  // bfloat overflow: makes an infinity from 0
  y[threadIdx.x] = __float2bfloat16(scale);
}
__global__ void summed(float* y) {
  unsafeAtomicAdd(y + threadIdx.x / 2, 3e38F);  // summed overflow: 3e+38 and 3e+38
}
__global__ void greatest(const float* x, float* y) {
  atomicMax(y, 1 / x[threadIdx.x]);  // greatest overflow: from 1 / 0
}
__global__ void matrix(const float* x, float* y) {
  const _Float16 a = threadIdx.x % 16 == 3 ? _Float16(INFINITY) : _Float16(1), b = x[threadIdx.x % 16];
#if defined(__GFX12__)
  y[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(Half8(a), Half8(b), Float8(2))[3];  // matrix nan: inf * 0 + 2, at row 3, column 0 and k = 0
#elif defined(__GFX11__)
  y[threadIdx.x] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Half16(a), Half16(b), Float8(2))[1];  // matrix nan: inf * 0 + 2, at row 3, column 0 and k = 0
#elif defined(__GFX9__)
  y[threadIdx.x] = __builtin_amdgcn_mfma_f32_16x16x16f16(Half4(a), Half4(b), Float4(2), 0, 0, 0)[3];  // matrix nan: inf * 0 + 2, at row 3, column 0 and k = 0
#endif
}

int main(int, char** words) {
  std::vector<float> numbers(2 * n);
  for (int k = 0; k < n; ++k) numbers[k] = k;
  float *x, *y, *unset;
  for (float** each : {&x, &y, &unset}) (void)hipMalloc(each, n * sizeof(float));
  (void)hipMemcpy(x, numbers.data(), n * sizeof(float), hipMemcpyHostToDevice);
  (void)hipMemset(y, 0, n * sizeof(float));
  const std::map<std::string, std::function<void()>> bugs{
      {"past", [&] { past<<<1, n>>>(y); }},
      {"before", [&] { before<<<1, 1>>>(y); }},
      {"freed", [&] { (void)hipFree(y), (void)hipMalloc(&x, n * sizeof(float)), freed<<<1, n>>>(y); }},
      {"null", [&] { null<<<1, n>>>(nullptr); }},
      {"host", [&] { host<<<1, n>>>(numbers.data()); }},
      {"in_header", [&] { in_header<<<1, 1>>>(y, n); }},
      {"variable", [&] { variable<<<1, 1>>>(-1); }},
      {"last_variable", [&] { last_variable<<<1, 1>>>(4); }},
      {"shared", [&] { shared<<<1, n, n>>>(y); }},
      {"stack", [&] { stack<<<1, 1>>>(y, 100000); }},
      {"recursion", [&] { recursion<<<1, 1>>>(y, 100000); }},
      {"call", [&] { call<<<1, 1>>>(nullptr); }},
      {"long_copy", [&] { if (hipMemcpy(y, numbers.data(), 8 * n, hipMemcpyHostToDevice) != hipErrorInvalidValue) abort(); }},  // long_copy bad-address: a copy writes 2048 bytes at offset 0
      {"long_fill", [&] { if (hipMemset(y + 1, 0, 4 * n) != hipErrorInvalidValue) abort(); }},  // long_fill bad-address: a fill writes 1024 bytes at offset 4
      {"long_symbol", [&] { if (hipMemcpyToSymbol(HIP_SYMBOL(table), numbers.data(), 20) != hipErrorInvalidValue) abort(); }},  // long_symbol bad-address: past the end of a variable of 16 bytes
      {"unset_input", [&] { unset_input<<<4, n>>>(unset, y); }},
      {"unset_integer", [&] { unset_integer<<<1, n>>>((int*)unset, (int*)y); }},
      {"unset_total", [&] { unset_total<<<1, n>>>(x, unset); }},
      {"unset_flag", [&] { unset_flag<<<1, n>>>((int*)unset, y); }},
      {"unset_uniform", [&] { unset_uniform<<<1, n>>>((int*)unset, y); }},
      {"unset_index", [&] { unset_index<<<1, n>>>((unsigned char*)unset, y); }},
      {"unset_shared", [&] { unset_shared<<<1, n>>>(y); }},
      {"unset_local", [&] { unset_local<<<1, 1>>>(y, 2); }},
      {"unset_again", [&] { unset_again<<<1, 1>>>(y); }},
      {"unset_register", [&] { unset_register<<<1, 1>>>(y); }},
      {"unset_copy", [&] { copy<<<1, n>>>(unset, y), (void)hipMemcpy(x, y, 4 * n, hipMemcpyDefault), unset_copy<<<1, n>>>((__half*)x, y); }},
      {"early_read", [&] { early_read<<<2, n>>>(y); }},
      {"early_write", [&] { early_write<<<1, n>>>(y, 2); }},
      {"two_writes", [&] { two_writes<<<1, n>>>(y); }},
      {"early_count", [&] { early_count<<<1, n>>>(y); }},
      {"quotient", [&] { quotient<<<3, 1>>>(x, y); }},
      {"product", [&] { product<<<1, n>>>(x, y); }},
      {"softmax", [&] { softmax<<<1, n>>>(x, y); }},
      {"root", [&] { root<<<1, n>>>(x, y); }},
      {"logarithm", [&] { logarithm<<<1, 1>>>(x, (double*)y); }},
      {"power", [&] { power<<<1, 1>>>(x, y); }},
      {"masked", [&] { masked<<<1, n>>>(x, y); }},
      {"narrowed", [&] { narrowed<<<1, n>>>(x, (__half2*)y); }},
      {"bfloat", [&] { bfloat<<<1, n>>>(x, (__hip_bfloat16*)y); }},
      {"summed", [&] { summed<<<1, 2>>>(y); }},
      {"greatest", [&] { greatest<<<1, n>>>(x, y); }},
      {"matrix", [&] { matrix<<<1, 64>>>(x, y); }},
  };
  bugs.at(words[1])();
  return words[2] != nullptr ? std::stoi(words[2]) : 0;
}
