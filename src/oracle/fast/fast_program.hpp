// A rule as steps that fast_reference.hpp takes on whole runs of inputs. The host works out every
// mask and constant once, so that a kernel only applies them, or is compiled with them.
#pragma once

#include <optional>

#include "rule/rule.hpp"

namespace hipsweep {

enum class Source : u8 { floating, integer, long_integer, binary64 };

// How a format's bits become the double of the same value. A long integer is rounded to odd.
struct Widening {
  Source source;
  u32 to_top;    // a factor that moves the sign to bit 31; of an integer, its sign bit
  int to_place;  // a factor that then moves the exponent to a double's place
  u32 field;     // the exponent's bits at the top
  u64 kept;      // the sign, the exponent and the fraction in their new places
  double scale;  // the difference of the biases; of an integer, what its sign bit and 2^52 add
};

// How a double is rounded into a floating format of at most 32 bits.
struct Narrowing {
  double to_magic;  // times a binade, gives the number whose last place is the format's there
  u32 high_least;   // the upper word of the least normal number
  int dropped;      // bits of a double's fraction
  u32 least_field;  // the least normal binade, less those bits
  u32 sign_bit;
  u32 ceiling;  // the greatest magnitude that a number rounds to
  u32 nan;
};

// The encodings of a result that count as one. Of most formats, their magnitudes are a range.
struct NaNs {
  u64 magnitude_mask;
  u64 first;
  u64 count;

  // The word must be as wide as the format.
  template <class Word>
  HIPSWEEP_INLINE bool hold(Word bits) const {
    return static_cast<Word>((bits & magnitude_mask) - first) < static_cast<Word>(count);
  }
};

enum class Stage : u8 {
  copy,
  select,
  resize,     // from one integer format to another
  integer,    // any other operation on integers
  predicate,  // a comparison of two numbers, or of a magnitude with a range
  real,       // an operation on numbers, and one of the encodings
};

enum class Relation : u8 {
  equal,
  unequal,
  less,
  less_equal,
  greater,
  greater_equal,
  unordered,
  within
};
enum class Encoding : u8 { nearest, any_floating, binary64, integer, boolean };

struct FastStep {
  Stage stage;
  Reference reference;
  Relation relation;
  Encoding encoding;
  Rounding rounding;
  Overflow overflow;
  Clamp clamp;
  int arity;
  Origin from[3];
  u64 if_true, if_false;
  double least, most;  // the magnitudes of the relation `within`
  Widening operand[3];
  Narrowing narrowing;
  Format source;  // of the first argument
  Format result;

  HIPSWEEP_INLINE bool takes_numbers() const { return stage >= Stage::predicate; }
};

struct FastProgram {
  // A run holds every result, so a longer program is left to the general reference.
  static constexpr int max_steps = 7;

  int steps;  // step i puts its result in place `first_result + i`
  FastStep step[max_steps];
  NaNs nans;
  Reduce reduce;
  bool is_direct;  // one step, on the operands in their order
  bool may_be_undefined;
};

// An operand along which the results lie on lines (fast_line.hpp), while only its low `bits` vary.
struct Linearity {
  int operand;
  int bits;  // 0 if they do not

  // Whether so many consecutive encodings lead from one to the other in that way.
  HIPSWEEP_INLINE bool admits(u64 first, u64 last, int count) const {
    return last - first + 1 == static_cast<u64>(count) && (first ^ last) >> bits == 0;
  }
};

// Nothing, if the rule is too long, or if double arithmetic cannot be shown to give the rule's very
// result.
std::optional<FastProgram> fast_program(const Rule& rule);

// The program in which every sum absorbs its product, if the rule has a sum that may.
std::optional<FastProgram> contracted_program(const Rule& rule);

Linearity linearity(const Rule& rule, int operand);

// How the rule's results become numbers, provided that every result but the program's is wrong, and
// that the operands and results alone show all its facts.
std::optional<Widening> strict_widening(const Rule& rule);

}  // namespace hipsweep
