// A kernel that fills the operands' buffers from one enumeration, for a cell that does not stream.
// The runner writes its uses; see runner/call/compiled.hpp.
#pragma once

#include "sweep/operands.hpp"
#include "sweep/runs.hpp"

#define HIPSWEEP_DEAL(name, ...)                                                           \
  extern "C" __global__ void name(const hipsweep::Space placed, const hipsweep::Tile tile, \
                                  const hipsweep::Calls buffers) {                         \
    static constexpr hipsweep::Layout known{__VA_ARGS__};                                  \
    hipsweep::deal(known, placed, tile, buffers);                                          \
  }                                                                                        \
  HIPSWEEP_EXPORT(name)

namespace hipsweep {

__device__ inline HIPSWEEP_INLINED void deal(const Layout& known, const Space& placed,
                                             const Tile& tile, const Calls& buffers) {
  const Space space = known.space_with(placed);
  const Dealt dealt{space, known.calls, tile.first};
  each<max_operands>([&](int operand) HIPSWEEP_INLINED {
    if (operand >= known.calls.operands) return;
    const auto stride = static_cast<u32>(known.calls.operand[operand].stride());
    with_element(known.calls.operand[operand].bytes, [&]<class T>(T) HIPSWEEP_INLINED {
      const u32 runs = tile.count * stride / run_length;
      for (u32 run = work_item(); run < runs; run += work_items()) {
        T* __restrict__ const out =
            static_cast<T*>(buffers.operand[operand].data) + run * run_length;
        each<run_length>([&](int k) HIPSWEEP_INLINED {
          const u32 element = run * run_length + k;
          out[k] = static_cast<T>(dealt.element(operand, element / stride, element % stride));
        });
      }
    });
  });
}

}  // namespace hipsweep
