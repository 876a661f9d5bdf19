// A graph of deferred work, which a program builds by hand or by capturing a stream.
// Its structs are those behind HIP's handles.
#pragma once

#include <span>

#include "sim/runtime/api.hpp"

namespace hipsweep::runtime {

// A launch with its own copy of each argument.
class SavedCall {
 public:
  explicit SavedCall(const KernelCall& call);
  // Its arguments last until this is changed.
  KernelCall call();

 private:
  KernelCall call_;
  std::vector<std::vector<std::byte>> values_;
  std::vector<void*> pointers_;
};

struct Step {
  hipGraphNodeType type;
  std::function<hipError_t()> work = {};  // unless it is a kernel
  std::optional<SavedCall> kernel = {};
};

// Checks a launch, and makes it a step.
hipError_t save(const KernelCall& call, Step& step);

}  // namespace hipsweep::runtime

struct hipGraphNode {
  hipsweep::runtime::Step step;
  std::vector<hipGraphNode*> after;
};

struct ihipGraph {
  std::vector<std::unique_ptr<hipGraphNode>> nodes;

  hipGraphNode* add(hipsweep::runtime::Step step, std::span<hipGraphNode* const> after) {
    return nodes.emplace_back(new hipGraphNode{std::move(step), {after.begin(), after.end()}})
        .get();
  }
};
