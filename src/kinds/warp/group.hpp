// A cooperative group within a warp. Its members are numbered by rank, so it is judged as a small
// warp of its own, with no gaps.
#pragma once

#include <string>

#include "oracle/warp/warp_reference.hpp"

namespace hipsweep {

struct Group {
  int tile;          // its number of lanes, or 0 for all the lanes that take part
  std::string scan;  // "inclusive", "exclusive", or nothing

  u64 lanes_with(int lane) const {
    return tile == 0 ? ~u64{0} : low_bits(tile) << lane / tile * tile;
  }

  // A tile takes part whole or not at all, so here its first lane decides. With no such lane, all
  // do.
  u64 admitted(u64 mask, int size) const {
    if (tile == 0) return mask;
    u64 whole = 0;
    for (int first = 0; first < size; first += tile)
      whole |= (mask >> first & 1) * lanes_with(first);
    return whole != 0 ? whole : low_bits(size);
  }

  // Empty for the first member of an exclusive scan, whose result HIP leaves open.
  std::optional<u64> result(Reference reference, const Format& format, const Warp& warp,
                            int lane) const {
    Warp members{};
    members.value.reserve(warp.size()), members.argument.reserve(warp.size());
    int rank = 0;
    for (int other = 0; other < warp.size(); ++other) {
      if (!warp.has(other) || (lanes_with(lane) >> other & 1) == 0) continue;
      if (other == lane) rank = members.size();
      members.value.push_back(warp.value[other]);
      members.argument.push_back(warp.argument[other]);
    }
    members.width = members.size();
    members.mask = low_bits(scan.empty() ? members.size() : scan == "inclusive" ? rank + 1 : rank);
    if (members.mask == 0) return std::nullopt;
    return warp_reference(reference, format, members, rank);
  }
};

}  // namespace hipsweep
