#include "runner/value/pipeline.hpp"

#include <algorithm>
#include <bit>

#include "oracle/expression.hpp"
#include "runner/core/errors.hpp"
#include "sweep/fused_launch.hpp"

namespace hipsweep {
namespace {

std::span<const u16> table_of(const Rule& rule) {
  return {rule.table, rule.table == nullptr ? 0 : rule.operand[0].mask() + 1};
}

// A CPU traps on the integer divisions that C++ leaves undefined. They are not judged, so on `host`
// one of their operands is 1 for the call; the judge still sees, and counts, the real operands.
void launch_without_traps(Session& session, void* kernel, const Judge& judge, u32 count) {
  const Buffer& dividend = judge.calls.operand[0];
  const Buffer& divisor = judge.calls.operand[1];
  std::vector<std::tuple<const Buffer*, u32, int, u64>> replaced;
  for (u32 call = 0; call < count; ++call) {
    for (int lane = 0; lane < judge.calls.lanes; ++lane) {
      if ((judge.expected(call, lane).facts & facts::undefined) == 0) continue;
      // An expression may divide any of its operands, or by any, and all have every lane.
      for (int k = 0; judge.rule.reference == Reference::steps && k < judge.calls.operands; ++k) {
        const Buffer& each = judge.calls.operand[k];
        replaced.emplace_back(&each, call, lane, each.load(call, lane));
        each.store(call, lane, 1);
      }
      if (judge.rule.reference == Reference::steps) continue;
      // An overflow is mended in an operand that no other lane shares.
      const bool by_zero = divisor.load_or_broadcast(call, lane) == 0;
      const Buffer& operand = by_zero || divisor.lanes == judge.calls.lanes ? divisor : dividend;
      const int place = operand.lanes == 1 ? 0 : lane;
      replaced.emplace_back(&operand, call, place, operand.load(call, place));
      operand.store(call, place, 1);
    }
  }
  launch_cell(session, kernel, count);
  for (const auto& [operand, call, lane, bits] : replaced) operand->store(call, lane, bits);
}

u32 span_of(const Session& session) { return session.on_gpu() ? gpu_span : cpu_span; }

bool is_multiple(Range range, u64 grain) {
  return range.begin % grain == 0 && range.end % grain == 0;
}

bool can_stream(const Space& space, const Calls& calls) {
  const auto is_listed = [](const Column& column) { return column.only_listed; };
  return space.enumerated && space.index_bits <= 32 &&
         std::ranges::none_of(space.column, is_listed) &&
         space.dealing == usual_dealing(space.lanes, calls.routed) &&
         (calls.routed || space.lanes == 3 || std::has_single_bit(static_cast<u32>(space.lanes)));
}

Stream stream_of(const Space& space, void* results) {
  Stream stream{results, space.dealer<u32>(), {}, {}, 0, 0};
  for (int k = 0; k < space.columns; ++k) {
    stream.shift[k] = space.digit[k].shift;
    stream.mask[k] = low_bits(space.digit[k].width);
  }
  return stream;
}

bool can_fuse(const Space& space, const Rule& rule) {
  const Format& format = rule.result;
  constexpr std::array linear{Reference::add, Reference::sub, Reference::mul, Reference::fma};
  const bool has_reference = std::ranges::count(linear, rule.reference) != 0 &&
                             rule.clamp == Clamp::none && rule.rounding == Rounding::ties_to_even &&
                             rule.overflow != Overflow::saturate;
  return has_reference && space.enumerated && space.lanes == 1 && !space.column[1].only_listed &&
         format.has_infinity() && format.width == 16 &&
         format == floating_format(15 - format.fraction_bits, format.fraction_bits,
                                   (1 << (14 - format.fraction_bits)) - 1) &&
         format == rule.working && format == rule.operand[0] && format == rule.operand[1];
}

}  // namespace

device::Shape covering(u32 work_items) {
  const u32 threads = std::min(256U, work_items);
  return {(work_items + threads - 1) / threads, threads};
}

Tally collect_tallies(Session& session, u32 used) {
  const Workspace& workspace = session.workspace();
  void* const fold = session.shared_kernel("checker", "fold");
  for (const u32 left : {2048U, 32U, 1U}) {
    if (used <= left) continue;
    device::launch(fold, covering(left), workspace.tallies.data(), used);
    used = left;
  }
  const Tally total = workspace.tallies.read(1).front();
  device::fill(workspace.tallies.data(), 0, sizeof(Tally));
  return total;
}

void launch_cell(Session& session, void* kernel, u32 count, void* results) {
  const Workspace& workspace = session.workspace();
  const auto operand = [&](int k) -> const void* { return workspace.operands[k].data(); };
  void* const result = results != nullptr ? results : workspace.results.data();
  if (session.on_host()) {
    using Function = void(const void*, const void*, const void*, const void*, void*, unsigned);
    reinterpret_cast<Function*>(kernel)(operand(0), operand(1), operand(2), operand(3), result,
                                        count);
  } else {
    device::launch(kernel, covering(std::max(count, 1U)), operand(0), operand(1), operand(2),
                   operand(3), result, count);
  }
}

// A segment's space, with its lists in device memory.
struct Pipeline::PlacedSpace {
  explicit PlacedSpace(const Segment& segment) : space(segment.on_host()) {
    for (int k = 0; k < 3; ++k) {
      if (segment.lists.at(k).empty()) continue;
      space.column[k].list = lists.emplace_back(std::span(segment.lists.at(k))).data();
    }
    if (!segment.neutral.empty())
      space.neutral = neutral.emplace(std::span(segment.neutral)).data();
  }

