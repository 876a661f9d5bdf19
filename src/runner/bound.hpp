// Reads a known finding's `bound` table into a fault model for one cell.
// The keys and names are listed in docs/accuracy.md.
#pragma once

#include "oracle/fault_model.hpp"
#include "runner/known.hpp"

namespace hipsweep {

// Whether the bound is about results, and not a drafted digest, a verdict or a result type.
bool has_fault_model(const Finding& finding);

// Throws UsageError, naming the entry, for a key or a name that is not known.
FaultModel read_fault_model(const Finding& finding, const Json& manifest, const Rule& rule);

}  // namespace hipsweep
