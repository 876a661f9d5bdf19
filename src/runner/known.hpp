// The known findings and expected `unsupported` cells of one toolchain, from known.json.
// What an entry's `bound` means is left to the kind of cell that it is about.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/json.hpp"

namespace hipsweep {

struct Finding {
  std::string id;
  std::string cause;
  std::string source;
  std::vector<std::string> cells;
  Json witness;
  Json bound;
  bool needs_witness;   // it explains nothing in its witness's cell unless that gives its bits
  std::string passing;  // what a witness that is right makes it: stale, fixed or absent

  bool is_witnessed_by(const std::string& cell) const { return witness.at("cell") == cell; }
  // Bounded by the digest of one run, and not by a fault model.
  bool is_drafted() const { return bound.contains("digest"); }
  // Bounded by a verdict that has no inputs: a crash or a timeout.
  bool is_about_verdict() const { return bound.contains("verdict"); }
  // Throws UsageError, naming the entry and its file.
  [[noreturn]] void reject(const std::string& problem) const;
};

class KnownFindings {
 public:
  explicit KnownFindings(const Json& document);

  std::vector<const Finding*> about(const std::string& cell) const;
  // Empty where the project has no list for this toolchain.
  std::optional<bool> expects_unsupported(const std::string& cell) const;
  // By the lists of this very release alone, and not those borrowed from its neighbours.
  bool is_traced_unsupported(const std::string& cell) const;

 private:
  std::vector<Finding> findings_;
  std::optional<std::vector<std::string>> unsupported_;
  std::vector<std::string> traced_unsupported_;
};

}  // namespace hipsweep
