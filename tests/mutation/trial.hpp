// Runs mutants on a source of inputs, and judges their results as a real run would.
// A source is the plan of a level, or draws that owe nothing to src/inputs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "inputs/plan.hpp"
#include "mutants.hpp"

namespace hipsweep::mutation {

struct Source {
  u64 calls;
  // Writes the operands of the source's call `index` as call `call` of the buffers.
  std::function<void(u64 index, const Calls& buffers, u32 call)> fill;
};

// Every call of the plan or, if it has more than `most`, that many from all over it.
Source planned(Plan plan, u64 most = ~u64{0});
Source uniform_bits(const Signature& signature, u64 calls, u64 seed);
// Operands made of a few runs of equal bits, as carries, ties and limits are.
Source runs_of_bits(const Signature& signature, u64 calls, u64 seed);

struct Caught {
  Mutant mutant;
  std::string witness;
};

// Takes from `alive` those that are judged wrong on some input of the source.
std::vector<Caught> catch_mutants(const Signature& signature, const Source& source,
                                  std::vector<Mutant>& alive);

}  // namespace hipsweep::mutation
