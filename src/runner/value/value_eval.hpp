// Makes chosen calls of a value cell, for `eval` and for simplifying a reproducer's input.
// They take the kernels of a sweep, and MPFR rechecks each.
#pragma once

#include "runner/value/pipeline.hpp"

namespace hipsweep {

// The answer to an `eval` request: a result for each list of operands, or the first bad one.
Json evaluate_value_cell(Session& session, const Cell& cell, const Signature& signature,
                         const Json& inputs, bool traces);

}  // namespace hipsweep
