// Runs a value cell on the device, a tile at a time, in the fastest way that suits its inputs.
// Only a tally, or the few calls that the host asks to see, ever comes back.
#pragma once

#include <span>
#include <vector>

#include "runner/call/compiled.hpp"
#include "sweep/sweep.hpp"

namespace hipsweep {

// A segment's space, with its lists in device memory.
struct PlacedSpace {
  explicit PlacedSpace(const Segment& segment) : space(segment.on_host()) {
    for (int k = 0; k < 3; ++k) {
      if (segment.lists.at(k).empty()) continue;
      space.column[k].list = lists.emplace_back(std::span(segment.lists.at(k))).data();
    }
    if (!segment.neutral.empty())
      space.neutral = neutral.emplace(std::span(segment.neutral)).data();
    if (!segment.inputs.empty()) space.drawn = inputs.emplace(std::span(segment.inputs)).data();
  }

  Space space;
  std::vector<device::Array<u64>> lists;
  std::optional<device::Array<Input>> neutral;
  std::optional<device::Array<Input>> inputs;
};

// Makes the function wrong on purpose, after its kernel has run.
struct Plant {
  std::optional<Batch> call;        // one call, with the result that it is to give
  std::optional<FaultModel> model;  // or a model, whose wrong results replace right ones

  void apply(Batch& batch) const;
};

class Pipeline : public Caller {
 public:
  // The signature must outlive the pipeline.
  Pipeline(const Job& job, const Signature& signature);

  // Later calls are judged with these fault models.
  void try_models(std::vector<FaultModel> models);
  Tally sweep(const Plan& plan, Range range);

  // The most calls that `inspect` and `evaluate` take at once.
  u32 capacity() const { return capacity_; }
  // Makes the calls of a plan that have these indices, in rising order.
  Batch inspect(const Plan& plan, std::span<const u64> indices);
  // Makes the calls whose operands a batch holds, and fills in the rest of it.
  void evaluate(Batch& batch);

  std::optional<Plant> plant;

 private:
  void place(Rule& rule);
  void apply(u32 count);
  void explain(Batch& batch);
  void add_rival(Rival rival, const std::optional<FastProgram>& program);
  void sift(void* compiled, device::Shape shape, const Sweep& sweep, const Tile& tile);
  void sweep_space(const Space& space, u64 base, Range range, Range whole);

  const Signature& signature_;
  std::vector<FastProgram> programs_;  // as in Sweep; none where the rule has none
  Rival rival_ = Rival::none;
  device::Array<u16> table_;
  std::vector<device::Array<Step>> steps_;
  std::optional<device::Array<FaultModel>> models_;
  std::vector<device::Array<u64>> model_results_;
  Judge judge_{};
  u32 capacity_;
};

// The kernels that a sweep of this signature would like to have compiled.
std::vector<KernelSource> sweep_sources(const Job& job, const Signature& signature);

// Throws InternalFault if MPFR and the device disagree on any lane of any call.
void recheck(const std::string& cell, const Batch& batch);

}  // namespace hipsweep
