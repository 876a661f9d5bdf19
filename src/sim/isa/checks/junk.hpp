// Follows the bits that were never given a value, here called junk, through registers and memory.
// Junk may be copied freely. It is reported once it steers, or a result of it is stored for good.
#pragma once

#include "sim/isa/checks/footprint.hpp"

namespace hipsweep::isa::checks {

// Which read the junk came from, as a place in the thread's list of them, or 0 before any.
using Origin = u32;
inline constexpr Origin calculated = 1U << 31;  // more has been done with it than to move it

// The shadow of shared memory, or of a wave's stacks.
struct JunkMemory {
  std::vector<u8> written;      // a bit for each bit
  std::vector<Origin> origins;  // of each word

  void start(std::size_t bytes) {
    written.assign(bytes, 0);
    origins.assign(bytes / 4 + 1, 0);
  }
};

// Of one wave. Its parts for registers stand in junk.cpp, and those for memory in junk_memory.cpp.
class Junk {
 public:
  void start(const Moment& moment, JunkMemory& shared);
  [[nodiscard]] bool touches(const Footprint& footprint, u64 exec) const {
    return !footprint.is_untouched_by(dirty_, bits_.s, exec);
  }
  // For an instruction of any form. It comes before the check of addresses.
  void before(const Moment& moment, const Footprint& footprint);
  // Stores are shadowed before the step and loads after it, so that a block on another thread never
  // finds a value without its shadow.
  void before_access(const Moment& moment);
  void after_access(const Moment& moment, const Footprint& footprint);
  // What a function has left in its frame is no value for the next one's variables.
  void after_return(const Moment& moment);

 private:
  struct Cells;

  // The lanes among these in which the piece has junk. A scalar has it in all or none.
  [[nodiscard]] u64 junk_in(const Piece& piece, u64 lanes) const;
  [[nodiscard]] Origin origin_of(const Piece& piece, int lane) const {
    return piece.is_vector ? origins_[piece.index].lane[lane] : scalar_origins_[piece.index];
  }
  void clear(const Piece& piece, u64 lanes);
  // Makes all lanes of a row of `bits_` true, and after a change to it, `dirty_`.
  Row& opened(u32 index);
  void close(u32 index);

  void check_branch(const Moment& moment, const Flow& flow);
  void move_one_lane(const Moment& moment, const Footprint& footprint);
  void follow(const Moment& moment, const Footprint& footprint);
  void try_other_junk(const Moment& moment, const Footprint& footprint);
  [[nodiscard]] Row origins_after(const Moment& moment, const Footprint& footprint,
                                  const Flow& flow) const;

  [[nodiscard]] Cells cells_of(const Stretch& stretch);
  void store(const Moment& moment, const Stretch& stretch);
  void update(const Moment& moment, const Stretch& stretch);
  void load(const Moment& moment, const Access& access, const std::vector<Piece>& filled);
  void load_scalars(const Moment& moment, const Stretch& stretch);
  void load_into_shared(const Moment& moment);

  Wave bits_;             // set where junk is. Only a row's dirty lanes mean anything
  u64 dirty_[row_count];  // the lanes of each row that have some
  Row origins_[row_count];
  Origin scalar_origins_[sgpr::count];
  JunkMemory stack_;
  u32 stack_end_;  // no lane has written its stack from here on
  JunkMemory* shared_;
};

// The origin of junk that this instruction reads, from memory or else from a register. It is 0 if
// that place has been reported, and its junk need be followed no more.
Origin origin_here(const Moment& moment, std::optional<Space> space);
// `use` is as in "a branch depends on it".
void report_junk(const Moment& moment, Origin origin, int lane, const char* use);

}  // namespace hipsweep::isa::checks
