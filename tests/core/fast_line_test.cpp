// Lines against the exact reference, on stretches around hard cases.
#include "oracle/fast/fast_line.hpp"

#include "inputs/edges.hpp"
#include "inputs/sample.hpp"
#include "oracle/fast/fast_reference.hpp"
#include "rules.hpp"

namespace hipsweep::test {
namespace {

using enum Reference;

constexpr Format single = binary32();

// How many lines held that were not level. Each that holds must be right at every input.
template <int varying>
int sloping_lines(const Rule& rule, Aim aim, u64 drawn = 3000) {
  const Linearity along = linearity(rule, varying);
  if (along.bits == 0) return 0;
  const FastProgram program = fast_program(rule).value();
  std::vector<u64> lists[3];
  Column columns[3];
  for (int k = 0; k < 3; ++k) {
    lists[k] = edges(rule.operand[k]);
    columns[k] = {rule.operand[k], 1, lists[k].data(), static_cast<u32>(lists[k].size()), false};
  }
  int sloping = 0;
  for (u64 index = 0; index < drawn; ++index) {
    // A second lane's stretch is half as long, and begins anywhere.
    const int count = index % 2 == 0 ? 128 : 64;
    Input in = sampled_input({aim, rule.working, 0, 7}, columns, rule.arity, index);
    const u64 first = in[varying] - (count == 128 ? in[varying] : mix(index)) % count;
    const auto at = [&](int k) {
      return in[varying] = (first + k) & rule.operand[varying].mask(), in;
    };
    if (!along.admits(at(0)[varying], at(count - 1)[varying], count)) continue;
    FastRun<2, true> ends;
    for (const int end : {0, 1}) {
      const Input each = at(end * (count - 1));
      ends.a[end] = each.a, ends.b[end] = each.b, ends.c[end] = each.c;
    }
    ends.evaluate(program, [](int) { return false; });
    Line line = line_between<varying>(program.step[0], count, {at(0), static_cast<u32>(ends.a[0])},
                                      {at(count - 1), static_cast<u32>(ends.a[1])});
    if (!line.holds || ends.undefined[0] != ends.undefined[1]) continue;
    if (ends.a[0] == ends.a[1] && line.level() != line.at(0)) FAIL("a level line has two results");
    sloping += line.step != 0 ? 1 : 0;
    for (int k = 0; k < count; ++k) {
      if (k != 0 && k % 8 == 0) line.advance(8);
      const Expectation right = reference(rule, at(k));
      const bool undefined = (right.facts & facts::undefined) != 0;
      if (undefined == (ends.undefined[0] != 0) &&
          (undefined ||
           rule.result.canonical(line.at(k % 8)) == rule.result.canonical(right.want))) {
        continue;
      }
      FAIL("reference " << int(rule.reference) << ", width " << rule.operand[0].width << " to "
                        << rule.result.width << std::hex << ": " << in.a << ' ' << in.b << ' '
                        << in.c << " gives " << line.at(k % 8) << ", not " << right.want);
    }
  }
  return sloping;
}

TEST_CASE("lines of sums and products are exact") {
  for (const Format& format : {half, bf16, single}) {
    for (const auto& [reference, aim] : {std::pair(add, Aim::sum),
                                         {sub, Aim::difference},
                                         {mul, Aim::product},
                                         {fma, Aim::fused}}) {
      Rule rule = rule_for(reference, reference == fma ? 3 : 2, format, format);
      CHECK(sloping_lines<1>(rule, aim, 20000) > 1000);
      CHECK(sloping_lines<0>(rule, aim) > 100);
      for (const Clamp clamp : {Clamp::unit, Clamp::relu}) {
        rule.clamp = clamp;
        sloping_lines<1>(rule, aim);
      }
      for (const Format& other : {half, bf16, single, e4m3, e5m2fnuz}) {
        sloping_lines<1>(rule_for(reference, rule.arity, format, other), aim);
      }
    }
  }
}

TEST_CASE("lines of conversions are exact") {
  int sloping = 0;
  for (const Format& from : {half, single, int32, integer_format(32, false)}) {
    for (const Format& to : {half, bf16, single, e4m3, e5m2fnuz, e8m0, e2m1,
                             integer_format(16, false), int32, boolean_format()}) {
      for (const Rounding mode : modes) {
        for (const Overflow overflow : {Overflow::standard, Overflow::saturate, Overflow::either}) {
          Rule rule = rule_for(convert, 1, from, to, mode);
          rule.overflow = overflow;
          sloping +=
              sloping_lines<0>(rule, to.kind == Kind::boolean ? Aim::none : Aim::conversion, 500);
        }
      }
    }
  }
  CHECK(sloping > 1000);
}

}  // namespace
}  // namespace hipsweep::test
