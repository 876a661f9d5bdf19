// Things go wrong here, and the program takes no notice. Its argument chooses which.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <string>

// The compiler reads the weights with one scalar load of four words, whether it needs three or
// four.
template <int taps>
__global__ void filter(const float4* __restrict__ weights, float* __restrict__ y) {
  const float4 w = *weights;
  const float x = threadIdx.x;
  y[threadIdx.x] = ((w.x * x + w.y) * x + w.z) * x + (taps == 4 ? w.w : 0);
}

extern "C" __global__ void halt() { asm volatile("s_sendmsghalt 1"); }

int main(int, char** words) {
  const std::string choice = words[1];
  float4* weights = nullptr;
  float* y = nullptr;
  (void)hipMalloc(&weights, 3 * sizeof(float));
  (void)hipMemset(weights, 0, 3 * sizeof(float));
  (void)hipMalloc(&y, 64 * sizeof(float));
  if (choice == "three") filter<3><<<1, 64>>>(weights, y);
  if (choice == "four") filter<4><<<1, 64>>>(weights, y);
  if (choice == "halt") halt<<<1, 1>>>();
  if (choice == "large") halt<<<1, 2048>>>();
  std::quick_exit(0);  // it skips the handler by which the simulator changes the status
}
