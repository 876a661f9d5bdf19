// A cell's function for billions of inputs on a GPU, which makes its own operands and gives a run
// of results. It holds the cell's plain kernel, as a function, and no reference.
#pragma once

#include "sweep/cell.hpp"
#include "sweep/operands.hpp"
#include "sweep/runs.hpp"

// The runner writes its uses; see runner/call/compiled.hpp. Where a judge is linked to the
// function, the kernel only tells its address. Elsewhere it stores a tile's results for the judge.
#define HIPSWEEP_STREAM(name, kernel, ...)                                            \
  static constexpr __device__ hipsweep::Layout name##_layout{__VA_ARGS__};            \
  extern "C" __global__ void name(HIPSWEEP_IN_PLACE hipsweep::Space placed,           \
                                  HIPSWEEP_IN_PLACE hipsweep::Tile tile, void* out) { \
    hipsweep::Stream<kernel, name##_layout>::launched(placed, tile, out);             \
  }

namespace hipsweep {

// The optimiser knows nothing of the value, and keeps all of these in their order. Otherwise it
// would simplify a call for its operands, or merge it with its neighbour, and not use the cell's
// instruction.
template <class T>
__device__ inline HIPSWEEP_INLINED T opaque(T bits) {
  std::conditional_t<sizeof(T) == 1, u16, T> word = bits;
#if defined(__HIP__)
  asm volatile("" : "+v"(word));
#else
  if constexpr (sizeof word == 2) asm volatile("" : "+h"(word));
  if constexpr (sizeof word == 4) asm volatile("" : "+r"(word));
  if constexpr (sizeof word == 8) asm volatile("" : "+l"(word));
#endif
  return static_cast<T>(word);
}

template <auto kernel, const Layout& known>
class Stream {
 public:
  __device__ HIPSWEEP_INLINED static void launched(const Space& placed, const Tile& tile,
                                                   void* out) {
#if defined(HIPSWEEP_LINKED)
    *static_cast<decltype(&results)*>(out) = &results;
#else
    for (u32 turn = 0; !Stretch<width>{tile, turn}.is_empty(); ++turn) {
#pragma unroll 1
      for (u32 k = 0; k < stretch_runs; ++k) {
        const TileRun run = Stretch<width>{tile, turn}.run(k);
        Packet<T> packet = results(placed, run.first);
        packet.flip(tile.key);
        static_cast<Packet<T>*>(out)[own_place(run.nth)] = packet;
      }
    }
#endif
  }

 private:
  using T = Element<known.calls.result.bytes>;
  static constexpr int width = known.calls.result.lanes;
  // A run begins at a multiple of this lane of a call, and so many calls hold all of it.
  static constexpr int lane_step = lesser(width & -width, int{run_length});
  static constexpr int calls = (width - lane_step + run_length + width - 1) / width;

  // A buffer for one call. The optimiser leaves none of it in memory.
  struct alignas(max_lanes * sizeof(u64)) OneCall {
    unsigned char byte[max_lanes * sizeof(u64)];
  };

  // The run from the space's result `first`.
  __device__ static Packet<T> results(const Space& placed, u64 first) {
    const Space space = known.space_with(placed);
    const u64 aligned = first / run_length * run_length;
    const Dealt dealt{space, known.calls, aligned / width};
    T made[calls * width];
    HIPSWEEP_UNROLLED_ON_GPU
    for (int call = 0; call < calls; ++call) {
      OneCall in[max_operands];
      OneCall out;
      each<max_operands>([&](int operand) HIPSWEEP_INLINED {
        const Buffer& buffer = known.calls.operand[operand];
        HIPSWEEP_UNROLLED_ON_GPU
        for (int lane = 0; lane < buffer.stride(); ++lane) {
          with_element(buffer.bytes, [&]<class Bits>(Bits bits) HIPSWEEP_INLINED {
            bits = opaque(static_cast<Bits>(dealt.element(operand, call, lane)));
            cell::copy_bytes(in[operand].byte + lane * sizeof bits, &bits, sizeof bits);
          });
        }
      });
      kernel(in[0].byte, in[1].byte, in[2].byte, in[3].byte, out.byte, 1);
      HIPSWEEP_UNROLLED_ON_GPU
      for (int lane = 0; lane < width; ++lane) {
        T bits;
        cell::copy_bytes(&bits, out.byte + lane * sizeof bits, sizeof bits);
        made[call * width + lane] = opaque(bits);
      }
    }
    Packet<T> packet;
    each<width / lane_step>([&](int step) HIPSWEEP_INLINED {
      if (step != 0 && aligned % width != step * lane_step) return;
      each<run_length>([&](int k) { packet.put(k, made[step * lane_step + k]); });
    });
    return packet;
  }
};

}  // namespace hipsweep
