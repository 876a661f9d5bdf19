// What a hand-written kernel needs of its toolchain, spelled once for HIP and CUDA.
// Include it in device sources only.
#pragma once

#if defined(__HIP__)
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

__device__ inline u32 work_item() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u32 work_items() { return gridDim.x * blockDim.x; }

}  // namespace hipsweep
