// Seeded draws of numbers in a format. They are uniform in the exponent, not in the value, and
// their significands have the shapes that carries and roundings depend on.
#pragma once

#include "numeric/arithmetic.hpp"

namespace hipsweep {

// SplitMix64, started afresh for each input, so that an input depends on its index and seed alone.
class Random {
 public:
  HIPSWEEP_INLINE Random(u64 seed, u64 index) : state_(mix(seed + golden_step) ^ mix(index)) {}

  HIPSWEEP_INLINE u64 bits() { return mix(state_ += golden_step); }
  HIPSWEEP_INLINE int below(int limit) {
    return static_cast<int>(((bits() >> 32) * static_cast<u32>(limit)) >> 32);
  }
  HIPSWEEP_INLINE int between(int least, int most) { return least + below(most - least + 1); }
  HIPSWEEP_INLINE bool coin() { return (bits() >> 63) != 0; }

 private:
  u64 state_;
};

// A word to be read from its top: random, random and then constant, a run of ones, or two ones.
HIPSWEEP_INLINE u64 draw_pattern(Random& random, int length) {
  const u64 word = random.bits();
  const u64 choice = random.bits();
  const u64 tail = ~u64{0} >> (((choice & 0xFFFF) * length) >> 16);
  const u64 other_tail = ~u64{0} >> ((((choice >> 16) & 0xFFFF) * length) >> 16);
  switch (choice >> 61) {
    case 0: return word & ~tail;
    case 1: return word | tail;
    case 2: return tail ^ other_tail;
    case 3: return (tail ^ (tail >> 1)) | (other_tail ^ (other_tail >> 1));
    default: return word;
  }
}

// A value of either sign with this exponent and at most `length` significant bits.
HIPSWEEP_INLINE Value draw_value(Random& random, int exponent, int length) {
  const u64 significand = (u64{1} << 63) | (draw_pattern(random, length) >> 1);
  return {Class::finite, random.coin(), exponent, significand & ~low_bits(64 - length)};
}

// A value with exactly `length` significant bits: its last one is set.
HIPSWEEP_INLINE Value draw_odd_value(Random& random, int exponent, int length) {
  Value value = draw_value(random, exponent, length);
  value.significand |= u64{1} << (64 - length);
  return value;
}

HIPSWEEP_INLINE int least_exponent(const Format& format) {
  return format.min_exponent - format.fraction_bits;
}

HIPSWEEP_INLINE int greatest_exponent(const Format& format) {
  return format.is_floating() ? format.max_exponent() : format.width - 1;
}

// The nearest encoding. An unsigned format takes the magnitude.
HIPSWEEP_OUTLINE u64 nearest(const Format& format, Value value) {
  return round_to(format, value.with_sign(value.negative && format.sign_bit != 0),
                  Rounding::ties_to_even)
      .bits;
}

// Any encoding: every exponent field, or every length of an integer, is equally likely.
HIPSWEEP_OUTLINE u64 draw_any(Random& random, const Format& format) {
  const u64 word = random.bits();
  if (format.width <= 8) return word & format.mask();
  if (format.is_floating()) {
    const u64 fraction = low_bits(format.fraction_bits);
    const u64 pattern = draw_pattern(random, format.fraction_bits) >> (63 - format.fraction_bits);
    return (word & format.mask() & ~fraction) | ((pattern >> 1) & fraction);
  }
  const int length = random.between(1, format.width);
  const u64 magnitude = draw_pattern(random, length) >> (64 - length);
  return ((word & 1) != 0 ? ~magnitude : magnitude) & format.mask();
}

// A number near 1, where products and sums neither overflow nor lose an operand.
HIPSWEEP_INLINE u64 draw_moderate(Random& random, const Format& format) {
  const int exponent = format.is_floating() ? random.between(-4, 3) : random.between(0, 12);
  return nearest(format, draw_value(random, exponent, format.precision()));
}

// The encoding itself half of the time, and otherwise one that is a power of two codes away.
HIPSWEEP_INLINE u64 nudged(Random& random, const Format& format, u64 bits) {
  const int choice = random.below(8);
  if (choice < 4) return bits;
  const u64 step = choice < 6 ? 1 : u64{1} << random.below(format.precision());
  return ((choice & 1) != 0 ? bits + step : bits - step) & format.mask();
}

}  // namespace hipsweep
