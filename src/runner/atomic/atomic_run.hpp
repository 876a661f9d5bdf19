// One run of an atomic cell: what its checks share, and the record that they add to.
// The checks themselves are in atomic_values.cpp, atomic_contention.cpp and atomic_order.cpp.
#pragma once

#include "runner/atomic/amd_atomics.hpp"
#include "runner/atomic/atomic_signature.hpp"
#include "runner/core/record.hpp"
#include "runner/core/session.hpp"

namespace hipsweep {

// Two wavefronts on any AMD GPU, and four warps on NVIDIA's.
inline constexpr u32 atomic_block_size = 128;

struct AtomicRun {
  Session& session;
  const Cell& cell;
  const RunRequest& request;
  AtomicSignature signature;
  AtomicPromise promise;
  std::map<AtomicFault, std::string> known_faults;  // the findings that have a fault model
  Record record = {};
  u64 digest = 0;
  u32 choices = 0;
  Json checks = Json::array();

  void* kernel(const std::string& suffix = "") const;
  // Launches and waits. On emu, work-items take turns at memory operations, in the seed's order.
  template <class Table>
  void contend(void* kernel, device::Shape shape, const Table& table) const {
    interleave(true);
    device::launch(kernel, shape, table);
    device::synchronize();
    interleave(false);
  }
  // Each check has a seed of its own.
  u64 seed() const { return mix(request.seed) + checks.size(); }

  // Counts wrong results, which are explained if a known finding has their fault as its bound.
  void count(AtomicFault fault, u64 wrong);
  bool wants_example(AtomicFault fault) const;
  // Keeps the example of a wrong result, if it is among the first few.
  void show(Json example, AtomicFault fault);
  // Counts a wrong result of a contended check. Which step goes wrong varies from run to run on a
  // GPU, so the digest takes only the check's name.
  void count_wrong(const std::string& check, Json example, AtomicFault fault = AtomicFault::other);

  void interleave(bool on) const;
};

// The number of inputs in the value check.
u64 atomic_value_count(const AtomicSignature& signature, Level level);

void check_values(AtomicRun& run);
// Whether one call is right on `in`: the stored value, then the operand and the expected value.
bool passes_witness(AtomicRun& run, const Finding& finding);
void check_contention(AtomicRun& run);
void check_order(AtomicRun& run);

}  // namespace hipsweep
