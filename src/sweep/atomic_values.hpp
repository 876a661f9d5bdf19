// The value check of an atomic: its inputs by index, the buffers that hold them, and the tally.
// Call i has element i of each buffer to itself.
#pragma once

#include "inputs/sample.hpp"
#include "oracle/atomic_rule.hpp"

namespace hipsweep {

struct AtomicInputs {
  AtomicRule rule;
  int index_bits;
  bool enumerated;
  Column column[3];  // a sample crosses the first two, which are alike
  Sample sample;

  // Lanes stand a multiple of the golden step apart, so each input visits every lane.
  HIPSWEEP_INLINE AtomicInput at(u64 index) const {
    AtomicInput in{};
    for (int k = 0; k < rule.lanes; ++k) {
      const Input lane = lane_input((index + k * golden_step) & low_bits(index_bits));
      in.stored |= rule.in_lane(lane.a, k);
      in.operand |= rule.in_lane(lane.b, k);
      in.compare |= rule.in_lane(lane.c, k);
    }
    return in;
  }

 private:
  HIPSWEEP_INLINE Input lane_input(u64 index) const {
    const Format& format = rule.format;
    const bool compares = rule.operation == AtomicOperation::compare_exchange;
    Input in{index & format.mask(), 0, 0};
    if (enumerated) {
      in.b = (index >> format.width) & format.mask();
      in.c = index >> (2 * format.width);
      if (!compares || index_bits == 3 * format.width) return in;
    } else {
      in = sampled_input(sample, column, 2, index);
    }
    // The pair of a compare-exchange is the stored and the expected value.
    return compares ? Input{in.a, mix(index + sample.seed) & format.mask(), in.b} : in;
  }
};

struct AtomicBuffers {
  int bytes;  // of an element
  void* before;
  void* memory;
  void* operands;
  void* compares;
  void* returned;
  u8* swapped;

  HIPSWEEP_INLINE u128 load(const void* buffer, u32 call) const {
    if (bytes == 2) return static_cast<const u16*>(buffer)[call];
    if (bytes == 4) return static_cast<const u32*>(buffer)[call];
    if (bytes == 8) return static_cast<const u64*>(buffer)[call];
    return static_cast<const u128*>(buffer)[call];
  }
  HIPSWEEP_INLINE void store(void* buffer, u32 call, u128 bits) const {
    if (bytes == 2) {
      static_cast<u16*>(buffer)[call] = static_cast<u16>(bits);
    } else if (bytes == 4) {
      static_cast<u32*>(buffer)[call] = static_cast<u32>(bits);
    } else if (bytes == 8) {
      static_cast<u64*>(buffer)[call] = static_cast<u64>(bits);
    } else {
      static_cast<u128*>(buffer)[call] = bits;
    }
  }
  HIPSWEEP_INLINE void prepare(u32 call, const AtomicInput& in) const {
    store(before, call, in.stored);
    store(memory, call, in.stored);
    store(operands, call, in.operand);
    store(compares, call, in.compare);
  }
  HIPSWEEP_INLINE AtomicInput input(u32 call) const {
    return {load(before, call), load(operands, call), load(compares, call)};
  }
  HIPSWEEP_INLINE AtomicOutput output(const AtomicRule& rule, u32 call) const {
    return {rule.returns ? load(returned, call) : 0, load(memory, call),
            rule.reports_swap && swapped[call] != 0};
  }
};

// All zeros is the empty tally.
struct AtomicTally {
  static constexpr int faults = static_cast<int>(AtomicFault::other) + 1;

  u64 checked;
  u64 wrong_by_fault[faults];
  u64 swaps;
  u64 digest;
  u32 choices;

  HIPSWEEP_INLINE AtomicJudgement count(const AtomicRule& rule, const AtomicInput& in,
                                        const AtomicOutput& out, u64 index) {
    const AtomicJudgement judgement = judge_atomic(rule, in, out);
    ++checked;
    swaps += out.swapped ? 1 : 0;
    choices |= judgement.choices;
    if (judgement.wrong == AtomicPart::none) return judgement;
    // Copies, so that the outlined call does not keep the arguments in memory on the common path.
    const AtomicFault fault =
        fault_of(AtomicRule{rule}, AtomicInput{in}, AtomicOutput{out}, judgement.wrong);
    for (int k = 0; k < faults; ++k) wrong_by_fault[k] += k == static_cast<int>(fault) ? 1 : 0;
    const u128 got = judgement.wrong == AtomicPart::returned ? out.returned : out.stored;
    const u64 low =
        rule.lanes == 1 ? rule.format.canonical(static_cast<u64>(got)) : static_cast<u64>(got);
    digest += mix(mix(mix(index + golden_step) ^ low) + static_cast<u64>(got >> 64));
    return judgement;
  }
  void merge(const AtomicTally& other) {
    checked += other.checked;
    for (int k = 0; k < faults; ++k) wrong_by_fault[k] += other.wrong_by_fault[k];
    swaps += other.swaps;
    digest += other.digest;
    choices |= other.choices;
  }
  u64 wrong() const {
    u64 total = 0;
    for (const u64 count : wrong_by_fault) total += count;
    return total;
  }
  bool operator==(const AtomicTally&) const = default;
};

}  // namespace hipsweep
