// Gives a cell a second kernel, `name_tuned`, which runs its call inside the tuned sweep.
// It is apart from cell.hpp so that only the few units with tuned cells read the references.
#pragma once

#include "sweep/cell.hpp"

#if defined(HIPSWEEP_TARGET_HOST)
#define HIPSWEEP_TUNED_KERNEL(name, fraction_bits)
#else

#include "sweep/tuned.hpp"

#define HIPSWEEP_TUNED_KERNEL(name, fraction_bits)                                          \
  extern "C" __global__ void name##_tuned(HIPSWEEP_IN_PLACE hipsweep::TunedLaunch launch) { \
    hipsweep::cell::Tuned<decltype(name##_call)>::run<name##_call, fraction_bits>(launch);  \
  }

namespace hipsweep::cell {

template <class Signature>
struct Tuned;

template <class Result, class A, class B, class... C>
struct Tuned<Exactly<Result>(A, B, C...)> {
  // A promotion may give a wider type. The host then leaves the cell to the shared kernels.
  template <Exactly<Result> (*kCall)(A, B, C...), int kFractionBits>
  HIPSWEEP_CALL void run(const TunedLaunch& launch) {
    if constexpr (sizeof(Result) == 2) {
      tuned_sweep<kFractionBits>(launch, [](u64 a, u16 b, [[maybe_unused]] u64 c) {
        return static_cast<u16>(
            to_bits(kCall(from_bits<A>(a), from_bits<B>(b), from_bits<C>(c)...).value));
      });
    }
  }
};

}  // namespace hipsweep::cell

#endif
