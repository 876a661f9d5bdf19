// What a hand-written kernel needs of its toolchain, spelled once for HIP and CUDA.
// Include it in device sources only.
#pragma once

#if defined(HIPSWEEP_WITHOUT_HIP)
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __launch_bounds__(...)
#elif defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#include "numeric/bits.hpp"

// Lets a kernel take the address of a large parameter without a copy for each thread.
#if defined(__CUDACC__)
#define HIPSWEEP_IN_PLACE const __attribute__((grid_constant))
#else
#define HIPSWEEP_IN_PLACE const
#endif

namespace hipsweep {

#if defined(HIPSWEEP_WITHOUT_HIP)
__device__ inline u32 work_item() {
  return __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
         __builtin_amdgcn_workitem_id_x();
}
__device__ inline u32 work_items() { return __builtin_amdgcn_grid_size_x(); }
#else
__device__ inline u32 work_item() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u32 work_items() { return gridDim.x * blockDim.x; }
#endif

// Not the headers' atomicAdd, which is under test.
__device__ inline unsigned long long count_up(unsigned long long* counter, unsigned long long by) {
#if defined(__CUDACC__)
  unsigned long long before = 0;
  asm volatile("atom.add.u64 %0, [%1], %2;" : "=l"(before) : "l"(counter), "l"(by) : "memory");
  return before;
#else
  return __hip_atomic_fetch_add(counter, by, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#endif
}

}  // namespace hipsweep
