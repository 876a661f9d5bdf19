// HIP's graphs. An executable graph is a copy of the steps, in an order that keeps every
// dependency.
#include <algorithm>
#include <set>

#include "sim/runtime/graph.hpp"

struct hipGraphExec {
  std::vector<std::pair<const hipGraphNode*, hipsweep::runtime::Step>> steps;
};

namespace hipsweep::runtime {

SavedCall::SavedCall(const KernelCall& call) : call_(call) {
  for (const uint32_t bytes : call.kernel->argument_sizes) {
    const auto* first = static_cast<const std::byte*>(call.arguments[values_.size()]);
    values_.emplace_back(first, first + bytes);
  }
}

KernelCall SavedCall::call() {
  pointers_.clear();
  for (std::vector<std::byte>& value : values_) pointers_.push_back(value.data());
  call_.arguments = pointers_.data();
  return call_;
}

hipError_t save(const KernelCall& call, Step& step) {
  if (const hipError_t error = check_launch(call)) return error;
  if (call.kernel->argument_sizes.size() != call.kernel->argument_offsets.size())
    return unsupported("a kernel in a graph");
  step = {.type = hipGraphNodeTypeKernel, .kernel = SavedCall(call)};
  return hipSuccess;
}

namespace {

hipError_t save(const hipKernelNodeParams* given, Step& step) {
  if (given == nullptr) return failure(hipErrorInvalidValue);
  return save({kernel_of(given->func), given->gridDim, given->blockDim, given->sharedMemBytes,
               given->kernelParams},
              step);
}

// Nothing if the dependencies go round in a circle.
std::optional<hipGraphExec> ordered(const ihipGraph& graph) {
  hipGraphExec exec;
  std::set<const hipGraphNode*> placed;
  const auto is_placed = [&](const hipGraphNode* node) { return placed.contains(node); };
  while (placed.size() < graph.nodes.size()) {
    const size_t before = placed.size();
    for (const auto& node : graph.nodes) {
      if (std::ranges::all_of(node->after, is_placed) && placed.insert(node.get()).second)
        exec.steps.emplace_back(node.get(), node->step);
    }
    if (placed.size() == before) return std::nullopt;
  }
  return exec;
}

hipError_t run(hipGraphExec& exec) {
  for (auto& [node, step] : exec.steps) {
    if (const hipError_t error = step.kernel ? launch_checked(step.kernel->call()) : step.work())
      return error;
  }
  return hipSuccess;
}

hipError_t add_node(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                    size_t count, Step step) {
  if (node == nullptr || graph == nullptr || (after == nullptr && count != 0))
    return failure(hipErrorInvalidValue);
  return answer(node, graph->add(std::move(step), {after, count}));
}

hipError_t fill(const hipMemsetParams& given) {
  for (size_t row = 0; row < given.height; ++row) {
    void* const to = static_cast<std::byte*>(given.dst) + row * given.pitch;
    const hipError_t error = given.elementSize == 4   ? hipMemsetD32(to, given.value, given.width)
                             : given.elementSize == 2 ? hipMemsetD16(to, given.value, given.width)
                                                      : hipMemset(to, given.value, given.width);
    if (error != hipSuccess) return error;
  }
  return hipSuccess;
}

}  // namespace
}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned /*flags*/) {
  return graph != nullptr ? answer(graph, new ihipGraph) : failure(hipErrorInvalidValue);
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return require(graph != nullptr);
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* given) {
  Step step{};
  const hipError_t error = save(given, step);
  return error != hipSuccess ? error : add_node(node, graph, after, count, std::move(step));
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph,
                                   const hipGraphNode_t* after, size_t count, void* to,
                                   const void* from, size_t bytes, hipMemcpyKind kind) {
  return add_node(node, graph, after, count,
                  {hipGraphNodeTypeMemcpy, [=] { return hipMemcpy(to, from, bytes, kind); }});
}

hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipMemcpy3DParms* given) {
  if (given == nullptr) return failure(hipErrorInvalidValue);
  return add_node(node, graph, after, count,
                  {hipGraphNodeTypeMemcpy, [own = *given] { return hipMemcpy3D(&own); }});
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph,
                                 const hipGraphNode_t* after, size_t count,
                                 const hipMemsetParams* given) {
  if (given == nullptr) return failure(hipErrorInvalidValue);
  return add_node(node, graph, after, count,
                  {hipGraphNodeTypeMemset, [own = *given] { return fill(own); }});
}

hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                               size_t count, const hipHostNodeParams* given) {
  if (given == nullptr) return failure(hipErrorInvalidValue);
  const auto work = [own = *given] { return hipLaunchHostFunc(nullptr, own.fn, own.userData); };
  return add_node(node, graph, after, count, {hipGraphNodeTypeHost, work});
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                                size_t count) {
  return add_node(node, graph, after, count, {hipGraphNodeTypeEmpty, [] { return hipSuccess; }});
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from,
                                   const hipGraphNode_t* to, size_t count) {
  if (graph == nullptr || (count != 0 && (from == nullptr || to == nullptr)))
    return failure(hipErrorInvalidValue);
  for (size_t edge = 0; edge < count; ++edge) to[edge]->after.push_back(from[edge]);
  return hipSuccess;
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  if (graph == nullptr || count == nullptr) return failure(hipErrorInvalidValue);
  if (nodes == nullptr) return answer(count, graph->nodes.size());
  for (size_t at = 0; at < *count; ++at)
    nodes[at] = at < graph->nodes.size() ? graph->nodes[at].get() : nullptr;
  return answer(count, std::min(*count, graph->nodes.size()));
}

hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type) {
  return node != nullptr ? answer(type, node->step.type) : failure(hipErrorInvalidValue);
}

hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* given) {
  if (node == nullptr || !node->step.kernel) return failure(hipErrorInvalidValue);
  const KernelCall call = node->step.kernel->call();
  return answer(given, hipKernelNodeParams{.blockDim = call.block,
                                           .extra = nullptr,
                                           .func = const_cast<void*>(stand_in_of(call.kernel)),
                                           .gridDim = call.grid,
                                           .kernelParams = const_cast<void**>(call.arguments),
                                           .sharedMemBytes = unsigned(call.shared_bytes)});
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* given) {
  return node != nullptr && node->step.kernel ? save(given, node->step)
                                              : failure(hipErrorInvalidValue);
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* exec, hipGraph_t graph,
                                        unsigned long long /*flags*/) {
  std::optional<hipGraphExec> made = graph != nullptr ? ordered(*graph) : std::nullopt;
  return exec != nullptr && made ? answer(exec, new hipGraphExec(std::move(*made)))
                                 : failure(hipErrorInvalidValue);
}

hipError_t hipGraphInstantiate(hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t* /*at_fault*/,
                               char* /*log*/, size_t /*log_bytes*/) {
  return hipGraphInstantiateWithFlags(exec, graph, 0);
}

// Nodes are paired by their order, and each pair must be of one type.
hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* /*at_fault*/,
                              hipGraphExecUpdateResult* result) {
  std::optional<hipGraphExec> made = graph != nullptr ? ordered(*graph) : std::nullopt;
  if (exec == nullptr || result == nullptr || !made) return failure(hipErrorInvalidValue);
  const auto type = [](const auto& entry) { return entry.second.type; };
  *result = made->steps.size() != exec->steps.size() ? hipGraphExecUpdateErrorTopologyChanged
            : std::ranges::equal(made->steps, exec->steps, {}, type, type)
                ? hipGraphExecUpdateSuccess
                : hipGraphExecUpdateErrorNodeTypeChanged;
  if (*result != hipGraphExecUpdateSuccess) return failure(hipErrorGraphExecUpdateFailure);
  for (size_t at = 0; at < exec->steps.size(); ++at)
    exec->steps[at].second = std::move(made->steps[at].second);
  return hipSuccess;
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                           const hipKernelNodeParams* given) {
  if (exec == nullptr) return failure(hipErrorInvalidValue);
  for (auto& [origin, step] : exec->steps) {
    if (origin == node && step.kernel) return save(given, step);
  }
  return failure(hipErrorInvalidValue);
}

hipError_t hipGraphUpload(hipGraphExec_t exec, hipStream_t /*stream*/) {
  return require(exec != nullptr);
}

hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t stream) {
  if (exec == nullptr) return failure(hipErrorInvalidValue);
  return submit(stream, hipGraphNodeTypeGraph, [own = *exec]() mutable { return run(own); });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t exec) {
  delete exec;
  return require(exec != nullptr);
}

}  // extern "C"
