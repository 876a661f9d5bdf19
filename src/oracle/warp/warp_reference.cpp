#include "oracle/warp/warp_reference.hpp"

#include <bit>

#include "oracle/exact/reference.hpp"

namespace hipsweep {
namespace {

using W = WarpReference;

// A shuffle keeps to its own group of `width` lanes, but that xor may read an earlier one.
int source_of(W shuffle, const Warp& warp, int lane) {
  const int first = lane - lane % warp.width;
  const int end = first + warp.width;
  const int argument = warp.argument[lane];
  if (shuffle == W::shuffle) return first + (argument % warp.width + warp.width) % warp.width;
  if (shuffle == W::shuffle_up) return lane - argument >= first ? lane - argument : lane;
  const int other = shuffle == W::shuffle_down ? lane + argument : lane ^ argument;
  return other < end ? other : lane;
}

template <class Test>
u64 lanes_where(const Warp& warp, Test test) {
  u64 lanes = 0;
  for (int lane = 0; lane < warp.size(); ++lane) {
    lanes |= static_cast<u64>(warp.has(lane) && test(warp.value[lane])) << lane;
  }
  return lanes;
}

// The inputs of a floating sum are exact in any order.
u64 reduced(Reference operation, const Format& format, const Warp& warp, bool of_truths) {
  const Rule rule = rule_of(operation, 2, format, format);
  std::optional<u64> total;
  for (int lane = 0; lane < warp.size(); ++lane) {
    if (!warp.has(lane)) continue;
    Arguments in{total.value_or(0), warp.value[lane], 0};
    if (of_truths) in = {in.a != 0 ? 1U : 0U, in.b != 0 ? 1U : 0U, 0};
    total = total ? reference(rule, in).want : warp.value[lane];
  }
  return total.value();
}

}  // namespace

std::optional<u64> warp_reference(Reference reference, const Format& format, const Warp& warp,
                                  int lane, std::optional<WarpFault> fault) {
  const auto function = static_cast<W>(reference);
  const u64 own = warp.value[lane];
  const auto matches = [&](u64 other) {
    if (fault != WarpFault::matches_by_value) return other == own;
    return compare(decode(format, other), decode(format, own)) == Order::equal;
  };
  const auto votes = [&] { return lanes_where(warp, [](u64 value) { return value != 0; }); };
  const bool has_gaps = std::popcount(warp.mask) != static_cast<int>(std::bit_width(warp.mask));
  const bool of_truths = fault == WarpFault::reduces_truth_values && has_gaps;
  switch (function) {
    case W::shuffle:
    case W::shuffle_up:
    case W::shuffle_down:
    case W::shuffle_xor: {
      const int source = source_of(function, warp, lane);
      if (!warp.has(source)) return std::nullopt;
      if (fault != WarpFault::does_not_wrap_the_lane) return warp.value[source];
      const int unwrapped = (lane - lane % warp.width + warp.argument[lane]) & (warp.size() - 1);
      return warp.has(unwrapped) ? warp.value[unwrapped] : 0;
    }
    case W::vote_all: return votes() == warp.mask ? 1 : 0;
    case W::vote_any: return votes() != 0 ? 1 : 0;
    case W::vote_uniform: return votes() == 0 || votes() == warp.mask ? 1 : 0;
    case W::ballot: return votes();
    case W::active_lanes: return warp.mask;
    case W::match_any: return lanes_where(warp, matches);
    case W::match_all: return lanes_where(warp, matches) == warp.mask ? warp.mask : 0;
    case W::match_all_holds: return lanes_where(warp, matches) == warp.mask ? 1 : 0;
    case W::reduce_add: return reduced(Reference::add, format, warp, false);
    case W::reduce_min: return reduced(Reference::min, format, warp, false);
    case W::reduce_max: return reduced(Reference::max, format, warp, false);
    case W::reduce_and: return reduced(Reference::bit_and, format, warp, of_truths);
    case W::reduce_or: return reduced(Reference::bit_or, format, warp, of_truths);
    case W::reduce_xor: return reduced(Reference::bit_xor, format, warp, of_truths);
  }
  return std::nullopt;
}

}  // namespace hipsweep
