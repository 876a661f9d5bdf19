// The evidence about one cell, in the form that every kind of cell shares.
// A kind adds keys of its own through `details`.
#pragma once

#include <set>
#include <string>

#include "runner/core/json.hpp"

namespace hipsweep {

struct Record {
  std::string cell;
  std::string verdict;  // by the comparison alone, or what prevented one
  u64 checked = 0;
  u64 wrong = 0;
  u64 unexplained = 0;
  bool exhaustive = false;
  std::string reason = {};
  Json examples = Json::array();
  Json unexplained_examples = Json::array();
  std::set<std::string> explained_by = {};     // the findings whose models gave a wrong result
  std::set<std::string> right_witnesses = {};  // the findings whose witness passes
  Json details = Json::object();

  Json json() const {
    Json all{{"cell", cell},
             {"verdict", verdict},
             {"checked", checked},
             {"wrong", wrong},
             {"unexplained", unexplained},
             {"exhaustive", exhaustive},
             {"examples", examples},
             {"unexplained_examples", unexplained_examples},
             {"explained_by", explained_by},
             {"right_witnesses", right_witnesses}};
    if (!reason.empty()) all["reason"] = reason;
    all.update(details);
    return all;
  }
};

// A cell that no toolchain could run on this device, which is therefore nothing new.
inline Record beyond_device(const std::string& cell, const std::string& reason) {
  return {
      .cell = cell, .verdict = "not-run", .reason = reason, .details = {{"beyond_device", true}}};
}

}  // namespace hipsweep
