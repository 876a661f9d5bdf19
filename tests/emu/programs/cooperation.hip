// Work-items that meet: shared memory, barriers and their votes, and a wavefront's ballots and
// shuffles, with lanes that diverge or have left.
#include "check.hpp"

__device__ __noinline__ void wait_in_a_callee() { __syncthreads(); }

__global__ void reverse_and_sum(int* __restrict__ values, int* __restrict__ sums) {
  __shared__ int tile[200], total;
  extern __shared__ int doubled[];
  int* own = values + blockIdx.x * blockDim.x;
  if (threadIdx.x == 0) total = 0;
  tile[threadIdx.x] = own[threadIdx.x];
  doubled[threadIdx.x] = 2 * own[threadIdx.x];
  wait_in_a_callee();
  own[threadIdx.x] = tile[199 - threadIdx.x] + doubled[199 - threadIdx.x];
  atomicAdd(&total, tile[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 7) sums[blockIdx.x] = total;
}

void shared_memory() {
  std::vector<int> values(40 * 200), sums(40);
  for (size_t index = 0; index < values.size(); ++index) values[index] = index;
  reverse_and_sum<<<40, 200, 200 * sizeof(int)>>>(lent(values).data, lent(sums).data);
  for (int block = 0; block < 40; ++block) {
    CHECK(sums[block] == block * 40000 + 19900);
    CHECK(values[block * 200] == 3 * (block * 200 + 199) &&
          values[block * 200 + 199] == 600 * block);
  }
}

__device__ __noinline__ int spaces_of(const void* pointer) {
#ifdef __HIP_DEVICE_COMPILE__
  return __builtin_amdgcn_is_shared(pointer) + 2 * __builtin_amdgcn_is_private(pointer);
#else
  return 0;
#endif
}

// The builtin takes only int. The optimiser makes these forms of it.
__device__ uint64_t first_pair(uint64_t) __asm("llvm.amdgcn.readfirstlane.i64");
__device__ float first_float(float) __asm("llvm.amdgcn.readfirstlane.f32");
__device__ double first_double(double) __asm("llvm.amdgcn.readfirstlane.f64");

struct Seen {
  int count, all, any, none, lane, rotated, butterfly, first, spaces;
  uint64_t divergent, rejoined, in_loop, pair;
  double sum;
};

__global__ void meet(Seen* results) {
  __shared__ int word;
  if (threadIdx.x >= 100) return;
  Seen& seen = results[threadIdx.x];
  seen.spaces = 10 * spaces_of(&word) + spaces_of(results);
  seen.count = __syncthreads_count(threadIdx.x % 4 == 0);
  seen.all = __syncthreads_and(threadIdx.x < 100) + 2 * __syncthreads_and(threadIdx.x < 99);
  seen.any = __syncthreads_or(threadIdx.x == 99);
  seen.none = __syncthreads_or(threadIdx.x == 100);
  seen.lane = __lane_id();
  seen.rotated = __shfl(int(threadIdx.x), seen.lane + 1);
  seen.butterfly = __shfl_xor(double(threadIdx.x), 1);
  if (threadIdx.x % 2 == 1) {
    seen.divergent = __ballot(1);
    seen.first = __builtin_amdgcn_readfirstlane(threadIdx.x);
    // Or the optimiser would read the thread's number, and compute these from it.
    const volatile uint64_t pair = threadIdx.x * 0x100000003ULL;
    const volatile float narrow = threadIdx.x + 0.5F;
    const volatile double wide = threadIdx.x + 0x1p-40;
    seen.pair = first_pair(pair);
    seen.sum = first_float(narrow) + first_double(wide);
  }
  __builtin_amdgcn_wave_barrier();
  seen.rejoined = __ballot(seen.lane < 3);
  for (int round = 0; round <= seen.lane % 2; ++round) seen.in_loop = __ballot(1);
}

void votes_and_shuffles() {
  int width = 0;
  SUCCEEDS(hipDeviceGetAttribute(&width, hipDeviceAttributeWarpSize, 0));
  std::vector<Seen> results(100);
  meet<<<1, 128>>>(lent(results).data);
  SUCCEEDS(hipGetLastError());
  for (int item = 0; item < 100; ++item) {
    const Seen& seen = results[item];
    const int start = item / width * width, lanes = std::min(width, 100 - start);
    const uint64_t active = ~uint64_t{0} >> (64 - lanes), odd = active & 0xAAAAAAAAAAAAAAAA;
    CHECK(seen.count == 25 && seen.all == 1 && seen.any == 1 && seen.none == 0 &&
          seen.spaces == 10);
    CHECK(seen.lane == item % width && seen.butterfly == (item ^ 1) && seen.rejoined == 7);
    CHECK(seen.rotated == (item == 99 ? 0 : start + (item + 1) % width));
    CHECK(seen.in_loop == (item % 2 == 1 ? odd : active));
    if (item % 2 == 0) continue;
    CHECK(seen.divergent == odd && seen.first == start + 1);
    CHECK(seen.pair == seen.first * 0x100000003ULL && seen.sum == 2 * seen.first + 0.5 + 0x1p-40);
  }
}

int main() {
  shared_memory();
  votes_and_shuffles();
  return verdict();
}
