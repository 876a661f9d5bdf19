// The history checker against a search of all orders, and the judgement of contended steps.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <numeric>
#include <random>
#include <utility>

#include "inputs/random.hpp"
#include "oracle/atomic_contention.hpp"
#include "oracle/atomic_history.hpp"

using namespace hipsweep;

namespace {

bool some_order_is_a_path(HistoryEnds ends, const std::vector<Transition>& steps) {
  std::vector<std::size_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    u128 value = ends.first;
    const auto follows = [&](std::size_t k) {
      return std::exchange(value, steps[k].to) == steps[k].from;
    };
    if (std::ranges::all_of(order, follows) && value == ends.last) return true;
  } while (std::ranges::next_permutation(order).found);
  return false;
}

constexpr Format half = floating_format(5, 10, 15);

AtomicRule adding(const Format& format, int lanes = 1) {
  return {AtomicOperation::add, format, lanes, true, false, false, false, false, false};
}

// Takes the steps in the order listed, and gives the last value.
u128 play(const AtomicRule& rule, AtomicSchedule& schedule) {
  u128 value = schedule.start;
  for (AtomicStep& step : schedule.steps) {
    step.returned = std::exchange(value, element_after(rule, {value, step.operand, 0}));
  }
  return value;
}

AtomicSchedule on_one_address(const std::vector<u64>& operands) {
  AtomicSchedule schedule{{0}, 16, 0, {}};
  for (const u64 operand : operands) {
    schedule.steps.push_back({operand, 0, 0, false, 0, static_cast<u32>(schedule.steps.size())});
  }
  return schedule;
}

bool is_legal(const AtomicRule& rule, const AtomicSchedule& schedule, u128 last) {
  return judge_steps(rule, schedule, {&last, 1}).faults.empty();
}

}  // namespace

TEST_CASE("a history is unbroken exactly when some order of its steps is a path") {
  Random random(1, 0);
  int paths = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    // The values differ only above bit 64, where a careless key would merge them.
    const auto value = [&] { return static_cast<u128>(random.below(3)) << 100; };
    const HistoryEnds ends{value(), value()};
    std::vector<Transition> steps(random.below(6));
    for (Transition& step : steps) step = {0, value(), value()};
    const bool is_path = some_order_is_a_path(ends, steps);
    paths += is_path ? 1 : 0;
    REQUIRE(history_breaks({&ends, 1}, steps).empty() == is_path);
  }
  CHECK(paths > 1000);
}

TEST_CASE("histories do not borrow one another's steps") {
  const std::vector<HistoryEnds> ends{{0, 2}, {0, 0}, {0, 1}};
  const std::vector<Transition> steps{{0, 0, 1}, {1, 1, 2}, {2, 0, 1}};
  const std::vector<HistoryBreak> breaks = history_breaks(ends, steps);
  REQUIRE(breaks.size() == 2);
  CHECK(breaks[0].history == 0);
  CHECK(breaks[1].history == 1);
}

TEST_CASE("every order of 4,096 halves is legal, however far apart their sums") {
  std::vector<u64> operands(4096);
  for (u64 i = 0; i < 4096; ++i) operands[i] = nearest(half, scaled(false, i % 10, -1));
  std::vector<double> sums(3);
  for (int order = 0; order < 3; ++order) {
    if (order == 1) std::ranges::sort(operands);
    if (order == 2) std::ranges::reverse(operands);
    AtomicSchedule schedule = on_one_address(operands);
    const u128 last = play(adding(half), schedule);
    std::ranges::shuffle(schedule.steps, std::mt19937(order));
    CHECK(is_legal(adding(half), schedule, last));
    CHECK_FALSE(is_legal(adding(half), schedule, last + 1));
    sums[order] = to_double(decode(half, static_cast<u64>(last)));
  }
  CHECK(std::ranges::max(sums) - std::ranges::min(sums) > 2000);
}

TEST_CASE("one lost update among 100,000 is found, and named") {
  const AtomicRule rule = adding(integer_format(32, false));
  AtomicSchedule schedule = on_one_address(std::vector<u64>(99999, 3));
  const u128 last = play(rule, schedule);
  REQUIRE(is_legal(rule, schedule, last));
  schedule.steps.push_back({5, 0, 300, false, 0, 99999});
  const ContentionVerdict verdict = judge_steps(rule, schedule, {&last, 1});
  REQUIRE(verdict.faults.size() == 1);
  CHECK(verdict.faults[0].value == 300);
  CHECK(verdict.faults[0].found == 2);
  CHECK(verdict.faults[0].made == 1);
}

TEST_CASE("the lanes of a packed sum may take their steps in different orders") {
  AtomicSchedule schedule = on_one_address({0x4000'3C00, 0x4000'3C00});
  schedule.steps[0].returned = 0x4000'0000;
  schedule.steps[1].returned = 0x0000'3C00;
  CHECK(is_legal(adding(half, 2), schedule, 0x4400'4000));
  schedule.steps[0].returned = 0;
  const u128 last = 0x4400'4000;
  const ContentionVerdict verdict = judge_steps(adding(half, 2), schedule, {&last, 1});
  REQUIRE(verdict.faults.size() == 1);
  CHECK(verdict.faults[0].lane == 1);
}

TEST_CASE("only another worker's step between a worker's own two counts as interleaving") {
  const AtomicRule rule = adding(integer_format(32, false));
  const auto interleaved = [&](std::array<u128, 4> returned) {
    AtomicSchedule schedule = on_one_address({1, 1, 1, 1});
    for (u32 k = 0; k < 4; ++k) schedule.steps[k] = {1, 0, returned[k], false, 0, k / 2};
    const u128 last = 4;
    return judge_steps(rule, schedule, {&last, 1}).interleaved;
  };
  CHECK(interleaved({2, 3, 0, 1}) == 0);
  CHECK(interleaved({0, 2, 1, 3}) == 2);
}
