// The kernels of the fast path that are compiled for one enumeration: their source, which the
// driver asks for and compiles, and the launches that make a tile's results with them or without.
#pragma once

#include "oracle/fast/fast_program.hpp"
#include "runner/call/caller.hpp"
#include "sweep/tile.hpp"

namespace hipsweep {

// The source `#include "header"` and `macro(NAME, arguments)`. Equal arguments give one name.
KernelSource kernel_source(const std::string& header, const std::string& macro,
                           const std::string& arguments);
// The judge of sweep/sift.hpp, for a rule that has a fast program.
KernelSource sift_source(const Space& space, const Calls& calls, const Rule& rule);
// What gives the cell its operands: on a GPU its own streaming kernel, and elsewhere a kernel that
// fills its buffers.
KernelSource feed_source(const Job& job, const Space& space, const Calls& calls);

// Gives a cell the operands of a range of a space's calls, a tile at a time.
class Feed {
 public:
  // `calls` has the workspace's buffers, which hold `capacity` calls. A cell streams only to a
  // compiled `judge`, and not if it `needs_buffers`.
  Feed(const Caller& caller, const Space& space, const Calls& calls, Range range, u32 capacity,
       const std::function<std::optional<KernelSource>()>& judge, bool needs_buffers);

  // Null unless it repays compiling, and is compiled.
  void* judge() const { return judge_; }
  // With that judge.
  Way way() const {
    return linked_ != nullptr ? Way::linked : streams_ ? Way::streamed : Way::compiled;
  }
  u32 tile_size() const { return tile_size_; }
  // Of a tile's stream and judges. Each work-item may use one call of the operands' buffers.
  device::Shape shape(u32 count) const { return caller_.shape_for(std::min(count, capacity_)); }
  // A streamed tile is ready to be judged, and any other has its operands.
  Tile next(u64 first, u32 count);

 private:
  const Caller& caller_;
  const Space& space_;
  const Calls& calls_;
  u32 capacity_;
  u32 tile_size_ = capacity_;
  void* judge_ = nullptr;
  void* kernel_ = nullptr;
  bool streams_ = false;
  const void* linked_ = nullptr;
  u64 streamed_ = 0;  // tiles
};

}  // namespace hipsweep
