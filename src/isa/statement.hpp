// One instruction as LLVM's disassembler prints it, cut into its mnemonic, operands and modifiers.
// The text is the interface that LLVM keeps stable; its operand tables are private to it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/wave.hpp"

namespace hipsweep::isa {

struct Operand {
  enum class Kind : u8 {
    vector,
    scalar,
    integer,  // an inline constant
    real,     // an inline constant, whose bits depend on the operand's type
    literal,
    word,  // anything else, such as `off`
  };

  Kind kind = Kind::word;
  u32 index = 0, count = 1;  // of registers
  bool high = false;         // the upper half of one
  bool negate = false, absolute = false, sign_extend = false;
  u64 bits = 0;
  double real = 0;
  std::string text = {};  // without its modifiers

  [[nodiscard]] bool is_register() const { return kind == Kind::vector || kind == Kind::scalar; }
};

Operand parse_operand(std::string_view text);

inline Operand scalar_register(u32 index) {
  return {.kind = Operand::Kind::scalar, .index = index};
}

// A modifier is taken as it is read. One that is left over has no model, and so is never ignored.
class Statement {
 public:
  // `end` is the address after the instruction.
  Statement(std::string_view text, Gpu gpu, u64 end);

  std::string mnemonic;  // without the suffix that names its encoding
  std::vector<Operand> operands;
  Gpu gpu;
  u64 end;

  [[nodiscard]] bool has(const std::string& modifier) const {
    return modifiers_.contains(modifier);
  }
  [[nodiscard]] std::string peek(const std::string& modifier) const {
    return has(modifier) ? modifiers_.at(modifier) : "";
  }
  std::optional<std::string> take(const std::string& modifier);
  bool take_flag(const std::string& modifier) { return take(modifier).has_value(); }
  i64 take_number(const std::string& modifier, i64 otherwise);
  // The numbers of `modifier:[...]`, or none.
  std::vector<u32> take_list(const std::string& modifier);
  // The same list as bits, the first lowest.
  u32 take_bits(const std::string& modifier, u32 otherwise);
  void take_all() { modifiers_.clear(); }
  void require_all_taken() const;

  [[noreturn]] void refuse(const std::string& detail) const;
  // Each refuses the statement if it has no such operand.
  [[nodiscard]] const Operand& operand(std::size_t position) const;
  [[nodiscard]] u32 vector_at(std::size_t position) const;
  [[nodiscard]] u32 written_scalar_at(std::size_t position) const;

 private:
  std::map<std::string, std::string> modifiers_;
};

// The pieces of "a, b(c, d)" at the separators that are outside all brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);
// The pieces within the brackets of "name(a, b)" or "[a,b]".
std::vector<std::string> bracketed(std::string_view text);
i64 parse_integer(const std::string& text);

}  // namespace hipsweep::isa
