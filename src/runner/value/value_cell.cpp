#include "runner/value/value_cell.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <memory>
#include <numeric>

#include "runner/core/errors.hpp"
#include "runner/value/bound.hpp"
#include "runner/value/describe.hpp"
#include "runner/value/manifest.hpp"
#include "runner/value/operand_text.hpp"
#include "runner/value/recheck.hpp"
#include "runner/value/wrong_set.hpp"

namespace hipsweep {
namespace {

constexpr int rechecked_lanes = 64;

std::span<const Example> listed(const FirstExamples& examples) {
  return {examples.kept, examples.count};
}

Json error_json(const LargestError& error) {
  if (error.value == 0) return nullptr;
  return {{"value", std::isinf(error.value) ? Json("inf") : Json(error.value)},
          {"index", error.call}};
}

// One run of one cell, from its sweep to its record.
class ValueRun {
 public:
  ValueRun(Session& session, const Cell& cell, const Signature& signature,
           const RunRequest& request)
      : session_(session),
        cell_(cell),
        signature_(signature),
        request_(request),
        plan_(make_plan(signature, request.level, request.seed)),
        range_(requested_range(plan_, request)),
        record_{cell.id, ""},
        plant_(read_plant()),
        pipeline_(session, cell, signature, read_models(), plant_.get()),
        tally_(pipeline_.sweep(plan_, range_, request)) {}

  Record record() && {
    look_at_examples();
    record_.verdict = tally_.failing != 0 ? "fail" : tally_.wrong != 0 ? "diverges" : "pass";
    record_.checked = tally_.checked;
    record_.wrong = tally_.wrong;
    record_.unexplained = tally_.unexplained;
    record_.exhaustive = plan_.exhaustive;
    for (std::size_t model = 0; model < modelled_.size(); ++model) {
      if (((tally_.explaining >> model) & 1) != 0)
        record_.explained_by.insert(modelled_[model]->id);
    }
    record_.details.update({{"undefined", tally_.undefined},
                            {"differing", tally_.differing},
                            {"max_ulp", error_json(tally_.ulp)},
                            {"max_abs", error_json(tally_.absolute)},
                            {"max_rel", error_json(tally_.relative)},
                            {"rule", describe_rule(signature_)}});
    if (tally_.wrong != 0 && has_wrong_set(signature_)) {
      record_.details["wrong_set"] = hex(all_results().digest, 16);
    }
    if (cell_.id.starts_with("math/") && plan_.exhaustive && signature_.rule.arity == 1 &&
        signature_.rule.operand[0].width == 16) {
      record_.details["ulp_by_input"] = ulp_by_input();
    }
    record_.details["digest"] = hex(tally_.digest, 16);
    if (request_.part == 0) try_witnesses();
    return std::move(record_);
  }

 private:
  Pipeline unmodelled() const { return {session_, cell_, signature_, {}, plant_.get()}; }

  std::unique_ptr<Plant> read_plant() {
    const Json& asked = request_.plant;
    if (asked.is_null()) return nullptr;
    if (asked.contains("signal")) std::raise(asked.at("signal"));
    auto plant = std::make_unique<Plant>();
    if (!asked.contains("flip")) return plant;
    const std::array index{asked.at("index").get<u64>() % plan_.calls()};
    plant->call = Pipeline(session_, cell_, signature_, {}).inspect(plan_, index);
    const int lane = asked.at("lane").get<int>() % signature_.result.lanes;
    record_.details["planted"] = flip_result(*plant->call, lane, asked.at("flip"));
    return plant;
  }

  const WrongSet& all_results() {
    if (wrong_set_) return *wrong_set_;
    Pipeline plain = unmodelled();
    return wrong_set_.emplace(wrong_set(signature_, plain));
  }

  bool has_named_set(const Finding& finding) {
    if (!has_wrong_set(signature_)) {
      finding.reject("bound.wrong_set needs one operand of at most 16 bits, unlike " + cell_.id);
    }
    return std::ranges::count(named_sets(finding), all_results().digest) != 0;
  }

  Batch witness_call(const Finding& finding, Pipeline& pipeline) const {
    Batch batch(signature_, 1);
    try {
      parse_call(batch, 0, finding.witness.at("in"));
    } catch (const UsageError& error) {
      finding.reject(std::string("witness.in: ") + error.what());
    }
    pipeline.evaluate(batch);
    recheck(cell_.id, batch);
    return batch;
  }

