#include "runner/known.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "runner/errors.hpp"

namespace hipsweep {
namespace {

bool any_matches(const std::vector<std::string>& patterns, const std::string& cell) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), cell.c_str(), 0) == 0;
  });
}

}  // namespace

void Finding::reject(const std::string& problem) const {
  throw UsageError(source + ": finding '" + id + "': " + problem);
}

KnownFindings::KnownFindings(const Json& document)
    : traced_unsupported_(document.at("traced_unsupported").get<std::vector<std::string>>()) {
  for (const Json& entry : document.at("findings")) {
    findings_.push_back({entry.at("id"), entry.at("cause"), entry.at("source"), entry.at("cells"),
                         entry.at("witness"), entry.at("bound"), entry.at("needs_witness"),
                         entry.at("passing")});
  }
  const Json& unsupported = document.at("unsupported");
  if (!unsupported.is_null()) unsupported_ = unsupported.get<std::vector<std::string>>();
}

std::vector<const Finding*> KnownFindings::about(const std::string& cell) const {
  std::vector<const Finding*> found;
  for (const Finding& finding : findings_) {
    if (any_matches(finding.cells, cell)) found.push_back(&finding);
  }
  return found;
}

std::optional<bool> KnownFindings::expects_unsupported(const std::string& cell) const {
  if (!unsupported_) return std::nullopt;
  return any_matches(*unsupported_, cell);
}

bool KnownFindings::is_traced_unsupported(const std::string& cell) const {
  return any_matches(traced_unsupported_, cell);
}

}  // namespace hipsweep
