// Decides whether contended steps form one serial history at each address.
// Each step is an edge between two values, and a history is a path that takes every edge once.
#pragma once

#include <span>
#include <vector>

#include "numeric/bits.hpp"

namespace hipsweep {

// A step on one history: the value that it returned, and the reference's result on that.
struct Transition {
  u32 history;
  u128 from, to;
};

// What a history's address held before all steps, and after them.
struct HistoryEnds {
  u128 first, last;
};

// A value at which no path can pass. `made` counts the steps that left it in memory, and the first
// value; `found` counts the steps that returned it, and the last value. Where the two are equal,
// the value lies on a cycle that nothing leads to from the first value.
struct HistoryBreak {
  u32 history;
  u128 value;
  u32 made, found;
};

// One break for each history that has any, in order of history. Such a path exists exactly if every
// value is made as often as it is found and all edges are connected (Euler), so the time is
// near-linear.
std::vector<HistoryBreak> history_breaks(std::span<const HistoryEnds> ends,
                                         std::span<const Transition> transitions);

}  // namespace hipsweep
