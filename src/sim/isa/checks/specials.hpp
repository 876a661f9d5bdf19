// Follows the NaNs and infinities that a kernel makes, from each one's birth until it is dropped or
// stored to global memory. Only the latter is a finding.
#pragma once

#include "sim/isa/checks/births.hpp"
#include "sim/isa/checks/footprint.hpp"

namespace hipsweep::isa::checks {

// A float that an instruction calculates.
struct Formula : Calculation {
  Coding coding;
  Piece top;                                 // the register that has the result's top bits
  int rise;                                  // of the result
  const Permutation* permutation = nullptr;  // which moves the operands that `moved` names
  u32 moved = 0;
  Birth::By by = Birth::By::operation;
};

// What an instruction can do to a special value.
struct Role {
  std::vector<Formula> formulas = {};
  std::vector<bool> moves = {};         // for each flow: whether one may come through it
  std::vector<Tag> constants = {};      // for each flow's first two operands, if they are special
  std::vector<Piece> overwritten = {};  // operands of which the step may leave nothing
  std::array<bool, 2> chooses_plain_constant = {};  // for each flow: one that is not special
  bool is_passive = false;  // it can only pass on a tag, and never start one
  u64 math_call = 0;
  std::vector<Number> compared = {};  // if it compares floats
  u32 mask = 0;                       // the register that a comparison writes, or a choice reads

  Role(const Moment& moment, const Footprint& footprint);
};

// A tag for each byte of shared memory, or of a wave's stacks. It is empty until one is stored.
using MemoryTags = std::vector<Tag>;

// Of one wave. It stands in specials.cpp, but for its parts in specials_memory.cpp,
// specials_math.cpp and specials_matrix.cpp.
class Specials {
 public:
  void start(Births& births, MemoryTags& shared);
  [[nodiscard]] bool touches(const Footprint& footprint, u64 exec) const {
    return !footprint.is_untouched_by(tagged_, scalar_tags_, exec);
  }
  void before(const Moment& moment, const Footprint& footprint, const Role& role);
  void after(const Moment& moment, const Footprint& footprint, const Role& role);

 private:
  // What a comparison of floats last saw. A math function's argument is among those numbers.
  struct Comparison {
    const Role* role;
    u64 turn;            // counts the wave's comparisons
    u64 lanes, special;  // those that compared, and those that saw a special value of no constant
    Row low[2], high[2], tags[2];
  };

  // New tags for some lanes of a register. They are set once the whole instruction is worked out.
  struct Change {
    Piece piece;
    u64 lanes;
    Row tags;
  };

  [[nodiscard]] bool has_tags(const Piece& piece) const {
    return piece.is_vector ? tagged_[piece.index] != 0 : scalar_tags_[piece.index] != 0;
  }
  [[nodiscard]] Row tags_of(const Piece& piece) const;
  // Gives the piece's bytes these tags, or none. Other bytes keep theirs, unless the two differ.
  void set(const Piece& piece, u64 lanes, const Row& tags);
  void clear(const Piece& piece, u64 lanes);

  // As they were before the step.
  [[nodiscard]] const u32* old_row(const Wave& wave, u32 index) const;
  [[nodiscard]] Row old_words(const Wave& wave, const Number& number, u32 word) const;
  [[nodiscard]] Row births_in(const Number& number) const;
  [[nodiscard]] Term old_term(const Wave& wave, const Number& number, int lane) const;

  void remember(const Moment& moment, const Role& role);
  void move_across_lanes(const Moment& moment, const Footprint& footprint);
  void move_one_lane(const Moment& moment, const Footprint& footprint);
  void move(const Moment& moment, const Footprint& footprint, const Role& role, std::size_t number);
  void choose_for_function(const Moment& moment, const Role& role, const Row& result, u64 lanes,
                           Row& tags);
  void calculate(const Moment& moment, const Formula& formula, u64 lanes);
  void multiply(const Moment& moment, const Role& role);

  void store(const Moment& moment, const Stretch& stretch, const Role& role);
  void load(const Moment& moment, const Stretch& stretch, const Footprint& footprint);
  void before_update(const Moment& moment, const Stretch& stretch);
  void after_update(const Moment& moment, const Stretch& stretch);
  MemoryTags& memory_tags(const Stretch& stretch);

  Row tags_[row_count] = {};
  u64 tagged_[row_count] = {};  // the lanes of each row that have a tag
  u32 tagged_rows_ = 0;         // none from this one on has had any
  Tag scalar_tags_[sgpr::count];
  Row saved_[32];  // Role::overwritten. A scalar stands in lane 0
  const Role* role_ = nullptr;
  std::vector<Change> changes_;
  std::vector<Comparison> comparisons_;  // of which so many are this wave's:
  std::size_t comparison_count_ = 0;
  u64 turn_ = 0;
  u64 stored_[max_lanes], added_[max_lanes];  // what an atomic sum found in memory, and brings
  Births* births_ = nullptr;
  MemoryTags stack_, *shared_ = nullptr;
};

// The shift that brings a number's top bits to the top of their word.
inline int rise_of(const Number& number) {
  return 32 - number.shift - std::min(number.format.width, 32);
}
// The lanes in which a register holds a special number. A scalar stands in lane 0.
u64 specials_in(const Wave& wave, const Piece& top, int rise, Coding coding, u64 lanes);
// A number's value, from its register and the next.
double value_of(const Number& number, u32 low, u32 high);

}  // namespace hipsweep::isa::checks