  Space space;
  std::vector<device::Array<u64>> lists;
  std::optional<device::Array<Input>> neutral;
};

Pipeline::Pipeline(Session& session, const Cell& cell, const Signature& signature,
                   std::span<const FaultModel> models, const Plant* plant)
    : session_(session),
      workspace_(session.workspace()),
      cell_(cell),
      signature_(signature),
      kernel_(session.unit_kernel(cell, cell.descriptor.at("kernel"))),
      program_(narrow_program(signature.rule)),
      table_(table_of(signature.rule)),
      plant_(plant),
      capacity_(workspace_.buffer_bytes / signature.result.bytes()),
      work_items_(workspace_.work_items) {
  if (kernel_ == nullptr) throw InternalFault(cell.id + " was built, but its kernel is missing");
  judge_ = {signature.rule, signature.calls, nullptr, static_cast<int>(models.size())};
  judge_.rule.table = table_.data();
  judge_.calls.result.data = workspace_.results.data();
  for (std::size_t k = 0; k < signature.operands.size(); ++k) {
    judge_.calls.operand[k].data = workspace_.operands[k].data();
    capacity_ = std::min(capacity_, workspace_.buffer_bytes / signature.operands[k].bytes());
  }
  // The narrow judge reads whole spans, even beyond the last call.
  capacity_ -= capacity_ % span_of(session);
  if (models.empty()) return;
  std::vector<FaultModel> placed(models.begin(), models.end());
  for (FaultModel& model : placed) {
    model.rule.table = table_.data();
    if (model.gives != Gives::table) continue;
    const std::span results(model.results, signature.rule.operand[0].mask() + 1);
    model.results = model_results_.emplace_back(results).data();
  }
  judge_.models = models_.emplace(std::span<const FaultModel>(placed)).data();
}

device::Shape Pipeline::shape_for(u32 count) const {
  return covering(std::min(count, work_items_));
}

void Pipeline::generate(const Space& space, const Calls& calls, u64 first, const u64* indices,
                        u32 count) {
  device::launch(session_.shared_kernel("checker", "generate"), shape_for(count), space, calls,
                 first, indices, count);
}

void Pipeline::apply(u32 count) {
  // A kernel that writes nothing must not pass on the results of the cell before it.
  device::fill(workspace_.results.data(), 0xA5, std::size_t{count} * signature_.result.bytes());
  const Rule& rule = signature_.rule;
  if (session_.on_host() && divides_integers(rule)) {
    launch_without_traps(session_, kernel_, judge_, count);
  } else {
    launch_cell(session_, kernel_, count);
  }
  if (plant_ == nullptr) return;
  Batch batch(signature_, count);
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    batch.operands[k] = workspace_.operands[k].read(batch.operands[k].size());
  }
  batch.results = workspace_.results.read(batch.results.size());
  plant_->apply(batch);
  workspace_.results.write(batch.results);
}

void* Pipeline::stream_kernel(const char* suffix) {
  return session_.stream_kernel(cell_, cell_.descriptor.at("kernel").get<std::string>() + suffix);
}

Pace Pipeline::pace_for(const Space& space, Range range, Pace most) {
  // A small space is not worth loading a module for, and a plant acts on the buffers.
  const bool is_large = space.index_bits > 24 && plant_ == nullptr;
  // The fused reference is compiled with the cell, so the user's flags could change it.
  const bool has_flags = !session_.toolchain().at("flags").get<std::string>().empty();
  if (most >= Pace::fused && is_large && !has_flags && can_fuse(space, signature_.rule) &&
      is_multiple(range, 1U << line_bits) && stream_kernel("_fused") != nullptr) {
    return Pace::fused;
  }
  if (most == Pace::general || !program_) return Pace::general;
  const bool streams = most >= Pace::streamed && is_large && can_stream(space, judge_.calls) &&
                       is_multiple(range, span_of(session_)) && stream_kernel("_stream") != nullptr;
  return streams ? Pace::streamed : Pace::narrow;
}