  bool gives_recorded_bits(const Finding& finding) const {
    Pipeline plain = unmodelled();
    const auto canonical = [&](u64 bits) { return signature_.result.format.canonical(bits); };
    const Lanes got = witness_call(finding, plain).got(0);
    try {
      const Lanes recorded = parse_operand(signature_.result, finding.witness.at("got"));
      return std::ranges::equal(got, recorded, {}, canonical, canonical);
    } catch (const UsageError&) {
      return false;  // a promotion may now have a narrower type
    }
  }

  std::vector<FaultModel> read_models() {
    std::vector<FaultModel> models;
    for (const Finding& finding : request_.findings) {
      if (finding.model.is_null()) continue;
      if (finding.needs_witness && finding.has_call() && !gives_recorded_bits(finding)) continue;
      if (finding.model.contains("wrong_set") && !has_named_set(finding)) continue;
      for (FaultModel model : read_fault_models(finding, cell_.manifest, signature_.rule)) {
        if (model.gives == Gives::table) model.results = all_results().results.data();
        if (plant_ && request_.plant.value("follow", "") == finding.id) plant_->model = model;
        models.push_back(model);
        modelled_.push_back(&finding);
      }
      if (models.size() > max_fault_models) finding.reject("too many entries name " + cell_.id);
    }
    return models;
  }

  Json example_json(const Batch& batch, u32 call, Position at) const {
    std::vector<std::string> operands(signature_.operands.size());
    for (std::size_t k = 0; k < operands.size(); ++k) {
      operands[k] = bits_text(signature_.operands[k], batch.operand(call, k));
    }
    std::vector<std::string> words{cell_.id};
    words.insert(words.end(), operands.begin(), operands.end());
    Json example{{"in", operands},
                 {"got", bits_text(signature_.result, batch.got(call))},
                 {"want", bits_text(signature_.result, wanted(batch, call))},
                 {"index", at.call()},
                 {"lane", at.lane()},
                 {"text", describe_lane(batch, call, at.lane())},
                 {"replay", session_.command("eval", words)}};
    if (const int model = batch.judgement(call, at.lane()).model; model >= 0) {
      example["finding"] = modelled_.at(model)->id;
    }
    return with_alternative(std::move(example), batch, call, at.lane());
  }

  // The calls of the examples, and a seeded sample of the others.
  std::vector<u64> indices_to_recheck() const {
    std::vector<u64> indices;
    for (const FirstExamples* examples : {&tally_.examples, &tally_.unexplained_examples}) {
      for (const Example& example : listed(*examples)) indices.push_back(example.at.call());
    }
    Random random(request_.seed, range_.begin);
    const int calls = std::max(rechecked_lanes / signature_.result.lanes, 8);
    for (int i = 0; i < calls && range_.begin < range_.end; ++i) {
      indices.push_back(range_.begin + random.bits() % (range_.end - range_.begin));
    }
    std::ranges::sort(indices);
    return indices;
  }

  void look_at_examples() {
    const std::vector<u64> indices = indices_to_recheck();
    if (indices.empty()) return;
    Batch batch = pipeline_.inspect(plan_, indices);
    recheck(cell_.id, batch);
    for (u32 call = 0; call < batch.count(); ++call) {
      if (tally_.wrong != 0 || batch.first_wrong_lane(call) < 0) continue;
      throw InternalFault(cell_.id + ": the sweep passed a result that is wrong when made again: " +
                          describe_lane(batch, call, batch.first_wrong_lane(call)));
    }
    const auto examples_json = [&](const FirstExamples& examples) {
      Json list = Json::array();
      for (const Example& example : listed(examples)) {
        const auto call = static_cast<u32>(std::ranges::lower_bound(indices, example.at.call()) -
                                           indices.begin());
        restore(batch, call, example);
        list.push_back(example_json(batch, call, example.at));
      }
      return list;
    };
    record_.examples = examples_json(tally_.examples);
    record_.unexplained_examples = examples_json(tally_.unexplained_examples);
  }

