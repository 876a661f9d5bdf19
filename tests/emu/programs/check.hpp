// What the self-checking test programs share: a check that names its line, and a way to run one
// function on the device with operands that the compiler cannot see.
#pragma once

#include <hip/hip_runtime.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

using Half = _Float16;
using Half2 = _Float16 __attribute__((ext_vector_type(2)));

inline int checks = 0, failures = 0;

inline void check(bool holds, const char* claim, int line) {
  ++checks;
  if (holds) return;
  ++failures;
  std::printf("line %d: not true: %s\n", line, claim);
}
#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
// A claim that does not hold of AMD's machine code.
#ifdef ON_ISA
#define CHECK_ON_EMU(...) static_cast<void>(__VA_ARGS__)
#else
#define CHECK_ON_EMU CHECK
#endif
#define SUCCEEDS(...) CHECK((__VA_ARGS__) == hipSuccess)

inline int verdict() {
  std::printf("%d checks, %d failed\n", checks, failures);
  return failures != 0;
}

template <typename T>
uint64_t bits(T value) {
  uint64_t result = 0;
  std::memcpy(&result, &value, sizeof value);
  return result;
}
inline Half half_of(uint16_t pattern) { return std::bit_cast<Half>(pattern); }
inline __bf16 bf16_of(uint16_t pattern) { return std::bit_cast<__bf16>(pattern); }

template <typename Function, typename Result, typename... Operands>
__global__ void apply(Function function, unsigned count, Result* results,
                      const Operands*... operands) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) results[index] = function(operands[index]...);
}

// Never called: it lets host code name the result type of a device function.
template <typename Function, typename... Operands>
__host__ __device__ auto result_of(Function function, Operands... operands) {
  return function(operands...);
}

// Lends the host's memory to a launch in the same expression. That keeps these tests short, and is
// sound only because a simulated launch has finished when it returns.
template <typename T>
struct Lent {
  T* const data;

  Lent(T* start, size_t count) : data(start) {
    static_cast<void>(hipHostRegister((void*)start, count * sizeof(T), hipHostRegisterDefault));
  }
  ~Lent() { static_cast<void>(hipHostUnregister((void*)data)); }
};
auto lent(auto& values) { return Lent(std::data(values), std::size(values)); }

template <typename Function, typename... Operands>
auto map_on_device(Function function, size_t count, const std::vector<Operands>&... operands) {
  std::vector<decltype(result_of(function, Operands{}...))> results(count);
  apply<<<(count + 255) / 256, 256>>>(function, count, lent(results).data, lent(operands).data...);
  SUCCEEDS(hipGetLastError());
  return results;
}

// 67 copies reach both the vectorised row loop and its scalar remainder, which must agree.
template <typename Function, typename... Operands>
auto on_device(Function function, Operands... operands) {
  const auto results = map_on_device(function, 67, std::vector<Operands>(67, operands)...);
  CHECK(bits(results.front()) == bits(results.back()));
  return results.front();
}
