// Makes a cell's function wrong on purpose, after its kernel has run. tests/excuses asks for this,
// to measure whether a known finding excuses a fault that is not its own.
#pragma once

#include <optional>
#include <span>

#include "runner/core/json.hpp"
#include "runner/value/batch.hpp"

namespace hipsweep {

struct Plant {
  // One call with the result that it is to give. With none, every right result that a fault model
  // would have wrong is made so.
  std::optional<Batch> call;

  void apply(Batch& batch, std::span<const FaultModel> models) const;
};

// Flips the bits `flip` of a lane of the one call that `call` holds, and says what that did.
Json flip_result(Batch& call, int lane, u64 flip);

}  // namespace hipsweep
