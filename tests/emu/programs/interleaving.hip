// Under hipsweep_emu_interleave a race shows, a seed replays it, and correct atomics lose nothing.
// With no resident work-items, the same kernel runs its work-items in turn.
#include <algorithm>
#include <set>

#include "check.hpp"

extern "C" void hipsweep_emu_interleave(uint64_t seed, unsigned resident_work_items);

#define INTERLEAVED __global__ __attribute__((annotate("hipsweep.interleave")))

INTERLEAVED void racy(unsigned* __restrict__ total) { ++*total; }

INTERLEAVED void racy_in_shared(unsigned* totals) {
  __shared__ unsigned total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  ++total;
  __syncthreads();
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

INTERLEAVED void take_tickets(unsigned* counter, unsigned* tickets) {
  unsigned seen = 0;
  for (unsigned found; (found = atomicCAS(counter, seen, seen + 1)) != seen;) seen = found;
  tickets[blockIdx.x * blockDim.x + threadIdx.x] = seen;
}

// The first block can finish only if the second runs meanwhile.
INTERLEAVED void wait_for_next_block(unsigned* flag) {
  if (blockIdx.x == 1) atomicExch(flag, 1);
  while (atomicOr(flag, 0) == 0) {
  }
}

unsigned racy_total(uint64_t seed, unsigned resident) {
  unsigned total = 0;
  hipsweep_emu_interleave(seed, resident);
  racy<<<1, 1024>>>(Lent(&total, 1).data);
  return total;
}

std::vector<unsigned> tickets(uint64_t seed) {
  unsigned counter = 0;
  std::vector<unsigned> taken(4096);
  hipsweep_emu_interleave(seed, 1024);
  take_tickets<<<16, 256>>>(Lent(&counter, 1).data, lent(taken).data);
  CHECK(counter == 4096);
  return taken;
}

int main() {
  for (uint64_t seed = 1; seed <= 20; ++seed) CHECK(racy_total(seed, 1024) < 1024);
  CHECK(racy_total(7, 1024) == racy_total(7, 1024));
  CHECK_ON_EMU(racy_total(7, 0) == 1024);  // a wave's lanes all read before any writes

  const std::vector<unsigned> order = tickets(1);
  CHECK(order == tickets(1) && order != tickets(2));
  CHECK(std::set(order.begin(), order.end()).size() == 4096);
  // Four blocks are resident, so each of them gets some of the first tickets, and the fifth none.
  for (int block = 0; block < 5; ++block) {
    CHECK((*std::min_element(&order[block * 256], &order[block * 256 + 256]) < 256) == (block < 4));
  }

  unsigned totals[4] = {}, flag = 0;
  racy_in_shared<<<4, 256>>>(lent(totals).data);
  for (const unsigned total : totals) CHECK(total > 0 && total < 256);
  wait_for_next_block<<<2, 64>>>(Lent(&flag, 1).data);
  CHECK(flag == 1);
  return verdict();
}
