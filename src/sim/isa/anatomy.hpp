// What an instruction's step is made of, as data. The simulator itself needs none of it: it is for
// observers, which can so follow values and addresses without a second model of each instruction.
#pragma once

#include "sim/isa/address.hpp"
#include "sim/isa/alu.hpp"
#include "sim/isa/instructions/matrix.hpp"

namespace hipsweep::isa {

struct Access {
  // A scalar load and a jump through a register have one address, which stands in lane 0.
  enum class Way : u8 { load, store, update, scalar_load, jump };

  Way way;
  u32 bytes;                                      // of each lane
  std::function<void(const Wave&, Places&)> aim;  // as Address::aim
  std::vector<Operand> pointers;                  // of which the address is made
  // The first registers that go to memory and that come from it. A store with neither takes what
  // the access before it has loaded.
  std::optional<u32> source = {}, result = {};
  Field field = {};  // of that register, from which a narrow element starts
  // Moves the bytes between those registers and any host addresses. Only loads and stores have it.
  std::function<void(Wave&, const Places&)> move = {};
  bool transposes = false;
};

inline Access access_at(const Address& address, Access::Way way, u32 bytes) {
  return {way, bytes, [=](const Wave& wave, Places& places) { address.aim(wave, bytes, places); },
          address.operands()};
}

// One result of a lane, and the numbers of that lane on which it depends.
struct Calculation {
  Number result;
  std::vector<Number> operands;
};

struct Anatomy {
  std::vector<Operation> operations = {};
  std::vector<Access> accesses = {};
  std::vector<Calculation> conversions = {};  // of fp8 and its like, which are no operations
  std::optional<matrix::Product> product = {};
};

inline std::shared_ptr<const Anatomy> described(Anatomy anatomy) {
  return std::make_shared<const Anatomy>(std::move(anatomy));
}

}  // namespace hipsweep::isa
