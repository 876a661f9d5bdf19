// What every check is told about a step: the instruction, the wave, the memory that it reaches, and
// how to name all of these to the user.
#pragma once

#include "sim/isa/anatomy.hpp"
#include "sim/isa/kernel.hpp"

namespace hipsweep::isa::checks {

using Way = Access::Way;

// An instruction, and the last call in the user's source that led to it, if there was one.
struct Site {
  const Instruction* instruction;
  const Instruction* call;

  // Unlike the pointers, it is never that of another site after a module is unloaded.
  [[nodiscard]] u64 key() const {
    return instruction->serial | u64{call != nullptr ? call->serial + 1 : 0} << 32;
  }
};

enum class Space : u8 { global, shared, stack };

inline std::string name_of(Space space) {
  return space == Space::global   ? "global memory"
         : space == Space::shared ? "shared memory"
                                  : "private memory";
}

// The lanes of an access that reach one allocation, or the block's or the wave's own memory.
struct Stretch {
  const Access* access;
  const Places* places;
  Space space;
  const runtime::Allocation* allocation;  // in global memory
  u64 lanes;
  u32 bytes;         // of each lane
  u64 base, stride;  // the flat address of that memory, and the bytes between the lanes' stacks
  u64 lowest, end;   // of the offsets from `base` that the lanes touch

  // Where the lane's bytes lie in an array that shadows that memory.
  [[nodiscard]] u64 index(int lane) const { return places->of[lane] - base + lane * stride; }
};

struct Moment {
  const Launch* launch = nullptr;
  Wave* wave = nullptr;
  runtime::Index3 block{};
  u32 number = 0;  // of the wave in its block
  Site site{};
  u64 exec = 0;  // before the step
  std::span<const Stretch> stretches = {};

  [[nodiscard]] const Instruction& instruction() const { return *site.instruction; }
  [[nodiscard]] u32 item(int lane) const { return number * wave->lanes() + lane; }
  [[nodiscard]] Line line(const Instruction& of) const {
    return launch->kernel().lines->at(of.address);
  }
  [[nodiscard]] std::string place(Site of) const;
  // As in "thread (3, 0, 0)".
  [[nodiscard]] std::string thread(u32 item) const;
  // As in "kernel scale, block (1, 0, 0), thread (3, 0, 0)".
  [[nodiscard]] std::string who(u32 item) const;
};

// What a thread has worked out once about each instruction.
template <class Facts>
class PerInstruction {
 public:
  const Facts& of(const Instruction& instruction, auto work_out) {
    if (instruction.serial >= all_.size() || !all_[instruction.serial]) [[unlikely]] {
      all_.resize(std::max<std::size_t>(all_.size(), instruction.serial + 1));
      all_[instruction.serial] = std::make_unique<const Facts>(work_out());
    }
    return *all_[instruction.serial];
  }

 private:
  std::vector<std::unique_ptr<const Facts>> all_;
};

// A mask of the lanes for which something holds, in a loop that vectorises.
inline u64 lanes_where(const Wave& wave, auto holds) {
  u64 lanes = 0;
  for (int first = 0; first < wave.lanes(); first += 32) {
    u32 half = 0;
    for (u32 lane = 0; lane < 32; ++lane) half |= u32(holds(first + int(lane))) << lane;
    lanes |= u64{half} << first;
  }
  return lanes;
}

// Lets the common sizes be constants in `body`.
template <class Body>
void with_size(u32 bytes, Body body) {
  if (bytes == 4) return body(std::integral_constant<u32, 4>());
  if (bytes == 8) return body(std::integral_constant<u32, 8>());
  if (bytes == 16) return body(std::integral_constant<u32, 16>());
  if (bytes == 2) return body(std::integral_constant<u32, 2>());
  body(bytes);
}

inline int first_of(u64 lanes) { return std::countr_zero(lanes); }
inline u64 only(int lane) { return u64{1} << lane; }

inline bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

}  // namespace hipsweep::isa::checks
