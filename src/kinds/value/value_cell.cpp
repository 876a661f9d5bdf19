#include "kinds/value/value_cell.hpp"

#include <algorithm>
#include <numeric>

#include "oracle/math/math_table.hpp"
#include "rule/named.hpp"
#include "runner/call/describe.hpp"
#include "runner/call/examination.hpp"
#include "runner/call/manifest.hpp"

namespace hipsweep {
namespace {

constexpr int rechecked_lanes = 64;

// One run of one cell, from its sweep to its record.
class ValueRun final : public Examination {
 public:
  using Examination::Examination;

  Record run() {
    plan_ = make_plan(signature_, job_.level, job_.seed);
    range_ = pipeline_.range(plan_.calls());
    if (!job_.plant.is_null()) pipeline_.plant.emplace();
    if (job_.flip) plant(*job_.flip);
    pipeline_.try_models(models());
    tally_ = pipeline_.sweep(plan_, range_);
    look_at_examples();
    record_.exhaustive = plan_.exhaustive;
    record_.details["differing"] = tally_.differing;
    if (job_.cell.id.starts_with("math/") && plan_.exhaustive && signature_.rule.arity == 1 &&
        signature_.rule.operand[0].width == 16) {
      measure_errors();
    }
    return finish(tally_, plan_.calls());
  }

 private:
  void evaluate(Batch& batch) override {
    pipeline_.evaluate(batch);
    recheck(job_.cell.id, batch);
  }
  u32 capacity() const override { return pipeline_.capacity(); }
  Batch call_at(u64 index) override { return pipeline_.inspect(plan_, std::array{index}); }

  // Where each lane of the result depends on one lane of 16 bits or fewer, all results are kept. A
  // known finding that names their digest predicts every bit, at any level, seed and width.
  std::optional<u64> find_wrong_set() override {
    const Rule& rule = signature_.rule;
    if (signature_.operands.size() != 1 || rule.operand[0].width > 16 || signature_.calls.routed ||
        rule.reduce != Reduce::none) {
      return std::nullopt;
    }
    u64 digest = 0;
    for_tiles({0, rule.operand[0].mask() + 1}, capacity(), [&](u64 first, u32 count) {
      Batch batch(signature_, count);
      for (u32 call = 0; call < count; ++call) {
        batch.set_operand(call, 0, Lanes(signature_.operands[0].lanes, first + call));
      }
      pipeline_.evaluate(batch);
      const Judge judge = batch.judge();
      for (u32 call = 0; call < count; ++call) {
        const u64 got = all_results_.emplace_back(judge.got(call, 0));
        if (batch.judgement(call, 0).wrong) digest += digest_of(first + call, got);
      }
    });
    return digest;
  }

  void plant(const Flip& flip) {
    Batch call = call_at(flip.index % plan_.calls());
    const Judge judge = call.judge();
    const int lane = flip.lane % signature_.result.lanes;
    // A wrong bool can only become one that holds 2 or 3.
    record_.details["planted"] = flip.apply(judge.rule.result.mask() | 2, [&](u64 bits) {
      judge.calls.result.store(0, lane, judge.calls.result.load(0, lane) ^ bits);
      return Flip::Seen{judge.got(0, lane), judgement_of(judge, 0, lane).wrong,
                        describe_lane(call, 0, lane)};
    });
    pipeline_.plant->call = std::move(call);
  }

  std::vector<FaultModel> models() {
    for (const Finding& finding : job_.findings) {
      if (finding.model.contains("wrong_set") &&
          (finding.model.contains("value") || finding.model.contains("max_ulp"))) {
        finding.reject("bound.wrong_set gives the bits of " + job_.cell.id +
                       "; remove `value` and `max_ulp`");
      }
    }
    std::vector<FaultModel> all = read_models({"max_abs", "within", "follows"});
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (all[k].gives == Gives::table) all[k].results = all_results_.data();
      if (pipeline_.plant && job_.plant.value("follow", "") == modelled_[k]->id)
        pipeline_.plant->model = all[k];
    }
    return all;
  }

  // The calls of the examples, and a seeded sample of the others.
  std::vector<u64> indices_to_recheck() const {
    std::vector<u64> indices;
    for (const FirstExamples* examples : {&tally_.examples, &tally_.unexplained_examples}) {
      for (const Example& example : *examples) indices.push_back(example.at.call());
    }
    Random random(job_.seed, range_.begin);
    const int calls = std::max(rechecked_lanes / signature_.result.lanes, 8);
    for (int i = 0; i < calls && range_.begin < range_.end; ++i) {
      indices.push_back(range_.begin + random.bits() % range_.size());
    }
    std::ranges::sort(indices);
    return indices;
  }

  void look_at_examples() {
    const std::vector<u64> indices = indices_to_recheck();
    if (indices.empty()) return;
    Batch batch = pipeline_.inspect(plan_, indices);
    recheck(job_.cell.id, batch);
    for (u32 call = 0; call < batch.count(); ++call) {
      if (tally_.wrong != 0 || batch.first_wrong_lane(call) < 0) continue;
      job_.disagree("the sweep passed a result that is wrong when made again: " +
                    describe_lane(batch, call, batch.first_wrong_lane(call)));
    }
    enter_examples(tally_, [&](const Example& each) {
      const auto call =
          static_cast<u32>(std::ranges::lower_bound(indices, each.at.call()) - indices.begin());
      restore(batch, call, each);
      return example(batch, call, each.at);
    });
  }

