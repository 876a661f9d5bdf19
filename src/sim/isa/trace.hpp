// The trace of a launch's first work-item: each instruction, and what its registers hold.
// Values before the arrow are read; those after it have changed.
#pragma once

#include "sim/isa/observer.hpp"

namespace hipsweep::isa {

std::unique_ptr<Observer> tracer(std::vector<std::string>& lines);

}  // namespace hipsweep::isa
