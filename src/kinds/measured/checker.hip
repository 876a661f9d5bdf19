// The kernels that judge a math function on every input, and read the function's name as data.
#include "kinds/measured/screen_kernel.hpp"

using namespace hipsweep;

namespace {

__device__ __attribute__((noinline)) Estimate estimate_apart(Reference function, double x) {
  return estimate_of(function, x);
}

}  // namespace

// Only a user's reference is quick enough here for whole runs to gain.
HIPSWEEP_SCREEN_KERNEL(screen) {
  const double* const given = screen.given;
  const auto load = [&](u32 call, double /*x*/) { return Estimate{given[call], 0}; };
  screen_tile<u32, false>(
      screen, tile, tallies[work_item()], close, given != nullptr, load, [&](u32 call, double x) {
        return given != nullptr ? load(call, x) : estimate_apart(screen.ruler.reference, x);
      });
}

// The filter alone, for the host to hold against MPFR.
extern "C" __global__ void filter(Reference function, const double* x, u32 count,
                                  Estimate* estimates) {
  for (u32 i = work_item(); i < count; i += work_items())
    estimates[i] = estimate_apart(function, x[i]);
}

HIPSWEEP_EXPORT(screen)
HIPSWEEP_EXPORT(filter)
