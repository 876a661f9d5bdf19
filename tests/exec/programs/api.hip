// The stand-in runtime's calls, each held to what HIP documents.
#include <hip/hip_bf16.h>
#include <hip/hip_runtime.h>

#include <numeric>

#include "../../emu/programs/check.hpp"

#define FAILS(error, ...) CHECK((__VA_ARGS__) == (error) && hipGetLastError() == (error))

__global__ void add(int* values, int addend) { values[threadIdx.x] += addend; }

__global__ __launch_bounds__(128) void reverse(int* values) {
  __shared__ int held[4096];
  held[threadIdx.x * 32] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = held[(blockDim.x - 1 - threadIdx.x) * 32];
}

int read(const int* on_device) {
  int value = 0;
  SUCCEEDS(hipMemcpy(&value, on_device, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

void bf16_on_the_host() {
  const volatile float tie = 1.01171875F;
  CHECK(bits(static_cast<__bf16>(tie)) == 0x3F82 && float(__float2bfloat16(tie)) == 1.015625F);
}

void device() {
  hipDeviceProp_t properties;
  int major = 0, can = 1;
  SUCCEEDS(hipGetDeviceProperties(&properties, 0));
  SUCCEEDS(hipDeviceGetAttribute(&major, hipDeviceAttributeComputeCapabilityMajor, 0));
  CHECK(major == 9 && properties.major == 9 && properties.minor == 4);
  SUCCEEDS(hipDeviceCanAccessPeer(&can, 0, 0));
  CHECK(can == 0 && hipGetStreamDeviceId(nullptr) == 0);
  FAILS(hipErrorInvalidDevice, hipDeviceCanAccessPeer(&can, 0, 1));
  CHECK(std::strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady") == 0);
  hipIpcMemHandle_t handle;
  for (int turn = 0; turn < 2; ++turn)
    FAILS(hipErrorNotSupported, hipIpcGetMemHandle(&handle, nullptr));
}

void boxes() {
  int host[3][5], back[2][2] = {};
  std::iota(host[0], host[0] + 15, 0);
  char* rows = nullptr;
  size_t pitch = 0;
  SUCCEEDS(hipMallocPitch(reinterpret_cast<void**>(&rows), &pitch, sizeof host[0], 3));
  CHECK(pitch == 256);
  SUCCEEDS(hipMemcpy2D(rows, pitch, host, sizeof host[0], sizeof host[0], 3, hipMemcpyDefault));
  SUCCEEDS(hipMemset2D(rows + pitch + 4, pitch, 0, 4, 2));
  hipMemcpy3DParms corner{};
  corner.srcPtr = make_hipPitchedPtr(rows, pitch, 5, 3);
  corner.srcPos = make_hipPos(4, 1, 0);
  corner.dstPtr = make_hipPitchedPtr(back, sizeof back[0], 2, 2);
  corner.extent = make_hipExtent(sizeof back[0], 2, 1);
  SUCCEEDS(hipMemcpy3D(&corner));
  CHECK(back[0][0] == 0 && back[0][1] == 7 && back[1][0] == 0 && back[1][1] == 12);
  FAILS(hipErrorInvalidPitchValue, hipMemcpy2D(rows, 4, host, 20, 8, 2, hipMemcpyDefault));
  SUCCEEDS(hipMemsetD16(rows, 0x1234, 3));
  CHECK(read(reinterpret_cast<int*>(rows)) == 0x12341234);
  CHECK(read(reinterpret_cast<int*>(rows) + 1) == 0x1234);

  hipPointerAttribute_t facts;
  SUCCEEDS(hipPointerGetAttributes(&facts, rows + 9));
  CHECK(facts.type == hipMemoryTypeDevice && facts.devicePointer == rows + 9);
  SUCCEEDS(hipPointerGetAttributes(&facts, host));
  CHECK(facts.type == hipMemoryTypeUnregistered);
  SUCCEEDS(hipHostRegister(host, sizeof host, 0));
  SUCCEEDS(hipPointerGetAttributes(&facts, host));
  CHECK(facts.type == hipMemoryTypeHost);
  SUCCEEDS(hipHostUnregister(host));
}

// One buffer lies across two pieces, which are the same memory.
void mappings() {
  const hipMemAllocationProp kind{};
  hipMemGenericAllocationHandle_t memory;
  size_t piece = 0;
  char* start = nullptr;
  SUCCEEDS(hipMemGetAllocationGranularity(&piece, &kind, hipMemAllocationGranularityMinimum));
  SUCCEEDS(hipMemAddressReserve(reinterpret_cast<void**>(&start), 3 * piece, 1 << 21, nullptr, 0));
  CHECK(reinterpret_cast<uintptr_t>(start) % (1 << 21) == 0);
  SUCCEEDS(hipMemCreate(&memory, piece, &kind, 0));
  for (char* at : {start, start + piece}) SUCCEEDS(hipMemMap(at, piece, 0, memory, 0));
  FAILS(hipErrorInvalidValue, hipMemMap(start, piece, 0, memory, 0));
  SUCCEEDS(hipMemRelease(memory));
  auto* const across = reinterpret_cast<int*>(start + piece) - 1;
  SUCCEEDS(hipMemsetD32(across, 4, 2));
  add<<<1, 2>>>(across, 1);
  CHECK(read(reinterpret_cast<int*>(start)) == 5);
  SUCCEEDS(hipMemUnmap(start, 2 * piece));
  SUCCEEDS(hipMemAddressFree(start, 3 * piece));
}

void attributes() {
  const auto* const kernel = reinterpret_cast<const void*>(reverse);
  hipFuncAttributes facts;
  int blocks = 0, size = 0;
  SUCCEEDS(hipFuncGetAttributes(&facts, kernel));
  CHECK(facts.maxThreadsPerBlock == 128 && facts.sharedSizeBytes == 16384 && facts.numRegs > 0);
  SUCCEEDS(hipFuncSetAttribute(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, 49152));
  FAILS(hipErrorInvalidValue,
        hipFuncSetAttribute(kernel, hipFuncAttributeMaxDynamicSharedMemorySize, 49153));
  SUCCEEDS(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 128, 16384));
  CHECK(blocks == 2);
  SUCCEEDS(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 65, 0));
  CHECK(blocks == 16);
  SUCCEEDS(hipOccupancyMaxPotentialBlockSize(&blocks, &size, reverse));
  CHECK(size == 128);
}

hipGraph_t captured(int* value, int addend, int* calls) {
  hipStream_t first, second;
  hipEvent_t fork;
  hipGraph_t graph;
  SUCCEEDS(hipStreamCreate(&first));
  SUCCEEDS(hipStreamCreate(&second));
  SUCCEEDS(hipEventCreate(&fork));
  SUCCEEDS(hipStreamBeginCapture(first, hipStreamCaptureModeRelaxed));
  add<<<1, 1, 0, first>>>(value, addend);
  FAILS(hipErrorStreamCaptureUnsupported, hipStreamSynchronize(first));
  SUCCEEDS(hipEventRecord(fork, first));
  SUCCEEDS(hipStreamWaitEvent(second, fork, 0));
  SUCCEEDS(hipMemcpyAsync(value + 1, value, sizeof *value, hipMemcpyDefault, second));
  SUCCEEDS(hipLaunchHostFunc(second, [](void* count) { ++*static_cast<int*>(count); }, calls));
  SUCCEEDS(hipStreamEndCapture(first, &graph));
  SUCCEEDS(hipStreamSynchronize(second));
  return graph;
}

void graphs() {
  int *value = nullptr, calls = 0;
  SUCCEEDS(hipMalloc(&value, 2 * sizeof *value));
  SUCCEEDS(hipMemset(value, 0, 2 * sizeof *value));
  hipGraph_t graph = captured(value, 3, &calls);
  hipGraphExec_t exec;
  SUCCEEDS(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  SUCCEEDS(hipGraphDestroy(graph));
  CHECK(read(value) == 0 && calls == 0);
  for (int turn = 0; turn < 2; ++turn) SUCCEEDS(hipGraphLaunch(exec, nullptr));
  CHECK(read(value + 1) == 6 && calls == 2);

  graph = captured(value, 0, &calls);
  hipGraphNode_t node, other;
  hipKernelNodeParams launch;
  hipGraphExecUpdateResult result;
  size_t count = 1;
  int addend = 100;
  SUCCEEDS(hipGraphGetNodes(graph, &node, &count));
  SUCCEEDS(hipGraphKernelNodeGetParams(node, &launch));
  launch.kernelParams[1] = &addend;
  SUCCEEDS(hipGraphKernelNodeSetParams(node, &launch));
  SUCCEEDS(hipGraphExecUpdate(exec, graph, &other, &result));
  SUCCEEDS(hipGraphLaunch(exec, nullptr));
  CHECK(read(value + 1) == 106);

  // A node that is added last may have to run first.
  const hipMemsetParams fill{.dst = value, .elementSize = 4, .height = 1, .value = 7, .width = 1};
  SUCCEEDS(hipGraphAddMemsetNode(&other, graph, nullptr, 0, &fill));
  SUCCEEDS(hipGraphAddDependencies(graph, &other, &node, 1));
  FAILS(hipErrorGraphExecUpdateFailure, hipGraphExecUpdate(exec, graph, nullptr, &result));
  SUCCEEDS(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  SUCCEEDS(hipGraphLaunch(exec, nullptr));
  CHECK(read(value + 1) == 107);
  SUCCEEDS(hipGraphAddDependencies(graph, &node, &other, 1));
  FAILS(hipErrorInvalidValue, hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
}

int main() {
  bf16_on_the_host();
  device();
  boxes();
  mappings();
#ifdef ON_ISA
  attributes();
  graphs();
#endif
  return verdict();
}
