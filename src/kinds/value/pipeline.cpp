#include "kinds/value/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "rule/program.hpp"

namespace hipsweep {
namespace {

std::span<const u16> table_of(const Rule& rule) {
  return {rule.table, rule.table == nullptr ? 0 : rule.operand[0].mask() + 1};
}

// A CPU traps on the integer divisions that C++ leaves undefined. They are not judged, so on `host`
// one of their operands is 1 for the call; the judge still sees, and counts, the real operands.
void launch_without_traps(const Caller& caller, const Judge& judge, u32 count) {
  const Buffer& dividend = judge.calls.operand[0];
  const Buffer& divisor = judge.calls.operand[1];
  std::vector<std::tuple<const Buffer*, u32, int, u64>> replaced;
  const auto make_one = [&](const Buffer& operand, u32 call, int lane) {
    replaced.emplace_back(&operand, call, lane, operand.word(call, lane));
    operand.store(call, lane, 1);
  };
  for (u32 call = 0; call < count; ++call) {
    for (int lane = 0; lane < judge.calls.lanes; ++lane) {
      if ((judge.expected(call, lane).facts & facts::undefined) == 0) continue;
      // An expression may divide any of its operands, or by any, and all have every lane.
      if (judge.rule.reference == Reference::steps) {
        for (int k = 0; k < judge.calls.operands; ++k) make_one(judge.calls.operand[k], call, lane);
        continue;
      }
      // An overflow is mended in an operand that no other lane shares.
      const bool by_zero = divisor.load_or_broadcast(call, lane) == 0;
      const Buffer& operand = by_zero || divisor.lanes == judge.calls.lanes ? divisor : dividend;
      make_one(operand, call, operand.lanes == 1 ? 0 : lane);
    }
  }
  caller.launch(caller.kernel, count);
  for (const auto& [operand, call, lane, bits] : replaced) operand->store(call, lane, bits);
}

}  // namespace

Pipeline::Pipeline(const Job& job, const Signature& signature)
    : Caller(job),
      signature_(signature),
      table_(table_of(signature.rule)),
      judge_{signature.rule, placed(signature.calls), nullptr, 0},
      capacity_(workspace.buffer_bytes / signature.result.bytes()) {
  place(judge_.rule);
  for (const Parameter& operand : signature.operands) {
    capacity_ = std::min(capacity_, workspace.buffer_bytes / operand.bytes());
  }
  // The fast judge reads whole runs, even beyond the last call.
  capacity_ -= capacity_ % tile_grain;
  const std::optional<FastProgram> program = fast_program(signature.rule);
  if (!program || job.is_plain) return;
  programs_.push_back(*program);
  add_rival(Rival::also_right, contracted_program(signature.rule));
}

void Pipeline::add_rival(Rival rival, const std::optional<FastProgram>& program) {
  if (!program || programs_.size() != 1) return;
  programs_.push_back(*program);
  rival_ = rival;
}

// Points the rule at the device's copies of what it reads.
void Pipeline::place(Rule& rule) {
  rule.table = table_.data();
  if (rule.steps != 0) rule.step = steps_.emplace_back(std::span(rule.step, rule.steps)).data();
}

void Pipeline::try_models(std::vector<FaultModel> models) {
  if (models.empty()) return;
  const FaultModel& first = models.front();
  if (first.gives == Gives::rule && first.stages == 0 && first.only_lane < 0 &&
      first.least_exponent > first.greatest_exponent && strict_widening(signature_.rule)) {
    add_rival(Rival::first_model, fast_program(first.rule));
  }
  for (FaultModel& model : models) {
    place(model.rule);
    if (model.gives != Gives::table) continue;
    const std::span results(model.results, signature_.rule.operand[0].mask() + 1);
    model.results = model_results_.emplace_back(results).data();
  }
  judge_.models = models_.emplace(std::span<const FaultModel>(models)).data();
  judge_.model_count = static_cast<int>(models.size());
}

void Pipeline::apply(u32 count) {
  spoil_results(std::size_t{count} * signature_.result.bytes());
  if (job.session.on_host() && divides_integers(signature_.rule)) {
    launch_without_traps(*this, judge_, count);
  } else {
    launch(kernel, count);
  }
  if (!plant) return;
  Batch batch(signature_, count);
  fetch_operands(batch);
  batch.results = workspace.results.read(batch.results.size());
  plant->apply(batch);
  workspace.results.write(batch.results);
}

void Pipeline::sift(void* compiled, device::Shape shape, const Sweep& sweep, const Tile& tile) {
  Tally* const tallies = workspace.tallies.of(shape);
  for (bool resumes = false;; resumes = true) {
    const Leavings leavings{workspace.left_runs.data(), workspace.progress.data(),
                            workspace.alarm.data(), ++workspace.serial, resumes};
    device::launch(compiled, shape, sweep, tile, leavings, tallies);
    if (workspace.alarm.read(1).front() != leavings.serial) return;
    launch_shared("judge_fast", shape, sweep, tile, leavings, tallies);
  }
}

// `range` is within the space, whose first call is call `base` of the plan.
void Pipeline::sweep_space(const Space& space, u64 base, Range range, Range whole) {
  const bool is_fast = !programs_.empty();
  const auto source = [&] {
    return is_fast ? std::optional(sift_source(space, judge_.calls, signature_.rule))
                   : std::nullopt;
  };
  // A plant acts on the buffers.
  Feed feed(*this, space, judge_.calls, range, capacity_, source, plant.has_value());
  way = std::max(way, feed.judge() != nullptr ? feed.way() : is_fast ? Way::fast : Way::plain);
  const std::optional<Widening> strict = strict_widening(signature_.rule);
  const Sweep sweep{judge_,
                    space,
                    base,
                    workspace.programs.data(),
                    rival_,
                    strict.has_value(),
                    strict.value_or(Widening{})};
  u64 tiles = 0;
  for_tiles(range, feed.tile_size(), [&](u64 first, u32 count) {
    const Tile tile = feed.next(first, count);
    if (!tile.is_streamed) apply(count);
    const device::Shape shape = feed.shape(count);
    Tally* const tallies = workspace.tallies.of(shape);
    if (feed.judge() != nullptr) {
      sift(feed.judge(), shape, sweep, tile);
    } else if (is_fast) {
      launch_shared("judge_fast", shape, sweep, tile, Leavings{}, tallies);
    } else {
      launch_shared("judge", shape, judge_, base + first, count, tallies);
    }
    if (!tile.is_streamed && ++tiles % 256 != 0) return;
    device::synchronize();
    job.progress(base + first + count - whole.begin, whole.size());
  });
}

Tally Pipeline::sweep(const Plan& plan, Range range) {
  workspace.programs.write(programs_);
  u64 base = 0;
  for (const Segment& segment : plan.segments) {
    const u64 start = std::exchange(base, base + segment.space.calls());
    const Range within{std::clamp(range.begin, start, base) - start,
                       std::clamp(range.end, start, base) - start};
    if (within.size() == 0) continue;
    PlacedSpace placed(segment);
    const u64 inputs = u64{1} << placed.space.index_bits;
    if (!job.is_plain && segment.inputs.empty() && !placed.space.enumerated &&
        inputs <= Workspace::most_drawn / 8 && within.size() == segment.space.calls()) {
      const auto draw = [&, count = static_cast<u32>(inputs)] {
        device::Array<Input> drawn(count);
        launch_shared("draw", shape_for(count), placed.space, drawn.data(), count);
        return drawn;
      };
      placed.space.drawn = workspace.samples.of(segment, inputs, draw).data();
    }
    sweep_space(placed.space, start, within, range);
    device::synchronize();
  }
  const Tally total = collect_tallies();
  require_accounted(total, range.size() * signature_.result.lanes);
  if (total.disputed != 0) job.disagree("the fast reference and the exact one disagree");
  return total;
}

void Pipeline::explain(Batch& batch) {
  apply(batch.count());
  const device::Array<Judgement> judgements(batch.judgements.size());
  launch_shared("explain", shape_for(batch.count()), judge_, batch.count(), judgements.data());
  batch.judgements = judgements.read(batch.judgements.size());
  batch.results = workspace.results.read(batch.results.size());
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
      calls.operand[k].data = workspace.operands[k].data() + done * signature_.operands[k].bytes();
    }
    const PlacedSpace placed(segment);
    const device::Array<u64> listed{std::span<const u64>(within)};
    const auto count = static_cast<u32>(within.size());
    launch_shared("generate", shape_for(count), placed.space, calls, u64{0}, listed.data(), count);
    device::synchronize();
  }
  explain(batch);
  fetch_operands(batch);
  return batch;
}

void Pipeline::evaluate(Batch& batch) {
  send_operands(batch);
  explain(batch);
}

std::vector<KernelSource> sweep_sources(const Job& job, const Signature& signature) {
  std::vector<KernelSource> sources;
  if (!fast_program(signature.rule)) return sources;
  for (const Space& space : large_spaces(signature, job.level)) {
    sources.push_back(feed_source(job, space, signature.calls));
    sources.push_back(sift_source(space, signature.calls, signature.rule));
  }
  return sources;
}

}  // namespace hipsweep
