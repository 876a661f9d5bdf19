// How a tile's results are divided into runs, which runs a work-item takes, and how it gets them.
// Include it in device sources only.
#pragma once

#include <type_traits>

#include "inputs/space.hpp"
#include "numeric/run.hpp"
#include "sweep/kernel.hpp"
#include "sweep/tile.hpp"

namespace hipsweep {

// Unlike `each`, a pragma unrolls a loop after the constants in it are folded, which compiles
// sooner.
#if defined(HIPSWEEP_TARGET_NATIVE)
inline constexpr bool on_gpu = false;
#define HIPSWEEP_UNROLLED_ON_GPU
#else
inline constexpr bool on_gpu = true;
#define HIPSWEEP_UNROLLED_ON_GPU _Pragma("unroll")
#endif

// A GPU keeps a run in registers, and a CPU vectorises a loop over it.
inline constexpr int run_length = on_gpu ? 8 : tile_grain;
inline constexpr u32 stretch_runs = tile_grain / run_length;

// The stretch of its tile that a work-item takes in this turn. The work-items of a warp stand 2^17
// results apart, where they tend to meet the same cases at the same time. Each turn brings them to
// other cases, or the warps with the slow ones would hold up the launch.
__device__ inline HIPSWEEP_INLINED u32 stretch_of(u32 turn) {
  const u32 item = work_item();
  const u32 exchanged = (item ^ item >> 10) & 31;
  const u32 shuffled = item ^ exchanged ^ exchanged << 10 ^ (turn * 0x19B & 0x3FF);
  return turn * work_items() + (on_gpu && work_items() % (1U << 15) == 0 ? shuffled : item);
}

// Where a work-item keeps the nth of its own things, in an array that all of them share.
__device__ inline HIPSWEEP_INLINED u32 own_place(u32 nth) {
  return nth * work_items() + work_item();
}

template <int bytes>
using Element = std::conditional_t<
    bytes == 1, u8, std::conditional_t<bytes == 2, u16, std::conditional_t<bytes == 4, u32, u64>>>;

// A run as it lies in memory. A GPU moves it in the widest accesses, and compares it by words.
template <class T>
struct alignas(on_gpu ? lesser<int>(run_length * sizeof(T), 16) : sizeof(T)) Packet {
  static constexpr int in_word = on_gpu && sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  using Word = std::conditional_t<in_word == 1, T, u32>;
  static constexpr int words = run_length / in_word;

  Word word[words];

  HIPSWEEP_INLINE T operator[](int k) const {
    return static_cast<T>(word[k / in_word] >> k % in_word * 8 * sizeof(T));
  }
  // In rising order, and with no bits beyond T's.
  HIPSWEEP_INLINE void put(int k, Word bits) {
    const Word before = k % in_word == 0 ? 0 : word[k / in_word];
    word[k / in_word] = before + (bits << k % in_word * 8 * sizeof(T));
  }
  HIPSWEEP_INLINE bool differs_from(const Packet& other) const {
    Word differences = 0;
    each<words>([&](int k) { differences |= word[k] ^ other.word[k]; });
    return differences != 0;
  }
  HIPSWEEP_INLINE void flip(u8 key) {
    each<words>([&](int k) { word[k] ^= static_cast<Word>(key * (~u64{0} / 0xFF)); });
  }
};

// One run of a tile, for the work-item that takes it.
struct TileRun {
  const Tile& tile;
  u32 number;  // in the tile
  u32 nth;     // of the work-item's runs
  u64 first;   // the number of its first result in the space

  // `placed` has the lists of the tile's space.
  template <class T>
  __device__ HIPSWEEP_INLINED Packet<T> results(const void* buffer,
                                                [[maybe_unused]] const Space& placed) const {
#if defined(HIPSWEEP_LINKED)
    using Function = Packet<T>(const Space&, u64);
    if (tile.linked != nullptr) return same_bits<Function*>(tile.linked)(placed, first);
#endif
    const bool is_streamed = on_gpu && tile.is_streamed;
    Packet<T> packet = static_cast<const Packet<T>*>(buffer)[is_streamed ? own_place(nth) : number];
    if (on_gpu) packet.flip(tile.key);
    return packet;
  }

  // The run of the buffer in which slower code finds these results. Those of a stream are put in
  // one of the work-item's own places, which is no later than `nth`.
  template <class T>
  __device__ HIPSWEEP_INLINED u32 keep(void* buffer, const Packet<T>& results, u32 place) const {
    if (!on_gpu || !tile.is_streamed) return number;
    static_cast<Packet<T>*>(buffer)[own_place(place)] = results;
    return own_place(place);
  }
};

// A stretch of a tile whose calls have so many results each. It is empty beyond the tile's end.
template <u32 width>
struct Stretch {
  const Tile& tile;
  u32 turn;
  u32 number = stretch_of(turn);

  __device__ HIPSWEEP_INLINED bool is_empty() const {
    return number >= tile.count / tile_grain * width;
  }
  // The compiler is shown that the low bits are zero, so that neighbours can share an operand.
  __device__ HIPSWEEP_INLINED u64 first() const {
    return (tile.first / tile_grain * width + number) * tile_grain;
  }
  __device__ HIPSWEEP_INLINED TileRun run(u32 k) const {
    return {tile, number * stretch_runs + k, turn * stretch_runs + k,
            first() | k % stretch_runs * run_length};
  }
};

// Calls `work` with a zero of the type that has so many bytes.
template <class Work>
HIPSWEEP_INLINE void with_element(int bytes, Work work) {
  bytes == 2 ? work(u16{}) : bytes == 4 ? work(u32{}) : bytes == 1 ? work(u8{}) : work(u64{});
}

}  // namespace hipsweep
