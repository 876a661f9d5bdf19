#include "kinds/warp/cases.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "inputs/edges.hpp"
#include "inputs/random.hpp"
#include "runner/kept.hpp"

namespace hipsweep {
namespace {

using R = Reference;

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
  static thread_local Kept<Format, std::vector<u64>> kept(1);
  const std::vector<u64>& listed = kept.of(format, 1, [&] { return edges(format); });
  for (;;) {
    const u64 bits = random.coin() ? listed[random.below(static_cast<int>(listed.size()))]
                                   : draw_any(random, format);
    if (format.is_nan(bits) && (reduces || reference == R::match_any)) continue;
    if (!format.is_floating() || !reduces || bits != format.sign_bit) return bits;
  }
}

int count_of_widths(int size) { return static_cast<int>(std::bit_width(static_cast<u32>(size))); }

u64 draw_lanes(Random& random, Reference reference, const Parameter& operand, int scale) {
  u64 value = 0;
  for (int lane = 0; lane < operand.lanes; ++lane) {
    value |= draw_lane(random, reference, operand.format, scale) << (lane * operand.format.width);
  }
  return value;
}

// No two are alike, unless the type has too few.
std::vector<u64> distinct_values(Random& random, Reference reference, const Parameter& operand,
                                 std::vector<u64> values, int count) {
  const bool has_enough = operand.format.width * operand.lanes >= 8;
  while (std::ssize(values) < count) {
    const u64 value = draw_lanes(random, reference, operand, 0);
    if (!has_enough || std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return values;
}

// Every width with every lane or distance. A source lane is taken modulo the width, so a second
// pass has junk above it.
Warp ordered_shuffle(Random& random, Reference reference, const Parameter& operand, int size,
                     u64 index) {
  const auto turn = static_cast<int>(index / size);
  const int widths = count_of_widths(size);
  Warp warp{distinct_values(random, reference, operand, {}, size),
            {},
            1 << turn % widths,
            low_bits(size)};
  for (int lane = 0; lane < size; ++lane) {
    const int junk = turn < widths ? 0 : random.between(-(1 << 20), 1 << 20) * size;
    warp.argument.push_back(static_cast<int>(index % size) + junk);
  }
  return warp;
}

// Each lane in turn is the only one that is not zero, the only one that is, the only one that takes
// part, and the only one that does not.
Warp one_lane_apart(Random& random, Reference reference, const Parameter& operand, int size,
                    u64 index) {
  const u64 turn = index / size;
  const u64 one = u64{1} << index % size;
  const u64 value = distinct_values(random, reference, operand, {0}, 2).back();
  const u64 mask = turn == 2 ? one : low_bits(size) & ~(turn == 3 ? one : 0);
  Warp warp{std::vector<u64>(size, turn == 0 ? 0 : value), std::vector<int>(size), size, mask};
  warp.value[index % size] = turn % 2 == 0 ? value : 0;
  return warp;
}

}  // namespace

bool shuffles(Reference reference) {
  constexpr std::array all{R::shuffle, R::shuffle_up, R::shuffle_down, R::shuffle_xor};
  return std::ranges::count(all, reference) != 0;
}

u64 ordered_warps(Reference reference, int size) {
  return shuffles(reference) ? count_of_widths(size) * size : 0;
}

u64 added_warps(Reference reference, int size) {
  const int turns = shuffles(reference) ? count_of_widths(size) : 4;
  return static_cast<u64>(reference == R::shuffle ? 2 * turns : turns) * size;
}

Warp added_warp(Reference reference, const Parameter& operand, int size, u64 seed, u64 index) {
  Random random(seed, index);
  return (shuffles(reference) ? ordered_shuffle : one_lane_apart)(random, reference, operand, size,
                                                                  index);
}

Warp warp_case(Reference reference, const Parameter& operand, int size, u64 seed, u64 index) {
  Random random(seed, index);
  const bool is_ordered = index < ordered_warps(reference, size);
  Warp warp{{},
            {},
            1 << (is_ordered ? index / size : random.below(count_of_widths(size))),
            is_ordered ? low_bits(size) : draw_mask(random, size)};
  // Votes and matches need lanes that agree, so all draw from a few values: zero, or a sign apart.
  std::vector<u64> values(shuffles(reference) || random.below(4) == 0 ? size
                                                                      : random.between(1, 3));
  const int scale = random.between(-8, 4);
  for (u64& value : values) value = draw_lanes(random, reference, operand, scale);
  const bool matches =
      reference == R::match_any || reference == R::match_all || reference == R::match_all_holds;
  if (!shuffles(reference) && random.below(4) == 0) values.front() = 0;
  if (matches && random.below(4) == 0) values.back() = values.front() ^ operand.format.sign_bit;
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
