// Makes a Catch2 case of a cell, by asking the same runner that `hipsweep run` uses.
// HIPSWEEP_BUILD_DIR names the build; HIPSWEEP_LEVEL and HIPSWEEP_KNOWN are optional.
#pragma once

#include <catch2/catch_test_macros.hpp>

namespace hipsweep {

// A known finding passes and is shown; a new or stale one fails; the rest that did not run skip.
void check_cell(const char* unit, const char* cell);

}  // namespace hipsweep
