// Kernels for loading by name: some that emu can run, and some that reach what it does not model.
// loader.hip launches them.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

__device__ int variable = 41;
extern "C" __device__ float missing_function(float);

template <typename T>
using Pointer = T*;

#define KERNEL(name, type, value)                                                             \
  extern "C" __global__ void name(Pointer<const type> a, Pointer<type> out, unsigned count) { \
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                                 \
    if (i < count) out[i] = value;                                                            \
  }

KERNEL(add_variable, int, a[i] + variable)
KERNEL(half_fma, __half, __hfma(a[i], a[i], out[i]))
KERNEL(half_less, __half, __ushort_as_half(__hlt(a[i], out[i])))
KERNEL(reciprocal, float, __builtin_amdgcn_rcpf(a[i]))
KERNEL(cube, float, __builtin_amdgcn_cubeid(a[i], out[i], 1))
KERNEL(missing, float, missing_function(a[i]))

extern "C" __global__ void assembly() { asm volatile("s_nop 0"); }

extern "C" __global__ __attribute__((annotate("hipsweep.scalar"))) void opted_out(float* out) {
  out[threadIdx.x] *= 2;
}

extern "C" __global__ void pair_sweep(unsigned* sums) {
  unsigned sum = 0;
  for (unsigned b = 0; b < 65536; ++b) {
    const __half2 pair = __halves2half2(__ushort_as_half(b), __ushort_as_half(threadIdx.x));
    sum += __half_as_ushort(__high2half(__hadd2(pair, __lowhigh2highlow(pair))));
  }
  sums[threadIdx.x] = sum;
}
