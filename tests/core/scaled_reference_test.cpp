// The references of the scaled and stochastic conversions, against MPFR and against worked cases.
#include <algorithm>

#include "inputs/random.hpp"
#include "rules.hpp"

namespace hipsweep::test {
namespace {

using R = Reference;

constexpr Format scale = integer_format(8, true);

Rule scaled_rule(R reference, const Format& from, const Format& to, int seed_bits = 32) {
  Rule rule = rule_for(reference, reference == R::stochastic_scale_down ? 3 : 2, from, to);
  rule.operand[1] = takes_seed(reference) ? integer_format(seed_bits, false) : scale;
  rule.operand[2] = scale;
  rule.overflow = to.width <= 8 ? Overflow::either : Overflow::standard;
  return rule;
}

bool allows(const Expectation& expected, u64 one, u64 other) {
  return std::minmax(expected.want, expected.alternative) == std::minmax(one, other);
}

TEST_CASE("every small code widens under every scale") {
  for (const Format& from : {e4m3, e5m2, e2m3, e3m2, e2m1}) {
    for (const Format& to : {half, bf16, binary32()}) {
      const Rule rule = scaled_rule(R::scale_up, from, to);
      for (u64 all = 0; all < (from.mask() + 1) * 256; ++all) {
        require_agreement(rule, {all >> 8, all & 0xFF, 0});
      }
    }
  }
  CHECK(want(scaled_rule(R::scale_up, e2m1, half), 0x7, 0xFF) == 0x4200);  // 6 / 2
  CHECK(want(scaled_rule(R::scale_up, e2m1, half), 0x0, 0x80) == half.canonical_nan());
}

TEST_CASE("every half and bf16 narrows under drawn seeds and scales") {
  Random random(1, 0);
  for (const Format& from : {half, bf16}) {
    for (const Format& to : {e4m3, e5m2, e2m3, e3m2, e2m1}) {
      for (u64 a = 0; a <= from.mask(); ++a) {
        const u64 exponent = static_cast<u8>(random.coin() ? random.between(-4, 4) : random.bits());
        const u64 seed = random.bits() >> 32;
        require_agreement(scaled_rule(R::scale_down, from, to), {a, exponent, 0});
        require_agreement(scaled_rule(R::stochastic_scale_down, from, to), {a, seed, exponent});
        require_agreement(scaled_rule(R::stochastic, from, to, 16), {a, seed >> 16, 0});
      }
    }
  }
  CHECK(want(scaled_rule(R::scale_down, half, e2m1), 0x4600, 0x01) == 0x5);  // 6 / 2
}

TEST_CASE("a seed decides the first lane, unless the sum is close to a step") {
  const Rule rule = scaled_rule(R::stochastic, half, e2m1);
  constexpr u64 two_and_a_quarter = 0x4080;
  CHECK(allows(reference(rule, {two_and_a_quarter, 0x00000000, 0}), 0x4, 0x4));
  CHECK(allows(reference(rule, {two_and_a_quarter, 0x90000000, 0}), 0x4, 0x4));
  CHECK(allows(reference(rule, {two_and_a_quarter, 0xC0000000, 0}), 0x4, 0x5));
  CHECK(allows(reference(rule, {two_and_a_quarter, 0xF0000000, 0}), 0x5, 0x5));
  CHECK(allows(reference(rule, {two_and_a_quarter, 0x00000000, 0}, 1), 0x4, 0x5));
  CHECK(allows(reference(rule, {0x4000, 0xFFFFFFFF, 0}, 1), 0x4, 0x4));
}

TEST_CASE("overflow may saturate or not, and only a NaN with no code is left unjudged") {
  CHECK(allows(reference(scaled_rule(R::scale_down, half, e4m3), {0x7BFF, 0, 0}), 0x7E, 0x7F));
  CHECK(allows(reference(scaled_rule(R::scale_down, half, e5m2), {0xFC00, 0, 0}), 0xFB, 0xFC));
  CHECK(allows(reference(scaled_rule(R::scale_down, half, e4m3), {0x7E00, 0, 0}), 0x7F, 0x7F));
  CHECK(reference(scaled_rule(R::scale_down, half, e2m1), {0x7E00, 0, 0}).facts ==
        facts::undefined);
}

}  // namespace
}  // namespace hipsweep::test
