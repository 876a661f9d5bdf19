#include "runner/bound.hpp"

#include "oracle/fault_library.hpp"
#include "runner/errors.hpp"
#include "runner/signature.hpp"

namespace hipsweep {
namespace {

Json as_list(const Json& value) { return value.is_array() ? value : Json::array({value}); }

std::vector<u64> bit_patterns(const Json& texts) {
  std::vector<u64> patterns;
  for (const Json& text : as_list(texts)) {
    patterns.push_back(std::stoull(text.get<std::string>(), nullptr, 16));
  }
  return patterns;
}

template <class Meaning>
std::vector<Meaning> look_up(const Json& names, const std::map<std::string, Meaning>& library) {
  std::vector<Meaning> meanings;
  for (const Json& name : as_list(names)) {
    const auto found = library.find(name.get<std::string>());
    if (found == library.end()) {
      std::string choices;
      for (const auto& entry : library) choices += (choices.empty() ? "" : ", ") + entry.first;
      throw UsageError(name.dump() + " is none of " + choices);
    }
    meanings.push_back(found->second);
  }
  return meanings;
}

// Returns whether the key says what is given, and not only where.
bool apply_key(FaultModel& model, const std::string& key, const Json& value, const Json& manifest) {
  if (key == "gives") {
    for (const Fault fault : look_up(value, named_faults())) fault(model);
  } else if (key == "reference") {
    model.rule.reference = reference_named(value);
    if (model.rule.reference == Reference::table) throw UsageError("a math function cannot serve");
  } else if (key == "compute") {
    compute_in(model.rule, format_named(manifest, value));
  } else if (key == "max_ulp") {
    model.max_ulp = value.get<u32>();
  } else if (key == "value") {
    model.gives = Gives::value;
    model.value = bit_patterns(value).at(0);
  } else if (key == "where") {
    for (const u32 fact : look_up(value, named_facts())) model.required_facts |= fact;
    return false;
  } else if (key == "perhaps") {
    look_up(value, named_faults());  // only checked here; each makes a model of its own
    return false;
  } else if (key == "lane") {
    model.only_lane = value.get<u8>();
    return false;
  } else if (key == "exponents") {
    model.least_exponent = value.at(0);
    model.greatest_exponent = value.at(1);
    if (model.least_exponent > model.greatest_exponent) throw UsageError("the range is empty");
    return false;
  } else {
    throw UsageError(
        "the keys are gives, perhaps, reference, compute, max_ulp, value, where, lane and "
        "exponents");
  }
  return true;
}

}  // namespace

bool has_fault_model(const Finding& finding) {
  return !finding.is_drafted() && !finding.is_about_verdict() &&
         !finding.bound.contains("result_type");
}

std::vector<FaultModel> read_fault_models(const Finding& finding, const Json& manifest,
                                          const Rule& rule) {
  FaultModel model = faithful_model(rule);
  bool says_what = false;
  for (const auto& [key, value] : finding.bound.items()) {
    try {
      says_what |= apply_key(model, key, value, manifest);
    } catch (const UsageError& error) {
      finding.reject("bound." + key + ": " + error.what());
    } catch (const std::exception&) {
      finding.reject("bound." + key + ": " + value.dump() + " is not the kind of value it takes");
    }
  }
  for (const char* key : {"gives", "perhaps", "reference", "compute", "max_ulp"}) {
    if (finding.bound.contains("value") && finding.bound.contains(key)) {
      finding.reject(std::string("bound.value gives the bits itself; remove it or bound.") + key);
    }
  }
  const bool says_where = model.required_facts != 0 || model.only_lane >= 0 ||
                          model.least_exponent <= model.greatest_exponent;
  if (!says_what && !says_where) finding.reject("its bound is empty, and would excuse anything");
  if (!says_what) model.gives = Gives::anything;
  std::vector<FaultModel> models{model};
  for (const u64 value : bit_patterns(finding.bound.value("value", Json::array()))) {
    if (value != model.value) models.emplace_back(model).value = value;
  }
  for (const Fault fault : look_up(finding.bound.value("perhaps", Json::array()), named_faults())) {
    fault(models.emplace_back(model));
  }
  return models;
}

}  // namespace hipsweep
