// The kernels that judge a math function on every input. The cell's own kernel runs between the
// first two, on buffers that never leave the device.
#include "sweep/kernel.hpp"
#include "sweep/screen.hpp"

using namespace hipsweep;

// Also spoils the results, so that a kernel that writes nothing cannot pass.
extern "C" __global__ void count_from(Buffer operands, Buffer results, u64 first, u32 count) {
  for (u32 call = work_item(); call < count; call += work_items()) {
    operands.store(call, 0, first + call);
    results.store(call, 0, 0xA5A5A5A5A5A5A5A5);
  }
}

// Judges the results for the operands from `first` on. Each work-item has a tally of its own.
extern "C" __global__ void __launch_bounds__(256, 4)
    screen(HIPSWEEP_IN_PLACE Screen screen, u64 first, u32 count, Tally* tallies,
           CloseCalls* close) {
  const Ruler& ruler = screen.ruler;
  const bool takes_float = ruler.operand[0] == binary32();
  const bool all_float = takes_float && ruler.result == binary32();
  Tally& tally = tallies[work_item()];
  FloatScreen quickly(tally);
  u64 digest = 0;
  u32 outside = 0;
  for (u32 call = work_item(); call < count; call += work_items()) {
    const u64 operand = first + call;
    const u64 got = screen.results.load(call, 0);
    const double x = takes_float ? same_bits<float>(static_cast<u32>(operand))
                                 : number(ruler.operand[0], operand);
    if (ruler.has_domain && !ruler.domain[0].admits(x)) {
      ++outside;
      continue;
    }
    digest += digest_of(ruler.result, operand, got);
    if (screen.given != nullptr || !is_landmark(x)) {
      const Estimate estimate = screen.given != nullptr ? Estimate{screen.given[call], 0}
                                                        : estimate_of(ruler.reference, x);
      if (all_float && quickly.passes(ruler, x, static_cast<u32>(got), estimate)) continue;
      const bool is_settled = screen_slowly(tally, screen, operand, got, estimate);
      quickly.reload();
      if (is_settled) continue;
    }
    const u64 place = count_up(&close->count, 1);
    if (place < CloseCalls::capacity) close->call[place] = {operand, got};
  }
  quickly.finish();
  tally.digest += digest;
  if (outside != 0) tally.undefined += outside;
}

// The filter alone, for the host to hold against MPFR.
extern "C" __global__ void filter(Reference function, const double* x, u32 count,
                                  Estimate* estimates) {
  for (u32 i = work_item(); i < count; i += work_items())
    estimates[i] = estimate_of(function, x[i]);
}
