// The edge values of a format, which a sample crosses with one another.
// Host code: the lists are made once for a cell, and copied to the device.
#pragma once

#include <vector>

#include "numeric/format.hpp"

namespace hipsweep {

// Zeros, the ends of each range, numbers around 1 and the specials; for an integer, its limits and
// the numbers that half, bfloat16, float and double first cannot hold. No value is repeated.
std::vector<u64> edges(const Format& format);

// Those, and the numbers of `from` at and beside each edge of `to` and each midpoint next to one.
std::vector<u64> conversion_edges(const Format& from, const Format& to);

// The numbers of `from` at and beside two midpoints of the floating format `to`, one that rounds
// down and one that rounds up, in binades all over its range. Two roundings differ from one there.
std::vector<u64> beside_midpoints(const Format& from, const Format& to);

}  // namespace hipsweep
