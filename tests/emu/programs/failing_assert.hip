// A device assertion that fails in one work-item. The process must end with its message, after what
// the device printed before it.
#include <hip/hip_runtime.h>

#include <cassert>

__global__ void insist(unsigned forbidden) {
  if (threadIdx.x == 0) printf("before\n");
  assert(threadIdx.x % 100 != forbidden);
}

int main() { insist<<<1, 64>>>(5); }
