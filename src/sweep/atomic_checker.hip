// The kernels that the value checks of all atomic cells share. A cell's own kernel runs between
// them, and neither uses an atomic.
#include "sweep/atomic_values.hpp"
#include "sweep/kernel.hpp"

using namespace hipsweep;

extern "C" __global__ void atomic_generate(HIPSWEEP_IN_PLACE AtomicInputs inputs,
                                           AtomicBuffers buffers, u64 first, u32 count) {
  for (u32 call = work_item(); call < count; call += work_items()) {
    buffers.prepare(call, inputs.at(first + call));
  }
}

extern "C" __global__ void atomic_judge(AtomicRule rule, AtomicBuffers buffers, u64 first,
                                        u32 count, AtomicTally* tallies) {
  AtomicTally tally{};
  for (u32 call = work_item(); call < count; call += work_items()) {
    tally.count(rule, buffers.input(call), buffers.output(rule, call), first + call);
  }
  tallies[work_item()] = tally;
}
