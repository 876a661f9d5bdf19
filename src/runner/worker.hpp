// The process that touches the device. It answers requests from stdin until that ends, or until
// the device fails; the supervisor then starts another.
#pragma once

#include "runner/core/session.hpp"

namespace hipsweep {

int serve_as_worker(const Options& options);

// One line of the protocol. Text that is not UTF-8 is mended, since messages quote their input.
std::string protocol_line(const Json& message);

}  // namespace hipsweep
