// The machine code of a loaded code object. LLVM decodes each function when it is first reached.
// Threads may share one.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "sim/isa/table.hpp"

namespace hipsweep::isa {

class Program {
 public:
  // `processor` is a name such as gfx942, and `functions` lie in the process's memory.
  Program(const std::string& processor, Gpu gpu,
          const std::vector<std::span<const std::byte>>& functions);

  [[nodiscard]] bool holds(u64 address) const;
  // The first instruction from this address on that does something. The others of its function
  // follow it.
  [[nodiscard]] const Instruction* at(u64 address) const;

 private:
  struct Function {
    std::span<const std::byte> code;
    mutable std::once_flag is_decoded;
    mutable std::vector<Instruction> instructions;
  };

  [[nodiscard]] std::vector<Instruction> decoded(std::span<const std::byte> code) const;

  Gpu gpu_;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  mutable std::mutex disassembling_;
  std::map<u64, Function> functions_;  // by the address after their end
};

}  // namespace hipsweep::isa
