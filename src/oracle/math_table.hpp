// Correctly rounded math functions from MPFR, as tables over a format of 16 bits or fewer.
// Host only; a kernel reads its references from a copy of the table.
#pragma once

#include <vector>

#include "oracle/rule.hpp"

namespace hipsweep {

// The result, rounded to nearest, for each encoding of `from`. Tables are made once and kept.
const std::vector<u16>& math_table(Reference name, const Format& from, const Format& to);

}  // namespace hipsweep
