#include "runner/core/record.hpp"

namespace hipsweep {

Json Record::json() const {
  Json all{{"cell", cell},
           {"verdict", verdict},
           {"checked", checked},
           {"wrong", wrong},
           {"unexplained", unexplained},
           {"exhaustive", exhaustive},
           {"examples", examples},
           {"unexplained_examples", unexplained_examples},
           {"explained_by", explained_by},
           {"right_witnesses", right_witnesses}};
  if (!reason.empty()) all["reason"] = reason;
  all.update(details);
  return all;
}

}  // namespace hipsweep
