// Integer helpers that mean the same on the host and in device code.
// Everything marked HIPSWEEP_INLINE is compiled by g++, clang, clang -x hip and nvcc.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__HIP__) || defined(__CUDACC__)
#define HIPSWEEP_ANYWHERE __attribute__((host)) __attribute__((device))
#else
#define HIPSWEEP_ANYWHERE
#endif
#define HIPSWEEP_INLINED __attribute__((always_inline))
#define HIPSWEEP_INLINE HIPSWEEP_ANYWHERE inline HIPSWEEP_INLINED
// For rare paths, which should not take registers or code space from the loop that calls them.
#define HIPSWEEP_OUTLINED inline __attribute__((noinline))
#define HIPSWEEP_OUTLINE HIPSWEEP_ANYWHERE HIPSWEEP_OUTLINED

namespace hipsweep {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using u128 = __uint128_t;

template <class T>
HIPSWEEP_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HIPSWEEP_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// The lowest `count` bits set, for a count from 0 to 64.
HIPSWEEP_INLINE constexpr u64 low_bits(int count) {
  return count >= 64 ? ~u64{0} : (u64{1} << count) - 1;
}

// The word must not be zero.
HIPSWEEP_INLINE int leading_zeros(u64 word) {
#if defined(__CUDA_ARCH__) && !defined(__clang__)
  return __clzll(static_cast<long long>(word));
#else
  return __builtin_clzll(word);
#endif
}

HIPSWEEP_INLINE int leading_zeros(u128 word) {
  const auto high = static_cast<u64>(word >> 64);
  return high != 0 ? leading_zeros(high) : 64 + leading_zeros(static_cast<u64>(word));
}

// Shifts right, and sets the lowest bit if any set bit was lost.
template <class Word>
HIPSWEEP_INLINE constexpr Word shift_right_sticky(Word word, int count) {
  const int limited = lesser(count, static_cast<int>(sizeof(Word)) * 8 - 1);
  const Word kept = word >> limited;
  return kept | static_cast<Word>((kept << limited) != word);
}

template <class To, class From>
HIPSWEEP_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#if defined(__CUDACC__) && !defined(__clang__)
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

// The finaliser of SplitMix64: a bijection in which each input bit reaches every output bit.
HIPSWEEP_INLINE constexpr u64 mix(u64 word) {
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

// 2^64 over the golden ratio. It is odd, and none of its nibbles is zero.
inline constexpr u64 golden_step = 0x9E3779B97F4A7C15;

}  // namespace hipsweep