  // A fault may come and go. The example is what the sweep saw, whatever a second call gives.
  void restore(Batch& batch, u32 call, const Example& example) const {
    const int lane = example.at.lane();
    const Judge judge{signature_.rule, batch.calls(), nullptr, 0};
    if (judge.got(call, lane) == example.got) return;
    signature_.result.buffer(batch.results.data()).store(call, lane, example.got);
    Judgement& judgement = batch.judgements[call * signature_.result.lanes + lane];
    if (example.got == judgement.expected.want) {
      throw InternalFault(cell_.id + ": the sweep reported a right result as wrong");
    }
    judgement = judge_mismatch(judge, {call, lane, example.got, judgement.expected});
  }

  // Wrong witnesses get a record of their own, which counts if the cell's inputs all missed them.
  void try_witnesses() {
    Record missed{.cell = cell_.id, .verdict = "diverges", .exhaustive = record_.exhaustive};
    for (const Finding& finding : request_.findings) {
      if (!finding.has_call()) continue;
      const Batch batch = witness_call(finding, pipeline_);
      if (batch.first_wrong_lane(0) < 0) {
        record_.right_witnesses.insert(finding.id);
      } else {
        count_witness(batch, finding, missed);
      }
    }
    if (tally_.wrong == 0 && missed.wrong != 0) record_.details["missed_witnesses"] = missed.json();
  }

  // A wrong witness is explained by a fault model, or by being the very bits that were drafted.
  void count_witness(const Batch& batch, const Finding& finding, Record& record) const {
    const int lane = batch.first_wrong_lane(0);
    const Judgement& judgement = batch.judgement(0, lane);
    const Json example = example_json(batch, 0, Position::of(plan_.calls() + record.wrong, lane));
    ++record.checked;
    ++record.wrong;
    if (!judgement.diverges) record.verdict = "fail";
    record.examples.push_back(example);
    if (judgement.model >= 0) {
      record.explained_by.insert(modelled_.at(judgement.model)->id);
    } else if (finding.model.is_null() &&
               finding.witness.value("got", Json()) == example.at("got")) {
      record.explained_by.insert(finding.id);
    } else {
      ++record.unexplained;
      record.unexplained_examples.push_back(example);
    }
  }

  // The largest error among the inputs that share their top 8 bits, capped at 2^16.
  std::vector<u64> ulp_by_input() {
    std::vector<u64> largest(256);
    const u64 step = std::min<u64>(pipeline_.capacity(), plan_.calls());
    for (u64 first = 0; tally_.differing != 0 && first < plan_.calls(); first += step) {
      std::vector<u64> indices(std::min(step, plan_.calls() - first));
      std::iota(indices.begin(), indices.end(), first);
      const Batch batch = pipeline_.inspect(plan_, indices);
      const Calls calls = batch.calls();
      for (u32 call = 0; call < batch.count(); ++call) {
        for (int lane = 0; lane < calls.result.lanes; ++lane) {
          const u64 error = ulp_distance(signature_.result.format, calls.result.load(call, lane),
                                         batch.judgement(call, lane).expected.want);
          u64& kept = largest[calls.arguments(call, lane).a >> 8];
          kept = std::max(kept, std::min<u64>(error, 1U << 16));
        }
      }
    }
    return largest;
  }

  Session& session_;
  const Cell& cell_;
  const Signature& signature_;
  const RunRequest& request_;
  std::vector<const Finding*> modelled_;
  Plan plan_;
  Range range_;
  Record record_;
  std::unique_ptr<Plant> plant_;
  std::optional<WrongSet> wrong_set_;
  Pipeline pipeline_;
  Tally tally_;
};

}  // namespace

Signature signature_of(Session& session, const Cell& cell, const std::string& result_type,
                       const std::string& compute) {
  return read_signature(cell.manifest, cell.descriptor,
                        session.toolchain().at("platform") == "nvidia", result_type, compute);
}

// Parts of a large plan begin at multiples of 2^16, where a tuned kernel can start.
Range requested_range(const Plan& plan, const RunRequest& request) {
  const u64 calls = plan.calls();
  const u64 grain = calls >> 16 >= request.parts ? 1U << 16 : 1;
  const auto boundary = [&](u64 part) {
    if (part == request.parts) return calls;
    return static_cast<u64>(u128{calls / grain} * part / request.parts) * grain;
  };
  return {boundary(request.part), boundary(request.part + 1)};
}

Record run_value_cell(Session& session, const Cell& cell, const Signature& signature,
                      const RunRequest& request) {
  return ValueRun(session, cell, signature, request).record();
}

}  // namespace hipsweep
