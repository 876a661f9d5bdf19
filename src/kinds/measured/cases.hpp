// The inputs of a math function whose space is too large to enumerate: fixed hard cases, seeded
// draws, and a search that climbs from the worst results so far. All lie in the ruler's domain.
#pragma once

#include <array>
#include <vector>

#include "inputs/random.hpp"
#include "oracle/math/measure.hpp"

namespace hipsweep {

// Of the format's number that is nearest to x.
u64 encoding(const Format& format, double x);

// Edges, every binade, small integers and halves, multiples of pi/2, and the function's own zeros
// and borders of overflow, underflow and NaN. They depend on no seed and no level.
std::vector<Point> hard_points(const Ruler& ruler);

// Simple numbers crossed with each other, and a number in each 32nd of every binade from 1/32 to
// 1024. They too depend on no seed, and are no part of a `wrong_set`.
std::vector<Point> everyday_points(const Ruler& ruler);

Point draw_point(Random& random, const Ruler& ruler);

class Climb {
 public:
  void offer(const Ruler& ruler, const Point& point, const Measure& measure,
             const Outcome& outcome);
  // Forgets all but the best.
  void prune();
  // Points beside the best so far.
  std::vector<Point> step(Random& random, const Ruler& ruler, std::size_t count) const;

 private:
  struct Scored {
    double score;
    Point point;
  };

  // By error in ULP; by the share of its bound, which differs where a bound varies; and among
  // subnormal results, which are often rounded twice and which few draws give.
  std::array<std::vector<Scored>, 3> pools_;
  std::array<bool, 3> is_full_{};  // when it was last pruned
};

}  // namespace hipsweep
