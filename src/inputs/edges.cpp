#include "inputs/edges.hpp"

#include <algorithm>

#include "inputs/random.hpp"

namespace hipsweep {
namespace {

constexpr Rounding nearest_mode = Rounding::ties_to_even;

void append(std::vector<u64>& list, u64 bits) {
  if (std::ranges::find(list, bits) == list.end()) list.push_back(bits);
}

std::vector<u64> floating_edges(const Format& format) {
  const auto power = [&](int exponent) { return nearest(format, power_of_two(exponent)); };
  const u64 one = power(0);
  const u64 least_normal = power(format.min_exponent);
  const Value three = scaled(false, 3, 0);
  std::vector<u64> list;
  for (const u64 magnitude : {u64{0}, one, u64{1}, least_normal - 1, least_normal, format.largest,
                              format.largest + 1, one + 1, nearest(format, three)}) {
    append(list, magnitude & format.mask());
    append(list, (magnitude | format.sign_bit) & format.mask());
  }
  // The code two above the largest number is a signalling NaN, where the format has any.
  for (const u64 bits :
       {format.canonical_nan(), format.largest + 2, format.mask(), one - 1, power(1), power(-1),
        nearest(format, scaled(false, 3, -1)), nearest(format, divide(power_of_two(0), three, 53)),
        power(format.precision()), power(format.precision()) - 1, power(-format.precision()),
        power(format.max_exponent() - format.precision()), power(format.max_exponent())}) {
    append(list, bits & format.mask());
  }
  return list;
}

std::vector<u64> integer_edges(const Format& format) {
  std::vector<u64> list;
  for (const u64 bits : {u64{0}, u64{1}, u64{2}, u64{3}, ~u64{0}, ~u64{1}, format.largest,
                         format.largest - 1, format.largest + 1, format.largest + 2,
                         format.largest / 2, format.largest / 2 + 1, u64(format.width - 1)}) {
    append(list, bits & format.mask());
  }
  for (const u64 magnitude : {257ULL, 2049ULL, 2051ULL, 65519ULL, 65520ULL, (1ULL << 24) + 1,
                              (1ULL << 32) + 1, (1ULL << 53) + 1}) {
    if (magnitude > format.largest) continue;
    append(list, magnitude);
    if (format.sign_bit != 0) append(list, (0 - magnitude) & format.mask());
  }
  return list;
}

}  // namespace

std::vector<u64> edges(const Format& format) {
  return format.is_floating() ? floating_edges(format) : integer_edges(format);
}

std::vector<u64> conversion_edges(const Format& from, const Format& to) {
  std::vector<u64> list = edges(from);
  for (const u64 edge : edges(to)) {
    const Value value = decode(to, edge);
    if (value.is_nan() || value.is_infinite()) continue;
    const int exponent = value.is_zero() ? to.min_exponent : value.exponent;
    const int unit = to.is_floating() ? greater(exponent, to.min_exponent) - to.fraction_bits : 0;
    for (const int halves : {-2, -1, 0, 1, 2}) {
      const Value offset = scaled(halves < 0, halves < 0 ? -halves : halves, unit - 1);
      const u64 bits = nearest(from, add(value, offset, nearest_mode));
      for (const u64 beside : {bits - 1, bits, bits + 1}) append(list, beside & from.mask());
    }
  }
  return list;
}

std::vector<u64> beside_midpoints(const Format& from, const Format& to) {
  std::vector<u64> list;
  if (to.precision() >= from.precision()) return list;
  const int least =
      from.is_floating() ? greater(from.min_exponent, to.min_exponent) : to.precision();
  const int most = lesser(greatest_exponent(from), greatest_exponent(to));
  for (int exponent = most; exponent >= least; exponent -= (most - least) / 16 + 1) {
    for (const u64 halves : {1, 3}) {
      for (const bool negative : {false, true}) {
        const u64 significand = (u64{1} << to.precision()) + halves;
        const u64 bits = nearest(from, scaled(negative, significand, exponent - to.precision()));
        for (const u64 beside : {bits - 1, bits, bits + 1}) append(list, beside & from.mask());
      }
    }
  }
  return list;
}

}  // namespace hipsweep
