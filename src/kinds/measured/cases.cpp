#include "kinds/measured/cases.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "inputs/edges.hpp"
#include "oracle/math/exact_math.hpp"

namespace hipsweep {
namespace {

constexpr int zeros_sought = 4;
constexpr int most_borders = 10;
constexpr std::size_t pool_size = 48;

bool is_periodic(Reference reference) {
  return reference == Reference::sin || reference == Reference::cos || reference == Reference::tan;
}

// The number of a binade that lies nearest to a multiple of pi/2, by its continued fraction.
u64 beside_a_right_angle(const Format& format, int exponent) {
  const int unit = exponent - format.fraction_bits;
  Real rest(exponent + 3 * format.precision());
  mpfr_const_pi(rest.get(), MPFR_RNDN);
  mpfr_ui_div(rest.get(), 2, rest.get(), MPFR_RNDN);
  mpfr_mul_2si(rest.get(), rest.get(), unit, MPFR_RNDN);
  mpfr_frac(rest.get(), rest.get(), MPFR_RNDN);
  mpfr_prec_round(rest.get(), 3 * format.precision(), MPFR_RNDN);
  u64 before = 0;
  u64 denominator = 1;
  for (;; mpfr_frac(rest.get(), rest.get(), MPFR_RNDN)) {
    mpfr_ui_div(rest.get(), 1, rest.get(), MPFR_RNDN);
    const u128 next = u128{mpfr_get_ui(rest.get(), MPFR_RNDZ)} * denominator + before;
    if (next >> format.precision() != 0) return nearest(format, scaled(false, denominator, unit));
    before = std::exchange(denominator, static_cast<u64>(next));
  }
}

std::vector<u64> hard_values(const Ruler& ruler, int k) {
  const Format& format = ruler.operand[k];
  std::vector<u64> values = edges(format);
  const auto add = [&](u64 bits) {
    values.insert(values.end(), {bits, (bits + 1) & format.mask(), (bits - 1) & format.mask()});
  };
  for (int halves = -80; halves <= 80; ++halves) add(encoding(format, halves / 2.0));
  for (const double end : {ruler.domain[k].least, ruler.domain[k].most}) add(encoding(format, end));
  if (!format.is_floating()) return values;
  Random random(0, k);
  for (int exponent = least_exponent(format); exponent <= format.max_exponent(); ++exponent) {
    const Value value = draw_value(random, exponent, format.precision());
    values.push_back(nearest(format, value));
    if (ruler.coordinates == 1) values.push_back(nearest(format, -value));
    if (is_periodic(ruler.reference) && exponent > 0) {
      values.push_back(beside_a_right_angle(format, exponent));
    }
  }
  for (int quarters = -8; quarters <= 32; ++quarters) {
    add(encoding(format, quarters * std::numbers::pi / 2));
  }
  return values;
}

// Bisects coordinate k between neighbours of a grid wherever the result changes sign or class.
void add_borders(const Ruler& ruler, Point point, int k, std::vector<Point>& points) {
  const Format& format = ruler.operand[k];
  const Format& result = ruler.result;
  constexpr int negative = 8;
  const auto class_at = [&](u64 bits) {
    point.at[k] = bits;
    const u64 want = measure_against(result, 0, exact_value(ruler, point)).expected.want;
    if (result.is_nan(want)) return 4;
    return ((want & result.sign_bit) != 0 ? negative : 0) + (result.is_zero(want)        ? 0
                                                             : result.is_subnormal(want) ? 1
                                                             : result.is_infinite(want)  ? 3
                                                                                         : 2);
  };
  std::vector<u64> grid{1};
  double next = 0x1p-4;
  while (next < 0x1p11) {
    grid.push_back(encoding(format, next));
    next *= next < 16 ? 1.1 : 1.7;
  }
  grid.push_back(format.largest);
  for (const u64 sign : {u64{0}, format.sign_bit}) {
    int borders = most_borders;
    int heeded = ~0;  // a function may have no end of zeros, so only the first few are sought
    u64 low = sign | grid.front();
    int before = class_at(low);
    for (const u64 next : grid) {
      const int after = class_at(sign | next);
      while (((before ^ after) & heeded) != 0 && borders-- > 0) {
        u64 high = sign | next;
        while (high - low > 1) {
          const u64 middle = low + (high - low) / 2;
          (((class_at(middle) ^ before) & heeded) == 0 ? low : high) = middle;
        }
        for (const u64 bits : {low - 1, low, high, high + 1}) {
          points.emplace_back(point).at[k] = bits;
        }
        before = class_at(low = high);
        if (borders < most_borders - zeros_sought) heeded = ~negative;
      }
      low = sign | next;
      before = after;
    }
  }
}

u64 draw_ordinary(Random& random, const Format& format) {
  if (!format.is_floating()) return draw_moderate(random, format);
  const int exponent = random.coin() ? random.between(-3, 5) : random.between(-30, 30);
  return nearest(format, draw_odd_value(random, exponent, format.precision())) ^
         (random.bits() & low_bits(format.fraction_bits / 2));
}

// Moves a coordinate that lies outside the domain to anywhere inside it.
Point confined(Random& random, const Ruler& ruler, Point point) {
  for (int k = 0; ruler.has_domain && k < ruler.coordinates; ++k) {
    const Interval& range = ruler.domain[k];
    const Format& format = ruler.operand[k];
    if (range.admits(number(format, point.at[k]))) continue;
    const double largest = number(format, format.largest);
    const double share = static_cast<double>(random.bits()) * 0x1p-64;
    point.at[k] = encoding(
        format, std::lerp(std::max(range.least, -largest), std::min(range.most, largest), share));
  }
  return point;
}

Point ordinary_point(Random& random, const Ruler& ruler) {
  Point point{};
  for (int k = 0; k < ruler.coordinates; ++k) point.at[k] = draw_moderate(random, ruler.operand[k]);
  return confined(random, ruler, point);
}

}  // namespace

u64 encoding(const Format& format, double x) {
  return nearest(format, decode(binary64(), same_bits<u64>(x)));
}

std::vector<Point> hard_points(const Ruler& ruler) {
  Random random(0, 0);
  std::vector<Point> points;
  const int anchors = ruler.coordinates == 2 && !is_slow(ruler.reference) ? 4 : 1;
  std::vector<std::vector<u64>> corners;
  u64 crossed = 1;
  for (int k = 0; k < ruler.coordinates; ++k) {
    crossed *= corners.emplace_back(edges(ruler.operand[k])).size();
    const std::vector<u64> values = hard_values(ruler, k);
    // Many operands share the binades among them.
    const std::size_t stride = ruler.coordinates > 2 ? ruler.coordinates : 1;
    for (std::size_t i = k % stride; i < values.size(); i += stride) {
      points.emplace_back(ordinary_point(random, ruler)).at[k] = values[i];
    }
    if (ruler.reference == Reference::own || ruler.coordinates > 2) continue;
    for (int i = 0; i < anchors && ruler.operand[k].is_floating() && ruler.result.is_floating();
         ++i) {
      add_borders(ruler, ordinary_point(random, ruler), k, points);
    }
  }
  constexpr u64 most_crossed = 2048;
  for (u64 i = 0; ruler.coordinates > 1 && i < std::min(crossed, most_crossed); ++i) {
    Point& point = points.emplace_back();
    u64 digits = crossed <= most_crossed ? i : random.bits();
    for (int k = 0; k < ruler.coordinates; ++k) {
      point.at[k] = corners[k][digits % corners[k].size()];
      digits /= corners[k].size();
    }
  }
  std::erase_if(points, [&](const Point& point) { return !is_in_domain(ruler, point); });
  return points;
}

std::vector<Point> everyday_points(const Ruler& ruler) {
  constexpr std::array simple{1.0,  2.0,   3.0,  4.0,  0.0,  -1.0,   5.0,  0.5,  8.0,  10.0,
                              -2.0, 6.0,   7.0,  9.0,  -3.0, -4.0,   1.5,  0.25, 0.1,  12.0,
                              16.0, 100.0, 20.0, -0.5, 2.5,  1000.0, 64.0, 32.0, -8.0, 0.75};
  const int most_crossed = is_slow(ruler.reference) ? 400 : 1400;
  const auto crossings = [&](int values) {
    return static_cast<int>(std::pow(values, ruler.coordinates));
  };
  int values = simple.size();
  while (crossings(values) > most_crossed) --values;
  std::vector<Point> points;
  for (int i = 0; i < crossings(values); ++i) {
    Point& point = points.emplace_back();
    for (int k = 0, digits = i; k < ruler.coordinates; ++k, digits /= values) {
      point.at[k] = encoding(ruler.operand[k], simple.at(digits % values));
    }
  }
  // One in each of these parts of a binade. Many operands share the parts among them.
  constexpr int parts = 32;
  Random random(0, 1);
  const int stride = ruler.coordinates > 2 ? ruler.coordinates : 1;
  for (int k = 0; k < ruler.coordinates; ++k) {
    for (int i = k % stride; ruler.operand[k].is_floating() && i < 15 * parts; i += stride) {
      for (const double sign : {1, -1}) {
        const double part = i % parts + static_cast<double>(random.bits()) * 0x1p-64;
        points.emplace_back(ordinary_point(random, ruler)).at[k] =
            encoding(ruler.operand[k], std::ldexp(sign * (1 + part / parts), i / parts - 5));
      }
    }
  }
  std::erase_if(points, [&](const Point& point) { return !is_in_domain(ruler, point); });
  return points;
}

Point draw_point(Random& random, const Ruler& ruler) {
  Point point{};
  for (int k = 0; k < ruler.coordinates; ++k) {
    const Format& format = ruler.operand[k];
    const int choice = random.below(8);
    point.at[k] = choice < 2 ? draw_any(random, format) : draw_ordinary(random, format);
    if (!format.is_floating()) continue;
    if (choice == 2) {
      const Value offset = draw_value(random, -random.between(1, format.precision()), 53);
      point.at[k] = nearest(format, add(power_of_two(0), offset, Rounding::ties_to_even)) |
                    (point.at[k] & format.sign_bit);
    } else if (choice > 4 && k > 0 && format == ruler.operand[0]) {
      // Of about the first operand's size.
      const u64 varied = low_bits(format.fraction_bits + 2) | format.sign_bit;
      point.at[k] = point.at[0] ^ (random.bits() & varied);
    }
  }
  return confined(random, ruler, point);
}

void Climb::offer(const Ruler& ruler, const Point& point, const Measure& measure,
                  const Outcome& outcome) {
  if (!outcome.judged || !outcome.finite) return;
  // What `prune` would drop is spared its sorting.
  const auto add = [&](std::vector<Scored>& pool, double score) {
    if (!is_full_.at(&pool - pools_.data()) || score > pool[pool_size - 1].score)
      pool.push_back({score, point});
  };
  add(pools_[0], measure.ulp);
  if (!outcome.wrong) add(pools_[1], outcome.share);
  if (ruler.result.is_floating() && ruler.result.is_subnormal(measure.expected.want)) {
    add(pools_[2], measure.ulp);
  }
}

void Climb::prune() {
  for (std::vector<Scored>& pool : pools_) {
    std::ranges::stable_sort(pool, std::greater(), &Scored::score);
    // A point that is found again, or its mirror image, must not crowd out the others.
    const auto repeated = std::ranges::unique(pool, {}, &Scored::score);
    pool.resize(std::min(pool.size() - repeated.size(), pool_size));
    is_full_.at(&pool - pools_.data()) = pool.size() == pool_size;
  }
}

std::vector<Point> Climb::step(Random& random, const Ruler& ruler, std::size_t count) const {
  std::vector<Point> points;
  while (points.size() < count) {
    const std::vector<Scored>& pool = pools_.at(points.size() % pools_.size());
    if (pool.empty()) {
      points.push_back(draw_point(random, ruler));
      continue;
    }
    Point point = pool[random.below(static_cast<int>(pool.size()))].point;
    const int k = random.below(ruler.coordinates);
    const Format& format = ruler.operand[k];
    const int reach = random.between(1, format.is_floating() ? format.precision() : 4);
    const u64 distance = 1 + (random.bits() & low_bits(reach));
    point.at[k] = (point.at[k] + (random.coin() ? distance : 0 - distance)) & format.mask();
    points.push_back(confined(random, ruler, point));
  }
  return points;
}

}  // namespace hipsweep
