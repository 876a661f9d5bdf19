// Chooses who watches a launch.
// See observer.hpp.
#include "sim/isa/observer.hpp"

#include "sim/isa/checks/checks.hpp"
#include "sim/isa/trace.hpp"

namespace hipsweep::isa {

std::unique_ptr<Observer> observer_of(const Launch& launch) {
  if (auto& lines = runtime::simulation().trace) return tracer(*lines);
  return runtime::checking() != runtime::Checking::nothing ? checks::checker(launch) : nullptr;
}

}  // namespace hipsweep::isa
