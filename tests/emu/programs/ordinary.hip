// An ordinary HIP program: launches, memory, symbols, streams, errors, atomics and device printf.
// It uses only what it could use on a GPU.
#include <algorithm>
#include <cassert>

#include "check.hpp"

__constant__ int scale[2];
__device__ int launches = 40;
__managed__ int managed = 5;

template <typename T>
T* managed_array(size_t count) {
  T* array = nullptr;
  SUCCEEDS(hipMallocManaged(&array, count * sizeof(T)));
  SUCCEEDS(hipMemset(array, 0, count * sizeof(T)));
  return array;
}

__global__ void saxpy(int count, float a, const float* x, float* y) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) y[index] += a * x[index];
}

void copies_and_launches() {
  std::vector<float> x(1001, 2), y(1001, 1);
  float *device_x = nullptr, *device_y = nullptr;
  const size_t bytes = x.size() * sizeof(float);
  hipStream_t stream;
  hipEvent_t start, stop;
  SUCCEEDS(hipStreamCreate(&stream));
  SUCCEEDS(hipEventCreate(&start));
  SUCCEEDS(hipEventCreate(&stop));
  SUCCEEDS(hipMalloc(&device_x, bytes));
  SUCCEEDS(hipMalloc(&device_y, bytes));
  SUCCEEDS(hipMemcpy(device_x, x.data(), bytes, hipMemcpyHostToDevice));
  SUCCEEDS(hipMemcpyAsync(device_y, y.data(), bytes, hipMemcpyHostToDevice, stream));
  SUCCEEDS(hipEventRecord(start, stream));
  saxpy<<<11, 100, 0, stream>>>(1000, 3, device_x, device_y);
  hipLaunchKernelGGL(saxpy, dim3(4), dim3(256), 0, stream, 1000, 1.0F, device_x, device_y);
  SUCCEEDS(hipEventRecord(stop, stream));
  SUCCEEDS(hipStreamSynchronize(stream));
  SUCCEEDS(hipMemcpy(y.data(), device_y, bytes, hipMemcpyDeviceToHost));
  CHECK(std::count(y.begin(), y.end(), 9) == 1000 && y.back() == 1);
  float milliseconds = -1;
  SUCCEEDS(hipEventElapsedTime(&milliseconds, start, stop));
  CHECK(milliseconds >= 0);
  SUCCEEDS(hipFree(device_x));
  CHECK(hipFree(device_x) == hipErrorInvalidValue && hipGetLastError() == hipErrorInvalidValue);
}

__device__ __noinline__ unsigned flat_thread() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

struct Offsets {
  char tag;
  double values[3];
};

__global__ void number_items(Offsets offsets, bool doubled, int* numbers) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned index = block * blockDim.x * blockDim.y * blockDim.z + flat_thread();
  numbers[index] += (doubled ? 2 : 1) * index + offsets.values[index % 3] + fibonacci(offsets.tag);
}

void three_dimensions_calls_and_structures() {
  int* numbers = managed_array<int>(720);
  number_items<<<dim3(2, 3, 4), dim3(5, 3, 2)>>>({10, {100, 200, 300}}, true, numbers);
  SUCCEEDS(hipDeviceSynchronize());
  for (int index = 0; index < 720; ++index)
    CHECK(numbers[index] == 2 * index + 100 * (index % 3 + 1) + 55);
}

__global__ void read_packet(unsigned* sizes) {
#ifdef __HIP_DEVICE_COMPILE__
  const auto* packet = (const uint16_t*)__builtin_amdgcn_dispatch_ptr();
  sizes[0] = packet[3];  // workgroup_size_y in HSA's layout
  sizes[1] = __builtin_amdgcn_grid_size_y();
  sizes[2] = __builtin_amdgcn_wavefrontsize();
#endif
}

void dispatch_packet() {
  unsigned* sizes = managed_array<unsigned>(3);
  read_packet<<<dim3(1, 7), dim3(2, 3)>>>(sizes);
  hipDeviceProp_t device;
  SUCCEEDS(hipGetDeviceProperties(&device, 0));
  SUCCEEDS(hipDeviceSynchronize());
  CHECK(sizes[0] == 3 && sizes[1] == 21 && sizes[2] == device.warpSize);
}

__global__ void use_symbols() {
  int* boxed = new int(scale[1]);
  const uint64_t before = wall_clock64();
  __builtin_amdgcn_s_sleep(1);
  assert(wall_clock64() >= before && before != 0 && clock64() != 0);
  printf("device says %d %.2f %s\n", *boxed, 1.75F, "done");
#ifdef __GFX9__
  assert(__builtin_amdgcn_s_memtime() != 0 && __builtin_amdgcn_s_memrealtime() >= before);
  assert(__builtin_readsteadycounter() >= before);
#endif
  launches += *boxed;
  managed *= 2;
  delete boxed;
}

void symbols() {
  const int values[] = {1, 2};
  int result = 0;
  SUCCEEDS(hipMemcpyToSymbol(HIP_SYMBOL(scale), values, sizeof values));
  ++managed;
  use_symbols<<<1, 1>>>();
  SUCCEEDS(hipMemcpyFromSymbol(&result, HIP_SYMBOL(launches), sizeof result));
  CHECK(result == 42 && managed == 12);
}

struct Totals {
  unsigned count, wrapped;
  float sum, unsafe_sum;
  double largest;
  Half halves[2];
};

__global__ void contend(Totals* totals) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals->count, 1);
  atomicInc(&totals->wrapped, 999);
  atomicAdd(&totals->sum, 0.5F);
  unsafeAtomicAdd(&totals->unsafe_sum, 2.0F);
  atomicMax(&totals->largest, double(index));
  if (index % 64 == 0)
    __hip_atomic_fetch_add(&totals->halves[1], Half(1), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

void atomics() {
  Totals* totals = managed_array<Totals>(1);
  contend<<<256, 256>>>(totals);
  SUCCEEDS(hipDeviceSynchronize());
  CHECK(totals->count == 65536 && totals->wrapped == 536 && totals->sum == 32768 &&
        totals->unsafe_sum == 131072);
  CHECK(totals->largest == 65535 && totals->halves[0] == 0 && totals->halves[1] == 1024);
}

__global__ __launch_bounds__(64) void bounded() {}

void bad_launches() {
  bounded<<<1, 2000>>>();
  CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
  SUCCEEDS(hipGetLastError());
  bounded<<<0, 1>>>();
  CHECK(std::strcmp(hipGetErrorName(hipGetLastError()), "hipErrorInvalidConfiguration") == 0);
  bounded<<<1, 128>>>();
  CHECK(hipGetLastError() == hipErrorLaunchFailure);
}

int main() {
  copies_and_launches();
  three_dimensions_calls_and_structures();
  dispatch_packet();
  symbols();
  atomics();
  bad_launches();
  return verdict();
}
