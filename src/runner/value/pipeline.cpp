#include "runner/value/pipeline.hpp"

#include <algorithm>

#include "oracle/expression.hpp"
#include "runner/core/errors.hpp"
#include "sweep/specialties.hpp"
#include "sweep/tuned_launch.hpp"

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
      signature_(signature),
      kernel_(session.unit_kernel(cell, cell.descriptor.at("kernel"))),
      tuned_kernel_(nullptr),
      table_(table_of(signature.rule)),
      plant_(plant),
      capacity_(workspace_.buffer_bytes / signature.result.bytes()),
      work_items_(workspace_.work_items) {
  if (kernel_ == nullptr) throw InternalFault(cell.id + " was built, but its kernel is missing");
  // The tuned reference is compiled with the cell, so the user's flags could change it, and isa
  // would have to simulate it.
  const bool has_flags = !session.toolchain().at("flags").get<std::string>().empty();
  if (signature.is_tuned && !session.on_host() && !session.simulates() && !has_flags &&
      plant == nullptr) {
    tuned_kernel_ =
        session.unit_kernel(cell, cell.descriptor.at("kernel").get<std::string>() + "_tuned");
  }
  judge_ = {signature.rule, signature.calls, nullptr, static_cast<int>(models.size())};
  judge_.rule.table = table_.data();
  judge_.calls.result.data = workspace_.results.data();
  for (std::size_t k = 0; k < signature.operands.size(); ++k) {
    judge_.calls.operand[k].data = workspace_.operands[k].data();
    capacity_ = std::min(capacity_, workspace_.buffer_bytes / signature.operands[k].bytes());
  }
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

// `range` is within the segment, whose first call is call `base` of the plan.
void Pipeline::sweep_tiles(const Space& space, u64 base, Range range, const RunRequest& request) {
  void* const judge = session_.shared_kernel("checker", "judge");
  const int specialty = request.tuned ? specialty_of(judge_) : specialty_count;
  void* const enumerate = session_.shared_kernel("checker", "enumerate");
  for (u64 first = range.begin, tiles = 1; first < range.end; first += capacity_, ++tiles) {
    const auto count = static_cast<u32>(std::min<u64>(capacity_, range.end - first));
    const device::Shape shape = shape_for(count);
    if (request.tuned && space.enumerated && !judge_.calls.routed) {
      device::launch(enumerate, shape, space, judge_.calls, first, count);
    } else {
      generate(space, judge_.calls, first, nullptr, count);
    }
    apply(count);
    device::launch(judge, shape, judge_, specialty, base + first, count, workspace_.tallies.data());
    tallies_used_ = std::max(tallies_used_, shape.blocks * shape.threads);
    if (tiles % 32 != 0) continue;
    device::synchronize();
    request.progress(base + first + count - whole_.begin, whole_.end - whole_.begin);
  }
}

bool Pipeline::is_tuned_for(const Space& space, Range range) const {
  const Rule& rule = signature_.rule;
  const Format& format = rule.result;
  constexpr std::array tuned{Reference::add, Reference::sub, Reference::mul, Reference::fma};
  const bool has_reference = std::ranges::count(tuned, rule.reference) != 0 &&
                             rule.clamp == Clamp::none && rule.rounding == Rounding::ties_to_even &&
                             rule.overflow != Overflow::saturate;
  const bool has_format = format == floating_format(15 - format.fraction_bits, format.fraction_bits,
                                                    (1 << (14 - format.fraction_bits)) - 1) &&
                          format == rule.working && format == rule.operand[0] &&
                          format == rule.operand[1];
  const bool has_whole_lines = space.enumerated && space.lanes == 1 &&
                               !space.column[1].only_listed &&
                               ((range.begin | range.end) & low_bits(line_bits)) == 0;
  return has_reference && has_format && has_whole_lines;
}

// The tuned kernel saw a mismatch in this range. It must not vanish when the calls are made again.
void Pipeline::sweep_suspect(const Space& space, u64 base, Range range, const RunRequest& request) {
  collect();
  const u64 differing_before = total_.differing;
  sweep_tiles(space, base, range, request);
  collect();
  if (total_.differing != differing_before) return;
  throw DeviceError("the tuned kernel got a wrong result among calls " +
                    std::to_string(base + range.begin) + " to " +
                    std::to_string(base + range.end - 1) +
                    ", and the plain kernel did not: the call does not always give the same bits");
}

void Pipeline::sweep_tuned(const Space& space, u64 base, Range range, const RunRequest& request) {
  // A launch takes tens of milliseconds, which a display's watchdog allows.
  const u64 lines_per_launch = session_.on_gpu() ? 1U << 20 : 1U << 9;
  const device::Array<TunedReport> report(1);
  for (u64 line = range.begin >> line_bits; line < range.end >> line_bits;
       line += lines_per_launch) {
    const auto lines =
        static_cast<u32>(std::min(lines_per_launch, (range.end >> line_bits) - line));
    const int piece_bits = session_.on_gpu() && lines < lines_per_launch ? 12 : line_bits;
    device::fill(report.data(), 0, sizeof(TunedReport));
    device::launch(tuned_kernel_, covering(lines << (line_bits - piece_bits)),
                   TunedLaunch{space, judge_.rule, line, lines, piece_bits, report.data()});
    const TunedReport found = report.read(1).front();
    const Range launched{line << line_bits, (line + lines) << line_bits};
    if (found.matched + (found.suspects << piece_bits) != launched.end - launched.begin) {
      throw InternalFault("a tuned kernel did not account for every input");
    }
    if (found.suspects > TunedReport::capacity) {
      sweep_suspect(space, base, launched, request);
    } else {
      total_.checked += found.matched;
      for (const u64 first : std::span(found.suspect, found.suspects)) {
        sweep_suspect(space, base, {first, first + (u64{1} << piece_bits)}, request);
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
    const PlacedSpace placed(segment);
    if (tuned_kernel_ != nullptr && request.tuned && is_tuned_for(placed.space, within)) {
      sweep_tuned(placed.space, base, within, request);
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
