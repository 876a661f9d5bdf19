#include "runner/call/compiled.hpp"

#include <cmath>
#include <sstream>

namespace hipsweep {
namespace {

// Writes values as the C++ that initialises them. A structured binding stops compiling when its
// struct gains a member.
struct Spelling {
  template <class... Members>
  static std::string braced(const Members&... members) {
    return "{" + ((of(members) + ",") + ...) + "}";
  }
  template <class T>
  static std::string listed(const T* values, int count) {
    std::string text;
    for (int k = 0; k < count; ++k) text += of(values[k]) + ",";
    return "{" + text + "}";
  }

  static std::string of(const std::string& spelt) { return spelt; }
  static std::string of(std::integral auto number) {
    return std::to_string(number) + (number > 0 ? "U" : "");
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  static std::string of(Enum value) {
    return "hipsweep::Code{" + std::to_string(static_cast<int>(value)) + "}";
  }
  static std::string of(double number) {
    std::ostringstream text;
    text << std::hexfloat << number;
    return std::isinf(number) ? "__builtin_huge_val()" : text.str();
  }
  template <class T, std::size_t count>
  static std::string of(const T (&values)[count]) {
    return listed(values, count);
  }

  static std::string of(const Format& format) {
    const auto& [a, b, c, d, e, f, g] = format;
    return braced(a, b, c, d, e, f, g);
  }
  static std::string of(const Widening& widening) {
    const auto& [a, b, c, d, e, f] = widening;
    return braced(a, b, c, d, e, f);
  }
  static std::string of(const Narrowing& narrowing) {
    const auto& [a, b, c, d, e, f, g] = narrowing;
    return braced(a, b, c, d, e, f, g);
  }
  static std::string of(const Origin& origin) { return braced(origin.place, origin.constant); }
  static std::string of(const FastStep& step) {
    const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = step;
    return braced(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
  }
  static std::string of(const FastProgram& program) {
    const auto& [steps, step, nans, reduce, is_direct, may_be_undefined] = program;
    return braced(steps, listed(step, steps), braced(nans.magnitude_mask, nans.first, nans.count),
                  reduce, is_direct, may_be_undefined);
  }

  static std::string of(const Buffer& buffer) {
    return braced(std::string("nullptr"), buffer.bytes, buffer.lanes, buffer.padding);
  }
  static std::string of(const Slot& slot) { return braced(slot.operand, slot.lane); }
  static std::string of(const Calls& calls) {
    const auto& [operand, result, operands, lanes, routed, route] = calls;
    return braced(listed(operand, operands), result, operands, lanes, routed,
                  listed(route, routed ? result.lanes : 0));
  }

  // What an enumeration reads of these.
  static std::string of(const Column& column) {
    return "{.only_listed=" + of(column.only_listed) + "}";
  }
  static std::string of(const Digit& digit) { return braced(digit.shift, digit.width); }
  static std::string of(const Space& space) {
    return "{.column=" + of(space.column) + ",.columns=" + of(space.columns) +
           ",.digit=" + of(space.digit) + ",.lane_bits=" + of(space.lane_bits) +
           ",.lanes=" + of(space.lanes) + ",.dealing=" + of(space.dealing) +
           ",.chosen_lane=" + of(space.chosen_lane) + "}";
  }
};

}  // namespace

KernelSource kernel_source(const std::string& header, const std::string& macro,
                           const std::string& arguments) {
  const std::string name = "compiled_" + hex(std::hash<std::string>{}(macro + arguments), 16);
  return {"judges", name,
          "#include \"" + header + "\"\n" + macro + "(" + name + ", " + arguments + ")\n"};
}

KernelSource sift_source(const Space& space, const Calls& calls, const Rule& rule) {
  const std::optional<FastProgram> contracted = contracted_program(rule);
  const std::optional<Widening> strict = strict_widening(rule);
  // A lane's inputs then count up from call to call, so while the lowest digit does not wrap, the
  // other operands stay the same.
  const int lowest = space.columns > 1 && space.digit[1].shift == 0 ? 1 : 0;
  const bool is_consecutive = space.digit[lowest].shift == 0 && !space.column[lowest].only_listed &&
                              space.dealing == Dealing::every_lane && !calls.routed;
  const Linearity lines =
      is_consecutive && calls.result.lanes <= 2 ? linearity(rule, lowest) : Linearity{};
  const std::string members =
      Spelling::braced(Spelling::braced(space, calls), fast_program(rule).value(),
                       contracted.value_or(FastProgram{}), strict.has_value(),
                       strict.value_or(Widening{}), Spelling::braced(lines.operand, lines.bits));
  return kernel_source("sweep/sift.hpp", "HIPSWEEP_SIFT", members);
}

KernelSource feed_source(const Job& job, const Space& space, const Calls& calls) {
  const std::string layout = Spelling::of(space) + ", " + Spelling::of(calls);
  if (!job.session.on_gpu()) return kernel_source("sweep/deal.hpp", "HIPSWEEP_DEAL", layout);
  KernelSource source =
      kernel_source("sweep/stream_cell.hpp", "HIPSWEEP_STREAM", job.cell.kernel() + ", " + layout);
  source.module = "streams";
  return source;
}

Feed::Feed(const Caller& caller, const Space& space, const Calls& calls, Range range, u32 capacity,
           const std::function<std::optional<KernelSource>()>& judge, bool needs_buffers)
    : caller_(caller), space_(space), calls_(calls), capacity_(capacity) {
  const Job& job = caller.job;
  if (job.is_plain || !repays_compiling(space) || (range.begin | range.end) % tile_grain != 0)
    return;
  const bool on_gpu = job.session.on_gpu();
  if (const auto source = judge()) judge_ = job.session.compiled_kernel(job.cell, *source);
  if (on_gpu && (needs_buffers || judge_ == nullptr)) return;
  kernel_ = job.session.compiled_kernel(job.cell, feed_source(job, space, calls));
  streams_ = on_gpu && kernel_ != nullptr;
  if (!streams_) return;
  const auto lanes = static_cast<u32>(calls.result.lanes);
  if (job.session.links()) {
    device::launch(kernel_, {1, 1}, space, Tile{}, calls.result.data);
    device::copy_to_host(static_cast<void*>(&linked_), calls.result.data, sizeof linked_);
    tile_size_ = (1U << 31) / lanes;
  } else {
    const auto [blocks, threads] = shape(capacity);
    tile_size_ = blocks * threads * stream_share / (calls.result.bytes * lanes);
  }
  tile_size_ = std::max(tile_size_ - tile_size_ % tile_grain, tile_grain);
}

Tile Feed::next(u64 first, u32 count) {
  Tile tile{first, count, streams_, linked_, 0};
  if (linked_ != nullptr) return tile;
  const device::Shape shape = this->shape(count);
  if (streams_) {
    if (streamed_ == 0) caller_.spoil_results(shape.blocks * shape.threads * stream_share);
    tile.key = 1 + streamed_++ % 127;
    device::launch(kernel_, shape, space_, tile, calls_.result.data);
  } else if (kernel_ != nullptr) {
    device::launch(kernel_, shape, space_, tile, calls_);
  } else {
    device::launch(caller_.job.session.shared_kernel("sweep", "generate"), shape, space_, calls_,
                   first, nullptr, count);
  }
  return tile;
}

}  // namespace hipsweep
