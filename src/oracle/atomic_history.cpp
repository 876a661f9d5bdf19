#include "oracle/atomic_history.hpp"

#include <bit>
#include <map>

namespace hipsweep {
namespace {

// The values of all histories, with their degrees and their connected components.
class ValueGraph {
 public:
  struct Node {
    u128 value;
    u32 history;
    u32 parent;
    u32 made = 0;
    u32 found = 0;
  };

  explicit ValueGraph(std::size_t most_nodes)
      : slots_(std::bit_ceil(most_nodes + most_nodes / 4 + 1), vacant) {
    nodes_.reserve(most_nodes / 2);
  }

  // An open-addressed table, since allocating a node for each value would be most of a cell's time.
  u32 node(u32 history, u128 value) {
    const u64 high = static_cast<u64>(value >> 64) + history * golden_step;
    for (u64 slot = mix(mix(high) ^ static_cast<u64>(value));; ++slot) {
      u32& index = slots_[slot & (slots_.size() - 1)];
      if (index == vacant) {
        index = static_cast<u32>(nodes_.size());
        nodes_.push_back({value, history, index});
      }
      if (nodes_[index].value == value && nodes_[index].history == history) return index;
    }
  }

  u32 component(u32 index) {
    while (nodes_[index].parent != index) {
      nodes_[index].parent = nodes_[nodes_[index].parent].parent;
      index = nodes_[index].parent;
    }
    return index;
  }

  void add_edge(u32 history, u128 from, u128 to) {
    const u32 tail = node(history, from);
    const u32 head = node(history, to);
    ++nodes_[tail].found;
    ++nodes_[head].made;
    const u32 one = component(tail);
    const u32 other = component(head);
    nodes_[greater(one, other)].parent = lesser(one, other);
  }

  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  static constexpr u32 vacant = ~0U;
  std::vector<u32> slots_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<HistoryBreak> history_breaks(std::span<const HistoryEnds> ends,
                                         std::span<const Transition> transitions) {
  ValueGraph graph(2 * (ends.size() + transitions.size()));
  for (const Transition& step : transitions) graph.add_edge(step.history, step.from, step.to);
  // An edge back from the last value to the first closes the path into a circuit.
  for (u32 history = 0; history < ends.size(); ++history) {
    graph.add_edge(history, ends[history].last, ends[history].first);
  }
  std::vector<u32> reached(ends.size());
  for (u32 history = 0; history < ends.size(); ++history) {
    reached[history] = graph.component(graph.node(history, ends[history].first));
  }

  // A value found more often than it was made says most, so it displaces any other break.
  std::map<u32, HistoryBreak> broken;
  for (u32 index = 0; index < graph.nodes().size(); ++index) {
    const ValueGraph::Node node = graph.nodes()[index];
    if (node.made == node.found && graph.component(index) == reached[node.history]) continue;
    const HistoryBreak here{node.history, node.value, node.made, node.found};
    HistoryBreak& kept = broken.try_emplace(node.history, here).first->second;
    if (kept.found <= kept.made && here.found > here.made) kept = here;
  }
  std::vector<HistoryBreak> breaks;
  breaks.reserve(broken.size());
  for (const auto& [history, found] : broken) breaks.push_back(found);
  return breaks;
}

}  // namespace hipsweep
