// Where a vector memory instruction reaches, in each address space. Global memory is the process's
// own, so a wild pointer that no observer stops is a fault of the process, as on emu.
#pragma once

#include "sim/isa/operands.hpp"

namespace hipsweep::isa {

// The bit of a buffer descriptor's last word that gives each lane a part of its own.
inline constexpr u32 adds_thread_id = 1U << 23;

// On gfx1250, a wave's stack has flat addresses from this on, with the wave's number from bit 32.
inline constexpr u64 flat_stacks = u64{1} << 58;

struct alignas(64) Places {
  u64 of[max_lanes];  // those of inactive lanes mean nothing
  // These lanes reach past the end of a buffer. What lies there reads as zero and is not written.
  u64 cut = 0;
  u8 bytes_before_end[max_lanes];
  // Address::is_run says so, and has given the first lane's place alone.
  bool is_run = false;

  [[nodiscard]] void* at(int lane) const { return reinterpret_cast<void*>(of[lane]); }
  [[nodiscard]] u32 within(int lane, u32 bytes) const {
    return (cut >> lane & 1) != 0 ? bytes_before_end[lane] : bytes;
  }
};

// Whether a flat instruction adds its vector operand to a scalar one, as on gfx1250 it may.
bool has_scalar_base(const Statement& statement);
void ignore_cache_policy(Statement& statement);
// Shared memory beyond the block's reads as zero and drops what is written.
u64 in_shared(const Wave& wave, u32 offset, u32 bytes);

class Address {
 public:
  // Takes the operands that name the place, and the offset and cache modifiers, out of the
  // statement. `has_result` says whether a destination comes before them.
  Address(Statement& statement, bool has_result);

  void shift(i64 bytes) { offset_ += bytes; }
  [[nodiscard]] i64 offset() const { return offset_; }
  [[nodiscard]] std::vector<Operand> operands() const { return {vector_, scalar_, descriptor_}; }
  // Gives flat addresses, so that those of shared and private memory lie in their apertures.
  void aim(const Wave& wave, u32 bytes, Places& places) const;
  // Gives host addresses.
  void locate(const Wave& wave, u32 bytes, Places& places) const;
  // Whether all lanes reach global memory side by side from a scalar base. It gives the first's
  // place.
  [[nodiscard]] bool is_run(const Wave& wave, u32 bytes, u64& first) const;
  [[nodiscard]] bool is_shared(const Wave& wave, int lane) const;

 private:
  enum class Space : u8 { global, flat, scratch, buffer, shared };

  void aim_flat(const Wave& wave, u32 scale, Places& places) const;
  void aim_in_buffer(const Wave& wave, u32 start, u32 bytes, Places& places) const;

  Space space_;
  bool has_index_ = false, has_offset_ = false;  // in a buffer's vector operand, in this order
  bool is_scaled_ = false;                       // the vector offset counts elements, and not bytes
  Operand vector_, scalar_, descriptor_;
  i64 offset_;
};

}  // namespace hipsweep::isa
