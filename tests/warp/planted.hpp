// Warp functions that are wrong on purpose.
#pragma once

namespace planted {

__device__ inline int ignores_the_width(int value, int distance) {
  return __shfl_down(value, distance);
}

__device__ inline long long drops_the_high_word(long long value, int lane, int width) {
  return __shfl(static_cast<int>(value), lane, width);
}

// Takes a lane that stands aside for one that voted no.
__device__ inline bool needs_every_lane(int value) { return __popcll(__ballot(value)) == warpSize; }

// Right on wave32 alone.
__device__ inline unsigned long long ballot_of_32_lanes(int value) {
  return static_cast<unsigned>(__ballot(value));
}

// Steps back by lanes, where a group with gaps needs ranks.
template <class Group>
__device__ unsigned scans_by_lane(const Group& group, unsigned sum) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    const unsigned below = __shfl_up(sum, by);
    if (group.thread_rank() >= by) sum += below;
  }
  return sum;
}

}  // namespace planted
