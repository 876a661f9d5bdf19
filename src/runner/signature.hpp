// A value cell's row of the manifest, read into the rule and the layout that the kernels take.
// Promotion cells come through here too, once their result's type is known.
#pragma once

#include <string>
#include <vector>

#include "oracle/call.hpp"
#include "runner/json.hpp"

namespace hipsweep {

// An operand or a result, as the cell declares it.
struct Parameter {
  std::string type;
  Format format;
  int lanes;
  std::vector<u64> values = {};  // if any, the only ones that it takes

  Buffer buffer(void* data) const { return {data, format.bytes(), lanes}; }
  u32 bytes() const { return format.bytes() * lanes; }
};

struct Signature {
  std::vector<Parameter> operands;
  Parameter result;
  std::string reference;  // as the specification names it
  Rule rule;              // with its table, if any, in host memory
  Calls calls;            // with no memory yet
  bool is_promotion;
  bool is_headline;
  bool is_tuned;
};

Format format_named(const Json& manifest, const std::string& type);
Reference reference_named(const std::string& name);

// `result_type` and `compute`, if not empty, take the place of the row's own.
// On NVIDIA, CUDA's documents are the platform's own, so nothing merely diverges.
Signature read_signature(const Json& manifest, const Json& described, bool on_nvidia,
                         const std::string& result_type = "", const std::string& compute = "");

}  // namespace hipsweep
