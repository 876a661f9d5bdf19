// The result of one cell, in the form that every kind of cell shares.
// A kind adds keys of its own through `details`.
#pragma once

#include <string>
#include <vector>

#include "runner/json.hpp"
#include "runner/known.hpp"
#include "runner/session.hpp"

namespace hipsweep {

struct Record {
  std::string cell;
  std::string verdict;  // pass, fail, diverges, unsupported, crash, timeout or not-run
  u64 checked = 0;
  u64 wrong = 0;
  u64 unexplained = 0;
  bool exhaustive = false;
  std::string reason = {};
  Json examples = Json::array();
  Json unexplained_examples = Json::array();
  std::vector<const Finding*> findings = {};  // the entries that explained something
  std::vector<const Finding*> stale = {};     // the entries whose witness now passes
  Json details = Json::object();
};

// Records the digest, and applies the entries that are bounded by one. A part of a cell only lists
// them, since its digest is not yet the cell's.
void set_digest(Record& record, u64 digest, const std::vector<const Finding*>& findings,
                const RunRequest& request);

// Works out `known` and `new`, and applies the entries that are bounded by a verdict alone.
Json finish(Record record, const KnownFindings& known);

}  // namespace hipsweep
