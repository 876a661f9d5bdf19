// Makes a kernel of a cell's call: moves bits between the flat buffers and the vendor's types.
// It uses no vendor conversion, and stays light, since thousands of cells instantiate it.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#if !defined(HIPSWEEP_TARGET_NVIDIA)
#include <hip/hip_runtime.h>
#endif

// HIPSWEEP_CALL and HIPSWEEP_APART declare code that runs where the cell does: inlined, and never
// inlined. HIPSWEEP_ENTRY declares a kernel, in which HIPSWEEP_EACH_CALL(i) names its calls.
#if defined(HIPSWEEP_TARGET_HOST)
#define HIPSWEEP_CALL static inline __attribute__((always_inline))
#define HIPSWEEP_APART static __attribute__((noinline))
#define HIPSWEEP_LINKAGE extern "C" __attribute__((visibility("default")))
#define HIPSWEEP_EACH_CALL(i) for (unsigned i = 0; i < count; ++i)
#else
#define HIPSWEEP_CALL static __device__ inline __attribute__((always_inline))
#define HIPSWEEP_APART static __device__ __attribute__((noinline))
#if defined(HIPSWEEP_STREAMING)  // A kernel is then a function for one call; see stream_cell.hpp.
#define HIPSWEEP_LINKAGE HIPSWEEP_CALL
#define HIPSWEEP_EACH_CALL(i) if (const unsigned i = 0; i < count)
#else
#define HIPSWEEP_LINKAGE extern "C" __global__
#define HIPSWEEP_EACH_CALL(i) \
  if (const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count)
#endif
#endif

#define HIPSWEEP_ENTRY(name)                                                           \
  HIPSWEEP_LINKAGE void name(const void* __restrict__ a0, const void* __restrict__ a1, \
                             const void* __restrict__ a2, const void* __restrict__ a3, \
                             void* __restrict__ result, unsigned count)

