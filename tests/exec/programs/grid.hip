// Passes numbers round a ring of blocks, which is right only if every block waits for all others.
// It prints the architecture that ran, and the size of its waves.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int blocks = 7, block_size = 96, items = blocks * block_size, turns = 3;

__global__ void rotate(int* values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const int own = grid.thread_rank();
  values[own] = own;
  for (int turn = 0; turn < turns; ++turn) {
    grid.sync();
    const int next = values[(own + block_size) % items];
    grid.sync();
    values[own] = next;
  }
  if (own == 0) values[items] = warpSize;
}

int main(int count, char** /*words*/) {
  int* values = nullptr;
  void* arguments[] = {static_cast<void*>(&values)};
  hipDeviceProp_t device;
  if (hipMallocManaged(&values, (items + 1) * sizeof *values) ||
      hipGetDeviceProperties(&device, 0) || device.cooperativeLaunch == 0) {
    return 3;
  }
  if (count > 1) rotate<<<blocks, block_size>>>(values);  // a mistake
  if (hipLaunchCooperativeKernel(rotate, 1 << 20, block_size, arguments, 0, nullptr) !=
          hipErrorCooperativeLaunchTooLarge ||
      hipLaunchCooperativeKernel(rotate, blocks, block_size, arguments, 0, nullptr)) {
    return 4;
  }
  for (int item = 0; item < items; ++item) {
    if (values[item] != (item + turns * block_size) % items) return 5;
  }
  std::printf("%s %d\n", device.gcnArchName, values[items]);
}
