// The input generators: enumerations miss nothing, lanes differ, and samples hold the hard cases.
#include <algorithm>
#include <set>

#include "inputs/edges.hpp"
#include "inputs/space.hpp"
#include "rules.hpp"

namespace hipsweep::test {
namespace {

// Every pair of bytes. With `scalar`, the second is shared by the lanes of a call.
Space byte_pairs(int lanes, bool scalar) {
  Space space{};
  space.columns = 2;
  space.enumerated = true;
  space.digit[0] = {scalar ? 0 : 8, 8};
  space.digit[1] = {scalar ? 8 : 0, 8};
  space.index_bits = 16;
  space.lane_bits = scalar ? 8 : 16;
  space.lanes = lanes;
  space.dealing = lanes <= 2 ? Dealing::every_lane : Dealing::spread;
  return space;
}

std::vector<Input> sample_of(Aim aim, int arity, const Format& from, const Format& to,
                             u64 seed = 1) {
  const std::vector<u64> list = edges(from);
  const Column column{from, 1, list.data(), static_cast<u32>(list.size()), false};
  const Column columns[3] = {column, column, column};
  std::vector<Input> inputs(1 << 16);
  for (u64 i = 0; i < inputs.size(); ++i) {
    inputs[i] = sampled_input({aim, to, 0, seed}, columns, arity, i);
  }
  return inputs;
}

// Whether the exact result lies midway between two numbers of the format.
bool is_tie(const Format& format, Value exact) {
  if (!exact.is_finite_nonzero()) return false;
  const int dropped = 63 - format.fraction_bits + greater(format.min_exponent - exact.exponent, 0);
  return dropped <= 64 && exact.exponent <= format.max_exponent() &&
         exact.significand << (64 - dropped) == u64{1} << 63;
}

TEST_CASE("an enumeration deals every input, and lanes differ in every operand") {
  for (const int lanes : {1, 2, 3, 4, 8, 16, 32}) {
    for (const bool scalar : {false, true}) {
      CAPTURE(lanes, scalar);
      const Space space = byte_pairs(lanes, scalar);
      std::vector<std::set<u64>> seen(lanes <= 2 ? lanes : 1);
      bool lanes_are_right = true;
      for (u64 call = 0; call < space.calls(); ++call) {
        std::set<u64> firsts;
        std::set<u64> seconds;
        for (int lane = 0; lane < lanes; ++lane) {
          const Input in = space.lane_input(call, lane);
          seen[lanes <= 2 ? lane : 0].insert(in.a << 8 | in.b);
          firsts.insert(in.a);
          seconds.insert(in.b);
        }
        lanes_are_right = lanes_are_right && int(firsts.size()) == lanes &&
                          int(seconds.size()) == (scalar ? 1 : lanes);
      }
      CHECK(lanes_are_right);
      for (const std::set<u64>& inputs : seen) CHECK(inputs.size() == 65536);
    }
  }
}

TEST_CASE("a sample begins with all edges crossed") {
  const std::vector<u64> list = edges(half);
  for (const u64 edge : {0x0000, 0x8000, 0x0001, 0x03FF, 0x0400, 0x3C00, 0x7BFF, 0x7C00, 0xFC00,
                         0x7C01, 0x7FFF, 0x6800}) {
    CHECK(std::ranges::count(list, edge) == 1);
  }
  const Column column{half, 1, list.data(), static_cast<u32>(list.size()), false};
  const Column columns[3] = {column, column, column};
  const u64 crossed = list.size() * list.size() * list.size();
  std::set<u64> triples;
  for (u64 i = 0; i < crossed; ++i) {
    const Input in = sampled_input({Aim::fused, half, crossed, 1}, columns, 3, i);
    triples.insert(in.a << 32 | in.b << 16 | in.c);
  }
  CHECK(triples.size() == crossed);
}

TEST_CASE("the edges of a conversion hold the ends of the result's range") {
  const std::vector<u64> to_half = conversion_edges(binary32(), half);
  for (const float edge : {65520.0F, 65519.996F, 0x1p-25F, 0x1.000002p-25F, -65520.0F}) {
    CHECK(std::ranges::count(to_half, same_bits<u32>(edge)) == 1);
  }
  const std::vector<u64> to_int = conversion_edges(binary64(), int32);
  for (const double edge : {2147483647.5, -2147483648.5, 0.5, -0.5, 2.5}) {
    CHECK(std::ranges::count(to_int, same_bits<u64>(edge)) == 1);
  }
}

TEST_CASE("a sample has every exponent, and stays within its format") {
  for (const Format& format : {half, bf16, binary32(), binary64()}) {
    std::set<u64> fields;
    u64 all_bits = 0;
    for (const u64 seed : {1, 2}) {
      for (const Input& in : sample_of(Aim::conversion, 1, format, e4m3, seed)) {
        fields.insert((in.a & ~format.sign_bit) >> format.fraction_bits);
        all_bits |= in.a;
      }
    }
    CHECK(fields.size() == format.sign_bit >> format.fraction_bits);
    CHECK(all_bits == format.mask());
  }
}

TEST_CASE("samples are rich in ties, cancellation and results at the ends of the range") {
  for (const Format& format : {half, bf16, binary32(), binary64()}) {
    for (const Aim aim : {Aim::sum, Aim::product, Aim::fused}) {
      CAPTURE(format.width, format.fraction_bits, int(aim));
      int ties = 0;
      int cancelled = 0;
      int subnormal = 0;
      int largest = 0;
      for (const Input& in : sample_of(aim, aim == Aim::fused ? 3 : 2, format, format)) {
        const Value a = decode(format, in.a);
        const Value b = decode(format, in.b);
        const Value c = decode(format, in.c);
        const Value exact = aim == Aim::sum       ? add(a, b, modes[0])
                            : aim == Aim::product ? multiply(a, b)
                                                  : fused_multiply_add(a, b, c, modes[0]);
        const u64 bits = round_to_floating(format, exact, modes[0]).bits;
        const Value last = aim == Aim::sum ? b : c;
        ties += is_tie(format, exact);
        cancelled += exact.is_finite_nonzero() && last.is_finite_nonzero() &&
                     exact.exponent <= last.exponent - format.fraction_bits;
        subnormal += format.is_subnormal(bits);
        largest += (bits & ~format.sign_bit) == format.largest;
      }
      CHECK(ties > 1000);
      CHECK(subnormal > 1000);
      CHECK(largest > 20);
      CHECK((aim == Aim::product || cancelled > 300));
    }
  }
}

TEST_CASE("samples tell one rounding from two") {
  const auto differences = [](Reference op, int arity, Aim aim, const Format& from,
                              const Format& to) {
    const Rule once = rule_for(op, arity, from, to);
    Rule twice = once;
    twice.working = binary32();
    twice.converts_operands = twice.converts_result = true;
    return std::ranges::count_if(sample_of(aim, arity, from, to), [&](const Input& in) {
      return want(once, in.a, in.b, in.c) != want(twice, in.a, in.b, in.c);
    });
  };
  CHECK(differences(Reference::fma, 3, Aim::fused, half, half) > 50);
  CHECK(differences(Reference::fma, 3, Aim::fused, bf16, bf16) > 50);
  for (const Format& narrow : {half, bf16, e4m3}) {
    CHECK(differences(Reference::convert, 1, Aim::conversion, binary64(), narrow) > 50);
  }
  CHECK(differences(Reference::convert, 1, Aim::conversion, int32, bf16) > 50);
}

TEST_CASE("a sample depends on its seed, and on nothing else") {
  const auto firsts = [](u64 seed) {
    std::vector<u64> bits;
    for (const Input& in : sample_of(Aim::sum, 2, half, half, seed)) bits.push_back(in.a);
    return bits;
  };
  const std::vector<u64> once = firsts(1);
  CHECK((firsts(1) == once));
  CHECK((firsts(2) != once));
}

}  // namespace
}  // namespace hipsweep::test