// `first` is the place of the tile's first call in the plan.
void Pipeline::judge(const Space& space, const Stream& stream, u64 first, u32 count, Pace pace) {
  // A work-item of a stream keeps the operands of a mismatch in the buffers, as a call of its own.
  device::Shape shape = shape_for(std::min(count, capacity_));
  // On a GPU, a whole block shares each span.
  if (session_.on_gpu()) shape.threads = 256;
  Tally* const tallies = workspace_.tallies.data();
  if (pace == Pace::general) {
    device::launch(session_.shared_kernel("checker", "judge"), shape, judge_, first, count,
                   tallies);
  } else {
    device::launch(session_.shared_kernel("checker", "judge_narrowly"), shape, judge_, *program_,
                   space, stream, first, count, tallies);
  }
  tallies_used_ = std::max(tallies_used_, shape.blocks * shape.threads);
}

// `range` is within the segment, whose first call is call `base` of the plan.
void Pipeline::sweep_tiles(const Space& space, u64 base, Range range, const RunRequest& request) {
  const Pace pace = pace_for(space, range, std::min(request.pace, Pace::streamed));
  void* const streaming = pace == Pace::streamed ? stream_kernel("_stream") : nullptr;
  const u32 call_bytes = signature_.result.bytes();
  Stream stream{};
  u32 tile = capacity_;
  if (streaming != nullptr) {
    stream = stream_of(space, workspace_.results.data());
    tile = workspace_.stream_bytes / call_bytes / span_of(session_) * span_of(session_);
    device::fill(stream.results, 0xA5, std::min<u64>(tile, range.end - range.begin) * call_bytes);
  }
  for (u64 first = range.begin, tiles = 1; first < range.end; first += tile, ++tiles) {
    const auto count = static_cast<u32>(std::min<u64>(tile, range.end - first));
    if (streaming != nullptr) {
      stream.first = static_cast<u32>(first);
      stream.key = tiles % 128;
      device::launch(streaming, shape_for(count), stream, count);
    } else {
      if (pace != Pace::general && space.enumerated && !judge_.calls.routed) {
        device::launch(session_.shared_kernel("checker", "enumerate"), shape_for(count), space,
                       judge_.calls, first, count);
      } else {
        generate(space, judge_.calls, first, nullptr, count);
      }
      apply(count);
    }
    judge(space, stream, base + first, count, pace);
    if (tiles % 32 != 0) continue;
    device::synchronize();
    request.progress(base + first + count - whole_.begin, whole_.end - whole_.begin);
  }
}

// The fused kernel saw a mismatch in one of these ranges. It must not vanish when the calls are
// made again.
void Pipeline::sweep_suspect(const Space& space, u64 base, std::span<const Range> ranges,
                             const RunRequest& request) {
  collect();
  const u64 differing_before = total_.differing;
  for (const Range range : ranges) sweep_tiles(space, base, range, request);
  collect();
  if (total_.differing != differing_before) return;
  throw DeviceError("the fused kernel got a wrong result among calls " +
                    std::to_string(base + ranges.front().begin) + " to " +
                    std::to_string(base + ranges.back().end - 1) +
                    ", and another kernel did not: the call does not always give the same bits");
}

