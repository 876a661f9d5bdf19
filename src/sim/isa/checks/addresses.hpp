// Finds the memory that each lane of an instruction reaches, and reports a lane that reaches none.
// The other checks are shown only sound addresses.
#pragma once

#include <set>

#include "sim/isa/checks/moment.hpp"

namespace hipsweep::isa::checks {

class Addresses {
 public:
  explicit Addresses(const Launch& launch);

  // They last until the next call.
  std::span<const Stretch> stretches_of(const Moment& moment);

 private:
  void divide(const Moment& moment, const Access& access, const Places& places, u64 lanes,
              u32 bytes);
  const runtime::Allocation* allocation_at(u64 address);

  // Those that the launch has met, by the address after their end.
  std::map<u64, std::shared_ptr<const runtime::Allocation>> met_;
  std::set<u64> reported_;  // the sites that have missed shared memory
  std::array<Places, 2> places_;
  std::vector<Stretch> stretches_;
};

}  // namespace hipsweep::isa::checks
