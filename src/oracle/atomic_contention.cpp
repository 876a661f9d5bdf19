#include "oracle/atomic_contention.hpp"

#include <algorithm>

#include "oracle/atomic_history.hpp"

namespace hipsweep {
namespace {

// Whether this step follows one by the same worker at the same location.
bool follows_own(const std::vector<AtomicStep>& steps, std::size_t k) {
  return k != 0 && steps[k - 1].worker == steps[k].worker &&
         steps[k - 1].location == steps[k].location;
}

ContentionVerdict judge_totals(const AtomicRule& rule, const AtomicSchedule& schedule,
                               std::span<const u128> last) {
  ContentionVerdict verdict;
  const std::vector<u128> ends = serial_ends(rule, schedule);
  for (u32 location = 0; location < last.size(); ++location) {
    if (last[location] == ends[location]) continue;
    verdict.faults.push_back({Broken::total, location, -1, last[location]});
  }
  return verdict;
}

}  // namespace

bool commutes(const AtomicRule& rule) {
  if (rule.is_sum()) return !rule.format.is_floating();
  using enum AtomicOperation;
  return rule.is_sum() || rule.is_extremum() || rule.operation == bit_and ||
         rule.operation == bit_or || rule.operation == bit_xor;
}

std::vector<u128> serial_ends(const AtomicRule& rule, const AtomicSchedule& schedule) {
  std::vector<u128> ends(schedule.offsets.size(), schedule.start);
  for (const AtomicStep& step : schedule.steps) {
    ends[step.location] = element_after(rule, {ends[step.location], step.operand, step.compare});
  }
  return ends;
}

ContentionVerdict judge_steps(const AtomicRule& rule, const AtomicSchedule& schedule,
                              std::span<const u128> last) {
  if (!rule.returns) return judge_totals(rule, schedule, last);
  // Packed arithmetic is atomic only lane by lane, so each lane has a history of its own.
  const int lanes = rule.moves_bits() ? 1 : rule.lanes;
  const auto part = [&](u128 element, int k) {
    return lanes == 1 ? element : rule.lane(element, k);
  };

  ContentionVerdict verdict;
  std::vector<Transition> transitions;
  transitions.reserve(schedule.steps.size() * lanes);
  u128 left = 0;
  for (std::size_t k = 0; k < schedule.steps.size(); ++k) {
    const AtomicStep& step = schedule.steps[k];
    verdict.interleaved += follows_own(schedule.steps, k) && step.returned != left ? 1 : 0;
    const bool declined = rule.weak && !step.swapped;
    left =
        declined ? step.returned : element_after(rule, {step.returned, step.operand, step.compare});
    verdict.changing += left != step.returned ? 1 : 0;
    if (rule.reports_swap && !declined && step.swapped != (step.returned == step.compare)) {
      verdict.faults.push_back({Broken::swap_flag, step.location, -1, step.returned});
    }
    for (int lane = 0; lane < lanes; ++lane) {
      transitions.push_back(
          {step.location * lanes + lane, part(step.returned, lane), part(left, lane)});
    }
  }
  std::vector<HistoryEnds> ends;
  for (const u128 element : last) {
    for (int lane = 0; lane < lanes; ++lane) {
      ends.push_back({part(schedule.start, lane), part(element, lane)});
    }
  }
  for (const HistoryBreak& found : history_breaks(ends, transitions)) {
    const int lane = lanes == 1 ? -1 : static_cast<int>(found.history % lanes);
    verdict.faults.push_back(
        {Broken::history, found.history / lanes, lane, found.value, found.made, found.found});
  }
  return verdict;
}

ContentionVerdict judge_loads_and_stores(const AtomicSchedule& schedule,
                                         const std::vector<bool>& stores,
                                         std::span<const u128> last) {
  const std::vector<AtomicStep>& steps = schedule.steps;
  std::vector<std::pair<u32, u128>> written;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (stores[k]) written.emplace_back(steps[k].location, steps[k].operand);
  }
  std::ranges::sort(written);

  ContentionVerdict verdict;
  verdict.changing = written.size();
  const auto require_written = [&](u32 location, u128 value) {
    if (std::ranges::binary_search(written, std::pair{location, value})) return;
    verdict.faults.push_back({Broken::unwritten, location, -1, value});
  };
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (stores[k]) continue;
    // Once a worker has stored, it can no longer load the first value.
    const bool after_own_store = follows_own(steps, k) && stores[k - 1];
    verdict.interleaved += after_own_store && steps[k].returned != steps[k - 1].operand ? 1 : 0;
    if (after_own_store || steps[k].returned != schedule.start) {
      require_written(steps[k].location, steps[k].returned);
    }
  }
  for (u32 location = 0; location < last.size(); ++location)
    require_written(location, last[location]);
  return verdict;
}

}  // namespace hipsweep
