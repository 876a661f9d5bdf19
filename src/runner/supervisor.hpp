// Passes requests to a worker, and turns its death or silence into a `crash` or `timeout` record.
// The next request gets a fresh worker, so one bad kernel costs one cell.
#pragma once

#include <string>
#include <vector>

namespace hipsweep {

int serve_as_supervisor(const std::vector<std::string>& worker_command);

}  // namespace hipsweep
