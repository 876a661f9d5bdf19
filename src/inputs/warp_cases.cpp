#include "inputs/warp_cases.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "inputs/edges.hpp"
#include "inputs/random.hpp"

namespace hipsweep {
namespace {

using R = Reference;

bool shuffles(Reference reference) {
  constexpr std::array all{R::shuffle, R::shuffle_up, R::shuffle_down, R::shuffle_xor};
  return std::ranges::count(all, reference) != 0;
}

u64 draw_mask(Random& random, int size) {
  const u64 one = u64{1} << random.below(size);
  const std::array masks{~u64{0},
                         ~one,
                         one,
                         one * 2 - 1,
                         0 - one,
                         random.bits(),
                         random.bits() & random.bits() & random.bits(),
                         draw_pattern(random, 64)};
  const u64 mask = masks.at(random.below(masks.size())) & low_bits(size);
  return mask != 0 ? mask : one;
}

// A floating reduction may work in any order, and nobody says what it makes of NaN or of the two
// zeros. AMD's __match_any never returns from a NaN.
u64 draw_lane(Random& random, Reference reference, const Format& format, int scale) {
  const bool reduces =
      reference == R::reduce_add || reference == R::reduce_min || reference == R::reduce_max;
  if (format.is_floating() && reference == R::reduce_add) {
    return nearest(format, scaled(random.coin(), random.between(1, 4), scale));
  }
  const std::vector<u64> listed = edges(format);
  for (;;) {
    const u64 bits = random.coin() ? listed[random.below(static_cast<int>(listed.size()))]
                                   : draw_any(random, format);
    if (format.is_nan(bits) && (reduces || reference == R::match_any)) continue;
    if (!format.is_floating() || !reduces || bits != format.sign_bit) return bits;
  }
}

}  // namespace

u64 ordered_warps(Reference reference, int size) {
  return shuffles(reference) ? std::bit_width(static_cast<unsigned>(size)) * size : 0;
}

Warp warp_case(Reference reference, const Parameter& operand, int size, u64 seed, u64 index) {
  Random random(seed, index);
  const Format& format = operand.format;
  const bool is_ordered = index < ordered_warps(reference, size);
  const int widths = static_cast<int>(std::bit_width(static_cast<unsigned>(size)));
  Warp warp{{},
            {},
            1 << (is_ordered ? index / size : random.below(widths)),
            is_ordered ? low_bits(size) : draw_mask(random, size)};
  // Votes and matches need lanes that agree, so all draw from a few values: zero, or a sign apart.
  std::vector<u64> values(shuffles(reference) || random.below(4) == 0 ? size
                                                                      : random.between(1, 3));
  const int scale = random.between(-8, 4);
  for (u64& value : values) {
    for (int lane = 0; lane < operand.lanes; ++lane) {
      value |= draw_lane(random, reference, format, scale) << (lane * format.width);
    }
  }
  const bool matches =
      reference == R::match_any || reference == R::match_all || reference == R::match_all_holds;
  if (!shuffles(reference) && random.below(4) == 0) values.front() = 0;
  if (matches && random.below(4) == 0) values.back() = values.front() ^ format.sign_bit;
  const bool varies = !is_ordered && random.coin();
  int argument = is_ordered ? static_cast<int>(index % size) : random.below(size);
  for (int lane = 0; lane < size; ++lane) {
    warp.value.push_back(
        values[shuffles(reference) ? lane : random.below(static_cast<int>(values.size()))]);
    if (varies)
      argument = reference == R::shuffle ? random.between(-size, 2 * size) : random.below(size);
    warp.argument.push_back(argument);
  }
  return warp;
}

}  // namespace hipsweep
