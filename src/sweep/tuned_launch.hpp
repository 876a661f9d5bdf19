// What passes between the host and a cell's tuned kernel (tuned.hpp).
// A line is the 2^16 calls that differ only in their second operand; a work-item takes a piece.
#pragma once

#include "inputs/space.hpp"
#include "oracle/rule.hpp"

namespace hipsweep {

inline constexpr int line_bits = 16;

struct TunedReport {
  static constexpr u32 capacity = 254;
  unsigned long long matched;  // calls compared in the pieces that had no mismatch
  unsigned long long suspects;
  u64 suspect[capacity];  // the first call of each other piece, as far as there is room
};

struct TunedLaunch {
  Space space;
  Rule rule;
  u64 first_line;
  u32 lines;
  int piece_bits;  // a piece holds 2^piece_bits calls, in whole rows
  TunedReport* report;
};

}  // namespace hipsweep
