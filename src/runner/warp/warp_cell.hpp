// Runs a warp cell: each warp makes one call, and the host judges every lane that took part.
#pragma once

#include "runner/core/record.hpp"
#include "runner/core/session.hpp"

namespace hipsweep {

Record run_warp_cell(Session& session, const Cell& cell, const RunRequest& request);

}  // namespace hipsweep
