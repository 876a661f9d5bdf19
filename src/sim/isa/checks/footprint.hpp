// The registers that an instruction reads and writes, for the checks that follow values.
// They come from its anatomy where it has one, and otherwise from its text.
#pragma once

#include "sim/isa/checks/moment.hpp"

namespace hipsweep::isa::checks {

// Some bits of one register.
struct Piece {
  bool is_vector;
  u32 index;
  u32 bits = ~0U;
  i32 mask_word =
      -1;  // if it has a bit for each lane: 0 for the first 32 lanes, and 1 for the rest
};

// Results, and all that they may depend on.
struct Flow {
  std::vector<Piece> reads = {}, writes = {};
  const Operation* operation = nullptr;
  bool only_moves = false;  // bits are moved, masked or merged, and nothing is calculated
  bool copies = false;      // it only moves them, and as a copy of a structure may: by whole bytes
  bool selects = false;     // the result is one of two sources
  bool is_whole_copy = false;  // each word of it is a word of a source
};

struct Footprint {
  enum class Form : u8 {
    idle,    // or it writes nothing that a check follows
    branch,  // on its flow's reads
    flows,
    memory,
    one_lane,  // moves between a scalar and one lane
  };

  Form form = Form::idle;
  std::vector<Flow> flows = {};
  std::vector<Operand> operands = {};           // of the text
  std::vector<u32> vectors = {}, scalars = {};  // all the registers of its flows
  bool crosses_lanes = false;
  bool reads_inactive = false, writes_inactive = false;
  bool may_keep = false;     // some of what it names as written may stay as it was
  bool is_relative = false;  // M0 is added to a register's number

  Footprint(const Instruction& instruction, const Gpu& gpu);

  [[nodiscard]] bool is_indexed(const Wave& wave) const {
    return is_relative || (wave.source_shift | wave.result_shift) != 0;
  }
  // Whether its registers are all zero in these shadows, of which `lanes` has a mask for each row.
  [[nodiscard]] bool is_untouched_by(const u64* lanes, const u32* words, u64 exec) const {
    u64 any = 0;
    for (const u32 index : vectors) any |= lanes[index];
    if (!crosses_lanes) any &= exec;
    for (const u32 index : scalars) any |= words[index];
    return any == 0;
  }
  // With the registers that the index chooses at this moment.
  [[nodiscard]] Footprint indexed(const Moment& moment) const;
  // Of the form one_lane, before the step.
  [[nodiscard]] int chosen_lane(const Wave& wave) const;
};

// The registers of a number, the lowest first. A constant has none.
std::vector<Piece> pieces_of(const Number& number, const Gpu& gpu);
Number result_of(const Operation& operation);

}  // namespace hipsweep::isa::checks
