// Finds the source line of an address, in a code object's or a program's DWARF line tables.
// Threads may share one.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "numeric/bits.hpp"

namespace hipsweep::isa {

struct Line {
  // FILE:LINE:COLUMN of the innermost function that is the user's, if one was inlined here or is
  // here. Without line tables it is a symbol and an offset.
  std::string place;
  bool is_users = false;
  // Within a function of the math library: its name, and a number that tells its calls apart.
  std::string math_function = {};
  u64 math_call = 0;
};

class Lines {
 public:
  // It keeps a copy of the ELF file, and reads that when it is first asked.
  Lines(std::string_view file, u64 loaded_at);
  ~Lines();
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;

  [[nodiscard]] Line at(u64 address) const;

 private:
  struct Tables;

  std::unique_ptr<Tables> tables_;
  u64 loaded_at_;
};

// A symbol's name in the source, without its scopes, template arguments and parameters.
std::string short_name(const std::string& symbol);

}  // namespace hipsweep::isa