// The kernel `name`, which applies `name_call`. The `Lanes` are the result's, then the operands'.
// The size check stands here, and not in a template, so that it is reported for every cell.
#define HIPSWEEP_KERNEL(name, ...)                                                        \
  HIPSWEEP_ENTRY(name) {                                                                  \
    using Applied = hipsweep::cell::Apply<decltype(name##_call), __VA_ARGS__>;            \
    static_assert(Applied::kFits, "a C++ type does not have the size of its lanes here"); \
    HIPSWEEP_EACH_CALL(i) { Applied::run<name##_call>(a0, a1, a2, a3, result, i); }       \
  }

namespace hipsweep::cell {

#if defined(HIPSWEEP_TARGET_HOST)
inline constexpr bool kOnDevice = false;
using Offset = std::size_t;
#else
inline constexpr bool kOnDevice = true;
// An AMD load adds 32 bits to a scalar base by itself, which leaves less to simulate.
using Offset = unsigned;
#endif

// The result of a call, which must be a T. A call that a toolchain lacks might otherwise compile
// by converting its operands for another type's overload, and the result back.
template <class T>
struct Exactly {
  __host__ __device__ Exactly(const T& result) : value(result) {}
  template <class Other>
  __host__ __device__ Exactly(const Other&) = delete;

  T value;
};

// nvcc has no __builtin_memcpy on the device, and HIP's own memcpy is a loop.
HIPSWEEP_CALL void copy_bytes(void* to, const void* from, std::size_t size) {
#if defined(__clang__)
  __builtin_memcpy(to, from, size);
#else
  memcpy(to, from, size);
#endif
}

template <class T>
HIPSWEEP_CALL T from_bits(unsigned long long bits) {
  static_assert(sizeof(T) <= sizeof(bits));
  T value;
  copy_bytes(&value, &bits, sizeof(T));
  return value;
}

template <class T>
HIPSWEEP_CALL unsigned long long to_bits(const T& value) {
  unsigned long long bits = 0;
  static_assert(sizeof(T) <= sizeof(bits));
  copy_bytes(&bits, &value, sizeof(T));
  return bits;
}

// An object's bytes, read and written as fields of fewer than 8 bits. Bit 0 is the lowest.
template <std::size_t kSize>
struct Bytes {
  unsigned char byte[kSize];

  __host__ __device__ void put(unsigned first, unsigned width, unsigned field) {
    const unsigned shifted = (field & ((1U << width) - 1)) << (first % 8);
    byte[first / 8] |= shifted & 0xFFU;
    byte[(first + width - 1) / 8] |= shifted >> 8;
  }
  __host__ __device__ unsigned get(unsigned first, unsigned width) const {
    const unsigned pair = byte[first / 8] | byte[(first + width - 1) / 8] << 8;
    return (pair >> (first % 8)) & ((1U << width) - 1);
  }
};

// One operand or result in its buffer: kLanes elements of kBits, each in 1, 2, 4 or 8 bytes.
// The C++ type has the same layout, but that three lanes may be padded to four, that 4-bit lanes
// may be packed two to a byte, and that a dense type leaves no bits between its lanes.
template <unsigned kLanes, unsigned kBits, bool kDense = false>
struct Lanes {
  static constexpr std::size_t kElementBytes = kBits > 32 ? 8 : kBits > 16 ? 4 : kBits > 8 ? 2 : 1;
  static constexpr Offset kBytes = kLanes * kElementBytes;

  template <class T>
  static constexpr bool kPadded = kLanes == 3 && sizeof(T) == 4 * kElementBytes;
  template <class T>
  static constexpr bool kPacked = kDense ? kLanes > 1 && 8 * sizeof(T) >= kLanes* kBits
                                         : kBits == 4 && 2 * sizeof(T) == kLanes;
  template <class T>
  static constexpr bool kFits = sizeof(T) == kBytes || kPadded<T> || kPacked<T>;

  template <class T>
  HIPSWEEP_CALL T load(const void* buffer, unsigned call) {
    const auto* bytes = static_cast<const unsigned char*>(buffer) + call * kBytes;
    if constexpr (kPacked<T>) {
      Bytes<sizeof(T)> packed{};
      for (unsigned lane = 0; lane < kLanes; ++lane) packed.put(lane * kBits, kBits, bytes[lane]);
      return __builtin_bit_cast(T, packed);
    } else if constexpr (kPadded<T>) {
      T value{};
      copy_bytes(&value, __builtin_assume_aligned(bytes, kElementBytes), kBytes);
      return value;
    } else {
      return *reinterpret_cast<const T*>(bytes);
    }
  }

  template <class T>
  HIPSWEEP_CALL void store(void* buffer, unsigned call, const T& value) {
    auto* bytes = static_cast<unsigned char*>(buffer) + call * kBytes;
    if constexpr (kPacked<T>) {
      Bytes<sizeof(T)> packed{};
      copy_bytes(&packed, &value, (kLanes * kBits + 7) / 8);
      for (unsigned lane = 0; lane < kLanes; ++lane) bytes[lane] = packed.get(lane * kBits, kBits);
    } else if constexpr (kPadded<T>) {
      // By whole elements: ptxas 13.0 turns a byte store from a float's register into a conversion.
      copy_bytes(__builtin_assume_aligned(bytes, kElementBytes), &value, kBytes);
    } else {
      *reinterpret_cast<T*>(bytes) = value;
    }
  }
};

// The same for a type whose bits lie kShift up in their word. The bits below them change places
// with those above an element in a buffer, where they are junk in an operand and wrong in a result.
template <unsigned kLanes, unsigned kBits, unsigned kShift>
struct ShiftedLanes : Lanes<kLanes, kBits> {
  using Plain = Lanes<kLanes, kBits>;
  static constexpr unsigned kWordBits = 8 * Plain::kElementBytes;

  template <class T>
  HIPSWEEP_CALL T load(const void* buffer, unsigned call) {
    return rotated(Plain::template load<T>(buffer, call), kShift);
  }
  template <class T>
  HIPSWEEP_CALL void store(void* buffer, unsigned call, const T& value) {
    Plain::store(buffer, call, rotated(value, kWordBits - kShift));
  }

 private:
  template <class T>
  HIPSWEEP_CALL T rotated(T value, unsigned left) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      void* const element = reinterpret_cast<char*>(&value) + lane * Plain::kElementBytes;
      unsigned long long word = 0;
      copy_bytes(&word, element, Plain::kElementBytes);
      word = word << left | word >> (kWordBits - left);
      copy_bytes(element, &word, Plain::kElementBytes);
    }
    return value;
  }
};

// Loads a call's operands as the types that it declares, makes the call and stores its result.
template <class Signature, class ResultLanes, class... OperandLanes>
struct Apply;

template <class Result, class... Operands, class ResultLanes, class... OperandLanes>
struct Apply<Exactly<Result>(Operands...), ResultLanes, OperandLanes...> {
  static constexpr bool kFits =
      ResultLanes::template kFits<Result> && (OperandLanes::template kFits<Operands> && ...);

  template <Exactly<Result> (*kCall)(Operands...)>
  HIPSWEEP_CALL void run(const void* a0, const void* a1, const void* a2, const void* a3,
                         void* result, unsigned call) {
    const void* const buffers[] = {a0, a1, a2, a3};
    run<kCall>(buffers, result, call, std::index_sequence_for<Operands...>{});
  }

 private:
  template <Exactly<Result> (*kCall)(Operands...), std::size_t... kPositions>
  HIPSWEEP_CALL void run(const void* const* buffers, void* result, unsigned call,
                         std::index_sequence<kPositions...> /*positions*/) {
    ResultLanes::store(
        result, call,
        kCall(OperandLanes::template load<Operands>(buffers[kPositions], call)...).value);
  }
};

}  // namespace hipsweep::cell