  // A fault may come and go. The example is what the sweep saw, whatever a second call gives.
  void restore(Batch& batch, u32 call, const Example& example) const {
    const int lane = example.at.lane();
    const Judge judge = batch.judge();
    Judgement& judgement = batch.judgements[call * signature_.result.lanes + lane];
    const bool repeats = judge.got(call, lane) == example.got;
    if (repeats ? !judgement.wrong : example.got == judgement.expected.want) {
      job_.disagree("the sweep reported a right result as wrong");
    }
    if (repeats) return;
    signature_.result.buffer(batch.results.data()).store(call, lane, example.got);
    judgement = judge_mismatch(judge, {call, lane, example.got, judgement.expected});
  }

  // The worst error from the exact value, and the largest from the right result among the inputs
  // that share their top 8 bits, capped at 2^16.
  void measure_errors() {
    const Rule& rule = signature_.rule;
    std::vector<u64> largest(256);
    LargestError worst{};
    for_tiles({0, plan_.calls()}, capacity(), [&](u64 first, u32 count) {
      std::vector<u64> indices(count);
      std::iota(indices.begin(), indices.end(), first);
      const Batch batch = pipeline_.inspect(plan_, indices);
      const Calls calls = batch.calls();
      const u64 before = worst.call;
      for (u32 call = 0; call < batch.count(); ++call) {
        for (int lane = 0; lane < calls.result.lanes; ++lane) {
          const u64 operand = calls.arguments(call, lane).a;
          const u64 got = calls.result.load(call, lane);
          const u64 want = batch.judgement(call, lane).expected.want;
          u64& kept = largest[operand >> 8];
          kept = std::max(kept, std::min<u64>(ulp_distance(rule.result, got, want), 1U << 16));
          if (rule.table == nullptr || !is_finite(rule.result, got) ||
              !is_finite(rule.result, want))
            continue;
          const double exact =
              math_table(rule.reference, rule.operand[0], rule.result).exact[operand];
          const double error = measure_against(rule.result, got, exact).ulp;
          worst.merge({error, first + call});
          plot_.offer(number(rule.operand[0], operand), error);
        }
      }
      if (rule.table != nullptr && (first == 0 || worst.call != before)) {
        enter_worst(batch, worst.call - first, worst);
      }
    });
    record_.details["ulp_by_input"] = largest;
  }

  Pipeline pipeline_{job_, signature_};
  Plan plan_{};
  Range range_{};
  Tally tally_{};
  std::vector<u64> all_results_;  // by operand, once there is a wrong set
};

// Flags that let the compiler rearrange floating steps leave an expression no right answer.
Record run_value(const Job& job) {
  constexpr u32 rearranging = relaxed::divides | relaxed::approximates | relaxed::reassociates;
  for (const Json& step : job.cell.descriptor.value("steps", Json::array())) {
    if ((job.session.relaxed() & rearranging) != 0 &&
        format_named(job.cell.manifest, step.at("type")).is_floating()) {
      return beyond_device(job.cell.id, "the flags let the compiler rearrange its steps");
    }
  }
  return run_values(job, signature_of(job));
}

u64 value_size(const Job& job) { return make_plan(signature_of(job), job.level, 1).calls(); }

Json evaluate_value(const Job& job, const Json& request) {
  return evaluate_values(job, signature_of(job), request);
}

Json time_value(const Job& job, const Json& request) {
  return time_values(job, signature_of(job), request);
}

std::vector<KernelSource> value_kernels(const Job& job) {
  // Its signature would take a table from MPFR, which only a small space has.
  const std::string reference = job.cell.descriptor.at("reference");
  if (is_math(named<Reference>(reference).value())) return {};
  return sweep_sources(job, signature_of(job));
}

const Registration value_kind("value",
                              {run_value, value_size, evaluate_value, time_value, value_kernels});

}  // namespace

Record run_values(const Job& job, const Signature& signature) {
  return ValueRun(job, signature).run();
}

Json evaluate_values(const Job& job, const Signature& signature, const Json& request) {
  return ValueRun(job, signature).eval(request);
}

Json time_values(const Job& job, Signature signature, const Json& request) {
  // Judging by another reference times the mismatch path, with the true one as its fault model.
  const FaultModel truth = faithful_model(signature.rule);
  Reference& reference = signature.rule.reference;
  reference = named<Reference>(request.value("reference", "")).value_or(reference);
  const Plan plan = make_plan(signature, job.level, job.seed);
  Pipeline pipeline(job, signature);
  if (request.value("known", false)) pipeline.try_models({truth});
  return pipeline.timed(request,
                        [&] { return pipeline.sweep(plan, pipeline.range(plan.calls())); });
}

}  // namespace hipsweep