void Pipeline::sweep_fused(const Space& space, u64 base, Range range, const RunRequest& request) {
  constexpr u32 sign = 0x8000;
  const Reference reference = signature_.rule.reference;
  const bool has_twins = session_.on_gpu() && !space.column[0].only_listed &&
                         (reference == Reference::mul || reference == Reference::fma) &&
                         is_multiple(range, u64{1} << 32);
  const u32 negation = has_twins ? sign : 0;
  const int twin_bit = has_twins ? 1 : 0;
  // A launch takes tens of milliseconds, which a display's watchdog allows.
  const u64 lines_per_launch = session_.on_gpu() ? 1U << 21 : 1U << 9;
  const device::Array<FusedReport> report(1);
  for (u64 line = range.begin >> line_bits; line < range.end >> line_bits;
       line += lines_per_launch) {
    const auto lines =
        static_cast<u32>(std::min(lines_per_launch, (range.end >> line_bits) - line));
    const int piece_bits = !session_.on_gpu() ? line_bits : lines < lines_per_launch ? 12 : 14;
    device::fill(report.data(), 0, sizeof(FusedReport));
    device::launch(stream_kernel("_fused"), covering(lines >> twin_bit << (line_bits - piece_bits)),
                   FusedLaunch{space, judge_.rule, line, lines >> twin_bit, piece_bits,
                               report.data(), negation});
    const FusedReport found = report.read(1).front();
    const Range launched{line << line_bits, (line + lines) << line_bits};
    const u64 piece = u64{1} << piece_bits;
    if ((found.matched + found.suspects * piece) << twin_bit != launched.end - launched.begin) {
      throw InternalFault("a fused kernel did not account for every input");
    }
    if (found.suspects > FusedReport::capacity) {
      sweep_suspect(space, base, {&launched, 1}, request);
    } else {
      total_.checked += found.matched << twin_bit;
      for (const u64 first : std::span(found.suspect, found.suspects)) {
        const u64 twin = first ^ (u64{negation} << line_bits | negation);
        const std::array<Range, 2> both{{{first, first + piece}, {twin, twin + piece}}};
        sweep_suspect(space, base, std::span(both).first(1 + twin_bit), request);
      }
    }
    request.progress(base + launched.end - whole_.begin, whole_.end - whole_.begin);
  }
}

void Pipeline::collect() {
  total_.merge(collect_tallies(session_, std::exchange(tallies_used_, 1)));
}

Tally Pipeline::sweep(const Plan& plan, Range range, const RunRequest& request) {
  whole_ = range;
  if (request.work_items != 0) work_items_ = std::min(request.work_items, workspace_.tally_count);
  u64 base = 0;
  for (const Segment& segment : plan.segments) {
    const u64 end = base + segment.space.calls();
    const Range within{std::clamp(range.begin, base, end) - base,
                       std::clamp(range.end, base, end) - base};
    PlacedSpace placed(segment);
    if (request.pace != Pace::general && DrawnSamples::keeps(placed.space) &&
        within.end - within.begin == segment.space.calls()) {
      placed.space.drawn = workspace_.samples.of(segment, [&](Input* inputs, u32 count) {
        device::launch(session_.shared_kernel("checker", "draw"), shape_for(count), placed.space,
                       inputs, count);
      });
    }
    const Pace pace = pace_for(placed.space, within, request.pace);
    if (within.begin != within.end) fastest_ = std::max(fastest_, pace);
    if (pace == Pace::fused) {
      sweep_fused(placed.space, base, within, request);
    } else {
      sweep_tiles(placed.space, base, within, request);
    }
    device::synchronize();
    base = end;
  }
  collect();
  const Tally total = std::exchange(total_, {});
  if (total.checked + total.undefined != (range.end - range.begin) * signature_.result.lanes) {
    throw InternalFault("the sweep did not account for every input");
  }
  if (total.disputed != 0) {
    throw InternalFault(cell_.id + ": the narrow reference and the general one disagree");
  }
  return total;
}

void Pipeline::explain(Batch& batch) {
  apply(batch.count());
  const device::Array<Judgement> judgements(batch.judgements.size());
  device::launch(session_.shared_kernel("checker", "explain"), shape_for(batch.count()), judge_,
                 batch.count(), judgements.data());
  batch.judgements = judgements.read(batch.judgements.size());
  batch.results = workspace_.results.read(batch.results.size());
}

Batch Pipeline::inspect(const Plan& plan, std::span<const u64> indices) {
  Batch batch(signature_, indices.size());
  u64 base = 0;
  auto next = indices.begin();
  for (const Segment& segment : plan.segments) {
    const auto done = static_cast<std::size_t>(next - indices.begin());
    std::vector<u64> within;
    for (; next != indices.end() && *next < base + segment.space.calls(); ++next) {
      within.push_back(*next - base);
    }
    base += segment.space.calls();
    if (within.empty()) continue;
    Calls calls = judge_.calls;
    for (int k = 0; k < calls.operands; ++k) {
      calls.operand[k].data = workspace_.operands[k].data() + done * signature_.operands[k].bytes();
    }
    const PlacedSpace placed(segment);
    const device::Array<u64> listed{std::span<const u64>(within)};
    generate(placed.space, calls, 0, listed.data(), within.size());
    device::synchronize();
  }
  explain(batch);
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    batch.operands[k] = workspace_.operands[k].read(batch.operands[k].size());
  }
  return batch;
}

void Pipeline::evaluate(Batch& batch) {
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    workspace_.operands[k].write(batch.operands[k]);
  }
  explain(batch);
}

}  // namespace hipsweep
