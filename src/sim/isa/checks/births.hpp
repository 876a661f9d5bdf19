// Where a block's NaNs and infinities were made. A value that is one carries a tag, which names its
// birth and says which bytes of its word are the top of such a number.
#pragma once

#include "sim/isa/checks/moment.hpp"

namespace hipsweep::isa::checks {

// How a format shows that a number is special, that is a NaN or an infinity. It applies to a word
// in which the number has been shifted to the top.
struct Coding {
  u32 mask, first, last, first_nan;
  u32 number;  // among all codings

  // Nothing for an integer, or a format whose codes are all numbers.
  static std::optional<Coding> of(const Format& format);
  static Coding numbered(u32 number);

  [[nodiscard]] bool is_special(u32 top) const { return (top & mask) - first <= last - first; }
  [[nodiscard]] bool is_nan(u32 top) const { return (top & mask) - first_nan <= last - first_nan; }
};

// From the top: a birth's place in its list, a coding, and a bit for each byte. 0 is no tag: the
// value is ordinary, or was given to the kernel.
using Tag = u32;

// A NaN or an infinity in the code has this for its birth. It is no finding, unless a math function
// chooses it for its result.
inline constexpr u32 from_constant = 1;

constexpr Tag tag_of(u32 birth, u32 coding, u32 bytes) { return birth << 7 | coding << 4 | bytes; }
constexpr u32 birth_of(Tag tag) { return tag >> 7; }
constexpr u32 bytes_of(Tag tag) { return tag & 15; }
constexpr bool is_made(Tag tag) { return birth_of(tag) > from_constant; }
// Of two births, either of which may be 0 for none.
constexpr u32 earlier(u32 one, u32 other) { return std::min(one - 1, other - 1) + 1; }
// For a word into which the tagged number may have been moved: its tag there, or 0 if it is gone.
Tag moved_into(u32 word, Tag tag);

// An operand of one lane.
struct Term {
  double value;
  u32 birth;
};

struct Birth {
  enum class By : u8 { operation, division, math_function, matrix_product };

  Site site;
  By by;
  bool is_nan;
  u32 item;
  u64 detail = 0;  // the call of the math function; or a matrix's row, column and product, by bytes
  u32 cause = 0;   // of the infinity from which this NaN came
  u32 count = 0;
  std::array<double, max_sources> operands = {};
};

class Births {
 public:
  void start();

  // The birth of a special result of these operands: that of one of them, 0 if it comes from one
  // that the kernel was given, or else `made`, which is completed and listed.
  u32 derive(Birth made, std::span<const Term> terms);
  // The same without the last case.
  static std::optional<u32> inherited(bool is_nan, std::span<const Term> terms);
  [[nodiscard]] const Birth& at(u32 birth) const { return all_[birth]; }

  // This lane stores the value to global memory.
  void report(const Moment& moment, u32 birth, int lane);

 private:
  std::vector<Birth> all_;
  std::map<std::tuple<u64, bool, bool>, u32> examples_;  // which stand for all, once that is full
};

}  // namespace hipsweep::isa::checks
