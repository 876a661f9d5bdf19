// Which input of a space a lane of a call holds.
// It is apart from space.hpp so that a cell's own kernel can enumerate, in 32 bits.
#pragma once

#include "numeric/bits.hpp"

namespace hipsweep {

enum class Dealing : u8 {
  every_lane,  // each input visits each lane
  spread,      // each input visits one lane, or two where the lane count is no power of two
  one_lane,    // call i holds input i in one lane, and the other lanes hold neutral inputs
};

HIPSWEEP_INLINE constexpr Dealing usual_dealing(int lanes, bool routed) {
  return lanes <= 2 || routed ? Dealing::every_lane : Dealing::spread;
}

// Lanes stand a multiple of the golden step apart, so they differ in every operand. Both adding it
// and multiplying by it permute the inputs, so none is missed. A Word must hold every index.
template <class Word>
struct Dealer {
  static constexpr Word step = static_cast<Word>(golden_step);

  Word lane_mask;   // the bits of an index that differ between the lanes of a call
  Word row_mask;    // the bits of a call's number that choose those
  int folded_bits;  // spreading takes fewer calls than inputs, by this power of two

  HIPSWEEP_INLINE Word in_every_lane(Word call, u32 lane) const {
    return (call & ~lane_mask) | ((call + lane * step) & lane_mask);
  }

  // Rotating the lanes keeps a lane from always seeing the same low bits. `wrapped` takes a number
  // modulo the lanes.
  template <class Wrapped>
  HIPSWEEP_INLINE Word spread(Word call, u32 lane, u32 lanes, Wrapped wrapped) const {
    const Word within = call & row_mask;
    const u32 place = wrapped(static_cast<u32>(within & 0xFFFFFF) + lane);
    return ((call ^ within) << folded_bits) | (((within * lanes + place) * step) & lane_mask);
  }
};

}  // namespace hipsweep
