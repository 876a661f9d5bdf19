// Launches a cell whose kernel makes calls on flat buffers of operands, and the judges after it.
// The buffers are the workspace, whose size is fixed whatever the number of inputs.
#pragma once

#include "oracle/fast/fast_program.hpp"
#include "runner/call/batch.hpp"
#include "runner/job.hpp"
#include "runner/kept.hpp"
#include "runner/tallies.hpp"
#include "sweep/tile.hpp"

namespace hipsweep {

// The cell's row as the platform under test reads it.
Signature signature_of(const Job& job, const std::string& result_type = "",
                       const std::string& compute = "");

// Compares all that sampled_input reads.
struct DrawsAlike {
  bool operator()(const Segment& first, const Segment& second) const;
};

struct Workspace {
  static constexpr u32 max_work_items = 1U << 17;
  static constexpr u64 most_drawn = 1U << 21;  // inputs of all samples together

  explicit Workspace(bool on_gpu) : on_gpu(on_gpu) {
    for (int k = 0; k < max_operands; ++k) operands.emplace_back(buffer_bytes);
  }

  bool on_gpu;
  // On a GPU a tile is large enough to hide the cost of a launch; on a CPU it stays in the cache.
  u32 buffer_bytes = on_gpu ? 1U << 24 : 1U << 16;
  u32 work_items = on_gpu ? max_work_items : 1;
  u32 tally_count = on_gpu ? max_work_items : 1024;
  std::vector<device::Array<u8>> operands;
  device::Array<u8> results{on_gpu ? max_work_items * stream_share : buffer_bytes};
  Tallies<Tally> tallies{tally_count};
  device::Array<FastProgram> programs{2};
  // As in Leavings.
  device::Array<u32> left_runs{tally_count * Leavings::capacity};
  device::Array<Leavings::Progress> progress{tally_count};
  device::Array<u32> alarm{1};
  u32 serial = 0;
  Kept<Segment, device::Array<Input>, DrawsAlike> samples{most_drawn};
};

// How a sweep went, for tests and `bench`. Each way has what the one before it has.
enum class Way : u8 {
  plain,
  fast,      // the fast program, as data
  compiled,  // a judge that is compiled for the rule
  streamed,  // a cell that makes its own operands
  linked,    // a judge that calls it, so that no result passes through memory
};

class Caller {
 public:
  // `folder` has the checker.hip of `launch_shared`. The job must outlive the caller.
  explicit Caller(const Job& job, const char* folder = "sweep");

  // Those of so many calls that the job takes.
  Range range(u64 calls) const;
  device::Shape shape_for(u32 count) const;
  // With the workspace's buffers.
  Calls placed(Calls calls) const;

  // Launches a kernel of the cell's unit on the workspace's buffers, for `count` calls.
  void launch(void* entry, u32 count, void* results = nullptr) const;
  // Before a launch, so that a kernel that writes nothing cannot pass on earlier results.
  void spoil_results(std::size_t bytes) const;
  void send_operands(const Batch& batch) const;
  void fetch_operands(Batch& batch) const;
  // Makes a batch's calls, and gives each result as one word.
  std::vector<u64> results_of(void* entry, const Batch& batch, int result_bytes) const;
  // The first 32 bits that a launch stores, or nothing if it stores none.
  std::optional<u32> ask(void* entry, u32 count) const;

  void* shared_kernel(const char* name) const { return job.session.shared_kernel(folder_, name); }
  void launch_shared(const char* name, device::Shape shape, const auto&... arguments) const {
    device::launch(shared_kernel(name), shape, arguments...);
  }
  Tally collect_tallies() const {
    return workspace.tallies.collect(job.session.shared_kernel("sweep", "fold"));
  }
  void require_accounted(const Tally& total, u64 inputs) const;
  // The answer to `time`: {"checked", "wrong", "seconds", "way"}, by the least of its `repeats`.
  Json timed(const Json& request, const std::function<Tally()>& sweep) const;

  const Job& job;
  Workspace& workspace;
  void* const kernel;
  Way way = Way::plain;  // the fastest that a sweep has taken

 private:
  const char* folder_;
};

}  // namespace hipsweep
