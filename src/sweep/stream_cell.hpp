// The kernels of a cell with billions of inputs, which make their own operands.
// They stand in a unit's second module, which is compiled only when a level is large enough.
#pragma once

#include <type_traits>

#include "sweep/cell.hpp"
#include "sweep/fused.hpp"
#include "sweep/runs.hpp"

// The kernel `name_stream`. The last argument is the cell's `Apply`.
#define HIPSWEEP_STREAM_KERNEL(name, routed, ...)                                           \
  extern "C" __global__ void name##_stream(const hipsweep::Stream stream, unsigned count) { \
    hipsweep::cell::stream_calls<name##_call, routed>(__VA_ARGS__{}, stream, count);        \
  }

// The kernel `name_fused`, which judges too.
#define HIPSWEEP_FUSED_KERNEL(name, fraction_bits)                                          \
  extern "C" __global__ void name##_fused(HIPSWEEP_IN_PLACE hipsweep::FusedLaunch launch) { \
    hipsweep::cell::Fused<decltype(name##_call)>::run<name##_call, fraction_bits>(launch);  \
  }

namespace hipsweep::cell {

// The buffer of one operand or result, for one call. The optimiser leaves none of it in memory.
template <class Layout, class T = char>
struct OneCall {
  static constexpr std::size_t kSize = Layout::kElementBytes;
  static constexpr int kLanes = Layout::kBytes / kSize;
  using Element = std::conditional_t<
      kSize == 1, u8,
      std::conditional_t<kSize == 2, u16, std::conditional_t<kSize == 4, u32, u64>>>;

  alignas(greater(alignof(T), kSize)) unsigned char bytes[Layout::kBytes];

  __device__ HIPSWEEP_INLINED void set(int lane, u32 bits) {
    const auto element = static_cast<Element>(bits);
    copy_bytes(bytes + lane * kSize, &element, kSize);
  }
  __device__ HIPSWEEP_INLINED Element operator[](int lane) const {
    Element element;
    copy_bytes(&element, bytes + lane * kSize, kSize);
    return element;
  }
};

template <auto kCall, bool kRouted, class Signature, class ResultLanes, class... OperandLanes>
struct Streamed;

template <auto kCall, bool kRouted, class Result, class... Operands, class ResultLanes,
          class... OperandLanes>
struct Streamed<kCall, kRouted, Exactly<Result>(Operands...), ResultLanes, OperandLanes...> {
  HIPSWEEP_CALL void run(const Stream& stream, u32 start) {
    auto* const out = static_cast<typename Results::Element*>(stream.results) +
                      streamed_element(start, 0, Results::kLanes);
    for (int k = 0; k < run_length; k += kUnrolled) {
      each<kUnrolled>([&](int more) HIPSWEEP_INLINED {
        const Results results = call(stream, stream.first + call_of(start, k + more),
                                     std::index_sequence_for<Operands...>{});
        each<Results::kLanes>([&](int lane) HIPSWEEP_INLINED {
          out[lane * run_span + call_of(0, k + more)] = results[lane] ^ stream.key;
        });
      });
    }
  }

 private:
  using Results = OneCall<ResultLanes, Result>;
  // Unrolling spares a GPU the loop's count, and would cost a wide call too much to compile.
  static constexpr int kUnrolled = run_spacing > 1 && Results::kLanes == 1 ? 4 : 1;

  // Deals as Space does. A routed cell has one column, dealt over the lanes of all operands.
  template <std::size_t kOperand, std::size_t... kPositions>
  HIPSWEEP_CALL u32 operand(const Stream& stream, u32 number, u32 lane,
                            std::index_sequence<kPositions...> /*positions*/) {
    u32 lanes = 0;
    ((lanes = greater<u32>(lanes, OneCall<OperandLanes>::kLanes)), ...);
    if (kRouted) lane += ((kPositions < kOperand ? OneCall<OperandLanes>::kLanes : 0) + ...);
    const auto wrapped = [&](u32 place) { return place % lanes; };
    return stream.operand(kRouted ? 0 : kOperand,
                          usual_dealing(static_cast<int>(lanes), kRouted) == Dealing::spread
                              ? stream.dealer.spread(number, lane, lanes, wrapped)
                              : stream.dealer.in_every_lane(number, lane));
  }

  template <std::size_t... kPositions>
  HIPSWEEP_CALL Results call(const Stream& stream, u32 number,
                             std::index_sequence<kPositions...> positions) {
    const Result result =
        kCall(load<kPositions, OperandLanes, Operands>(stream, number, positions)...).value;
    Results results{};
    ResultLanes::store(results.bytes, 0, result);
    return results;
  }

  template <std::size_t kOperand, class Layout, class T, class Positions>
  HIPSWEEP_CALL T load(const Stream& stream, u32 number, Positions positions) {
    OneCall<Layout, T> buffer{};
    each<OneCall<Layout>::kLanes>([&](int lane) HIPSWEEP_INLINED {
      buffer.set(lane, operand<kOperand>(stream, number, lane, positions));
    });
    return Layout::template load<T>(buffer.bytes, 0);
  }
};

template <auto kCall, bool kRouted, class... Cell>
HIPSWEEP_CALL void stream_calls(const Apply<Cell...>& /*cell*/, const Stream& stream, u32 count) {
  for (u32 run = work_item(); run < runs_for(count); run += work_items()) {
    Streamed<kCall, kRouted, Cell...>::run(stream, start_of(run));
  }
}

template <class Signature>
struct Fused;

template <class Result, class A, class B, class... C>
struct Fused<Exactly<Result>(A, B, C...)> {
  // A promotion may give a wider type. The host then leaves the cell to the shared kernels.
  template <Exactly<Result> (*kCall)(A, B, C...), int kFractionBits>
  HIPSWEEP_CALL void run(const FusedLaunch& launch) {
    if constexpr (sizeof(Result) == 2) {
      fused_sweep<kFractionBits>(launch, [](u64 a, u16 b, [[maybe_unused]] u64 c) {
        return static_cast<u16>(
            to_bits(kCall(from_bits<A>(a), from_bits<B>(b), from_bits<C>(c)...).value));
      });
    }
  }
};

}  // namespace hipsweep::cell
