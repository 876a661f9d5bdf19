// Reads a known finding's `bound` table into a fault model for one cell.
// The keys and names are listed in docs/accuracy.md.
#pragma once

#include <vector>

#include "oracle/fault_model.hpp"
#include "runner/known.hpp"

namespace hipsweep {

// Whether the bound is about results, and not a drafted digest, a verdict or a result type.
bool has_fault_model(const Finding& finding);

// The bound's model, and one more for each further `value` and each fault under `perhaps`.
// Throws UsageError, naming the entry, for a key or a name that is not known.
std::vector<FaultModel> read_fault_models(const Finding& finding, const Json& manifest,
                                          const Rule& rule);

}  // namespace hipsweep
