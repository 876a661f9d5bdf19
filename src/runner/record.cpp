#include "runner/record.hpp"

#include <algorithm>

namespace hipsweep {
namespace {

void sort_by_id(std::vector<const Finding*>& findings) {
  std::ranges::sort(findings, {}, [](const Finding* finding) { return finding->id; });
  findings.erase(std::unique(findings.begin(), findings.end()), findings.end());
}

void apply_verdict_bounds(Record& record, const KnownFindings& known) {
  const bool ran_to_the_end = record.checked != 0;
  for (const Finding* finding : known.about(record.cell)) {
    if (!finding->is_about_verdict()) continue;
    if (finding->bound.at("verdict") == record.verdict) {
      record.findings.push_back(finding);
    } else if (ran_to_the_end && finding->is_witnessed_by(record.cell)) {
      record.stale.push_back(finding);
    }
  }
}

}  // namespace

void set_digest(Record& record, u64 digest, const std::vector<const Finding*>& findings,
                const RunRequest& request) {
  record.details["digest"] = hex(digest, 16);
  for (const Finding* finding : findings) {
    const Json& bound = finding->bound;
    if (!finding->is_drafted() || bound.value("seed", u64{0}) != request.seed ||
        bound.value("level", "") != level_name(request.level)) {
      continue;
    }
    const u64 drafted = std::strtoull(bound.value("digest", "").c_str(), nullptr, 16);
    if (request.parts > 1) {
      record.details["drafted"].push_back(
          {{"id", finding->id}, {"cause", finding->cause}, {"digest", hex(drafted, 16)}});
    } else if (drafted == digest && record.wrong != 0) {
      record.unexplained = 0;
      record.unexplained_examples = Json::array();
      record.findings.push_back(finding);
    }
  }
}

Json finish(Record record, const KnownFindings& known) {
  apply_verdict_bounds(record, known);
  sort_by_id(record.findings);
  sort_by_id(record.stale);

  const std::string& verdict = record.verdict;
  bool is_known = false;
  bool is_new = false;
  if (verdict == "unsupported") {
    // Another release may lack a header, but that is no excuse for one that does not compile.
    const std::optional<bool> expected = record.details.contains("broken_header")
                                             ? known.is_traced_unsupported(record.cell)
                                             : known.expects_unsupported(record.cell);
    is_known = expected.value_or(false);
    is_new = !expected.value_or(true);
  } else if (verdict != "pass" && verdict != "not-run") {
    is_known = record.unexplained == 0 && !record.findings.empty();
    is_new = !is_known;
  }

  Json json{{"cell", record.cell},
            {"verdict", verdict},
            {"known", is_known},
            {"new", is_new},
            {"checked", record.checked},
            {"wrong", record.wrong},
            {"unexplained", record.unexplained},
            {"exhaustive", record.exhaustive},
            {"examples", std::move(record.examples)},
            {"unexplained_examples", std::move(record.unexplained_examples)},
            {"findings", Json::array()},
            {"stale", Json::array()}};
  for (const Finding* finding : record.findings) {
    json["findings"].push_back({{"id", finding->id}, {"cause", finding->cause}});
  }
  for (const Finding* finding : record.stale) {
    if (finding->passing == "absent") continue;
    json[finding->passing].push_back(finding->id);
    if (finding->passing == "stale") json["new"] = true;
  }
  if (!record.reason.empty()) json["reason"] = record.reason;
  json.update(record.details);
  return json;
}

}  // namespace hipsweep
