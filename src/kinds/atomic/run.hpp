// One run of an atomic cell: what its checks share, and the record that they add to.
// The checks themselves are in value_check.cpp, contention_check.cpp and order_check.cpp.
#pragma once

#include "kinds/atomic/signature.hpp"
#include "kinds/atomic/stage.hpp"
#include "runner/kind.hpp"

namespace hipsweep {

// Two wavefronts on any AMD GPU, and four warps on NVIDIA's.
inline constexpr u32 atomic_block_size = 128;

struct AtomicRun : Job {
  AtomicSignature signature = {cell.descriptor, read_atomic_rule(*this)};
  AtomicPromise promise = atomic_promise(signature, session.device().value(), session.toolchain());
  Record record = {cell.id};
  u64 digest = 0;
  u32 choices = 0;
  Json checks = Json::array();

  AtomicStage& stage() const { return session.memory<AtomicStage>(); }
  void* shared_kernel(const char* name) const {
    return session.shared_kernel("kinds/atomic", name);
  }
  // On emu, work-items take turns at memory operations, in the order of the check's seed.
  template <class Table>
  void contend(void* entry, device::Shape shape, const Table& table, u32 check) const {
    // Two blocks: enough to race across blocks, and few enough that compare-exchange loops get
    // through.
    device::interleave(seed_of(check), 2 * atomic_block_size);
    device::launch(entry, shape, table);
    device::interleave(seed_of(check), 0);
  }
  // Each check has a seed of its own, by its place in the record.
  u64 seed_of(u32 check) const { return mix(seed) + check; }
  u32 host_threads() const { return session.host_threads(6); }
  // How many of the stage's sections a contended launch wants pinned.
  std::size_t pinned_sections() const { return signature.is_pinned() ? AtomicStage::all : 0; }

  // The known finding that has this fault as its bound, or null.
  const Finding* finding_of(AtomicFault fault) const;
  void count(AtomicFault fault, u64 wrong);
  bool wants_example(AtomicFault fault) const { return record.wants_example(finding_of(fault)); }
  // Keeps the example of a wrong result, if it is among the first few.
  void show(Json example, AtomicFault fault);
  // Counts a wrong result of a contended check. Which step goes wrong varies from run to run on a
  // GPU, so the digest takes only the check's name.
  void count_wrong(const std::string& check, Json example, AtomicFault fault = AtomicFault::other);
};

// The number of inputs in the value check.
u64 atomic_value_count(const AtomicSignature& signature, Level level);

void check_values(AtomicRun& run);
// Whether one call is right on `in`: the stored value, then the operand and the expected value.
bool passes_witness(AtomicRun& run, const Finding& finding);

// On a GPU, other threads make and judge the long launches, so the device can do other checks
// before the launches and before their report. `next_check` is the first place in the record after.
void check_contention(AtomicRun& run, const std::function<void(u32 next_check)>& before_launches,
                      const std::function<void()>& before_report);

// The tests' entries for the record's `checks`, which `report_litmus_tests` judges and enters.
std::vector<Json> play_litmus_tests(AtomicRun& run, u32 first_check);
void report_litmus_tests(AtomicRun& run, const std::vector<Json>& tests);

}  // namespace hipsweep
