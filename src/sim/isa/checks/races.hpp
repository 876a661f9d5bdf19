// Finds two waves of a block that touch one byte of shared memory with no barrier between them,
// where at least one writes. The lanes of one wave run in step, and so need none.
#pragma once

#include <set>

#include "sim/isa/checks/moment.hpp"

namespace hipsweep::isa::checks {

// Of one block. A write is checked at once. Reads are only logged, and checked at the next barrier
// against all that was written since the last, so the order in which the waves ran does not matter.
class Races {
 public:
  void start(const Launch& launch);
  void before(const Moment& moment);
  // `moment` is any of this block.
  void waves_meet(const Moment& moment);

 private:
  struct Entry {
    Site site;
    Way way;
    u32 wave, bytes, lowest, end;
    u64 lanes;
    u32 offsets[max_lanes];

    Entry(const Moment& moment, const Stretch& stretch);
  };

  void forget();
  void write(const Moment& moment, const Stretch& stretch);
  void check_read(const Moment& moment, const Entry& read);
  void report(const Moment& moment, const Entry& entry, int lane, u32 offset);

  std::vector<u8> writers_;  // of each byte since the last barrier
  std::vector<Entry> reads_, writes_;
  u32 lowest_ = ~0U, end_ = 0;  // of what was written
  u32 locking_ = 0;             // the waves that may have synchronised by other means
  std::set<u64> reported_;
};

}  // namespace hipsweep::isa::checks
