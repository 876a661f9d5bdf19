// Atomics with one fault each, and right ones beside them. planted.toml makes cells of them.
// They use only what HIP and CUDA both offer, so the same cells run on every target.
#pragma once

#if !defined(HIPSWEEP_TARGET_HOST)

// Right when alone, so only contention shows it.
template <class T>
__device__ inline T plain_add(T* address, T operand) {
  volatile T* word = address;
  const T old = *word;
  *word = old + operand;
  return old;
}

__device__ inline int plain_max(int* address, int operand) {
  volatile int* word = address;
  const int old = *word;
  if (operand > old) *word = operand;
  return old;
}

__device__ inline int plain_cas(int* address, int expected, int desired) {
  volatile int* word = address;
  const int old = *word;
  if (old == expected) *word = desired;
  return old;
}

__device__ unsigned planted_calls;

template <class T>
__device__ inline T loses_one_update(T* address, T operand) {
  const bool lost = atomicAdd(&planted_calls, 1U) % 100000 == 99999;
  return atomicAdd(address, lost ? T{0} : operand);
}

__device__ inline int returns_new(int* address, int operand) {
  return static_cast<int>(atomicAdd(reinterpret_cast<unsigned*>(address), operand) + operand);
}

// The word that holds a 16-bit value, and where in it the value lies.
struct WordOf {
  unsigned* word;
  unsigned shift;

  __device__ explicit WordOf(unsigned short* address)
      : word(reinterpret_cast<unsigned*>(reinterpret_cast<size_t>(address) & ~size_t{3})),
        shift(reinterpret_cast<size_t>(address) % 4 * 8) {}
  __device__ unsigned with(unsigned bits, unsigned short value) const {
    return (bits & ~(0xFFFFU << shift)) | unsigned{value} << shift;
  }
};

__device__ inline unsigned short right_short_add(unsigned short* address, unsigned short operand) {
  const WordOf place(address);
  for (unsigned old = 0;;) {
    const unsigned seen =
        atomicCAS(place.word, old, place.with(old, (old >> place.shift) + operand));
    if (seen == old) return old >> place.shift;
    old = seen;
  }
}

// A carry out of the low half reaches the high one.
__device__ inline unsigned short carries_into_neighbour(unsigned short* address,
                                                        unsigned short operand) {
  const WordOf place(address);
  return atomicAdd(place.word, unsigned{operand} << place.shift) >> place.shift;
}

// Its own half is right under any contention, but it writes the other half back as it first saw it.
__device__ inline unsigned short restores_neighbour(unsigned short* address,
                                                    unsigned short operand) {
  const WordOf place(address);
  const unsigned first = atomicAdd(place.word, 0U);
  for (unsigned old = first;;) {
    const unsigned seen =
        atomicCAS(place.word, old, place.with(first, (old >> place.shift) + operand));
    if (seen == old) return old >> place.shift;
    old = seen;
  }
}

__device__ inline float max_of_bits(float* address, float operand) {
  return __int_as_float(atomicMax(reinterpret_cast<int*>(address), __float_as_int(operand)));
}

// NaN never equals itself, so this never ends once memory holds one. Run it on emu only.
__device__ inline float spins_on_nan(float* address, float operand) {
  float old = *address;
  float assumed;
  do {
    assumed = old;
    old = __int_as_float(atomicCAS(reinterpret_cast<int*>(address), __float_as_int(assumed),
                                   __float_as_int(assumed + operand)));
  } while (assumed != old);
  return old;
}

__device__ inline void stores_in_halves(unsigned long long* address, unsigned long long value) {
  auto* halves = reinterpret_cast<volatile unsigned*>(address);
  halves[0] = static_cast<unsigned>(value);
  halves[1] = static_cast<unsigned>(value >> 32);
}

// Claims to have seen a raised flag, and so a message, before either was stored.
__device__ inline int loads_too_early(int* address) {
  const int value = atomicAdd(address, 0);
  return value == 0 ? 1 : value;
}

// Claims that no flag was raised, as a load does that overtakes a store.
__device__ inline int loads_too_late(int* address) {
  const int value = atomicAdd(address, 0);
  return value == 1 ? 0 : value;
}

#endif
