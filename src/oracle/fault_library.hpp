// The named faults and conditions from which a known finding's bound is built. Host only.
// Each fault is a change to the cell's own rule, so it has no arithmetic of its own.
#pragma once

#include <map>
#include <string>

#include "oracle/fault_model.hpp"

namespace hipsweep {

// A model that is the rule itself: it explains nothing until a fault or a condition is added.
FaultModel faithful_model(const Rule& rule);

using Fault = void (*)(FaultModel&);
const std::map<std::string, Fault>& named_faults();
const std::map<std::string, u32>& named_facts();

}  // namespace hipsweep
