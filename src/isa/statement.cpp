// Reads the disassembler's spelling of registers, constants and modifiers.
// See statement.hpp.
#include "isa/statement.hpp"

#include <cctype>
#include <cstdlib>

namespace hipsweep::isa {
namespace {

bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (!text.starts_with(prefix) || !text.ends_with(suffix)) return false;
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(text[0]) != 0;
}

// "5" or "[4:7]", after the letters of a register file.
bool read_range(std::string_view text, std::string_view file, u32 first, Operand& operand) {
  if (!strip(text, file)) return false;
  strip(text, "[", "]");
  if (!starts_with_digit(text)) return false;
  const std::vector<std::string_view> ends = split_outside_brackets(text, ':');
  const i64 low = parse_integer(std::string(ends.front()));
  operand.index = first + low;
  operand.count = parse_integer(std::string(ends.back())) - low + 1;
  return true;
}

bool read_named_scalar(std::string_view text, Operand& operand) {
  static const std::map<std::string_view, u32> singles{
      {"m0", sgpr::m0}, {"null", sgpr::null}, {"src_scc", sgpr::scc}};
  static const std::map<std::string_view, u32> pairs{
      {"vcc", sgpr::vcc}, {"exec", sgpr::exec}, {"flat_scratch", sgpr::flat_scratch}};
  const bool high = strip(text, "", "_hi");
  const bool whole = !high && !strip(text, "", "_lo");
  if (!singles.contains(text) && !pairs.contains(text)) return false;
  operand.index = pairs.contains(text) ? pairs.at(text) + (high ? 1 : 0) : singles.at(text);
  operand.count = whole && pairs.contains(text) ? 2 : 1;
  return true;
}

}  // namespace

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : separator;
    depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    if (letter != separator || depth != 0) continue;
    if (at != start) pieces.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return pieces;
}

std::vector<std::string> bracketed(std::string_view text) {
  const std::size_t first = text.find_first_of("([") + 1;
  std::vector<std::string> pieces;
  for (std::string_view piece :
       split_outside_brackets(text.substr(first, text.size() - first - 1), ',')) {
    strip(piece, " ");
    pieces.emplace_back(piece);
  }
  return pieces;
}

i64 parse_integer(const std::string& text) { return i64(std::strtoull(text.c_str(), nullptr, 0)); }

Operand parse_operand(std::string_view text) {
  using enum Operand::Kind;
  Operand operand;
  const bool is_negative_number = text.starts_with('-') && starts_with_digit(text.substr(1));
  operand.negate = strip(text, "neg(", ")") || (!is_negative_number && strip(text, "-"));
  operand.absolute = strip(text, "|", "|");
  operand.sign_extend = strip(text, "sext(", ")");
  strip(text, "lit(", ")");
  operand.high = strip(text, "", ".h");
  strip(text, "", ".l");
  operand.text = text;

  if (read_range(text, "v", 0, operand) || read_range(text, "a", first_accumulator, operand)) {
    operand.kind = vector;
  } else if (read_range(text, "s", 0, operand) || read_named_scalar(text, operand) ||
             read_range(text, "ttmp", sgpr::trap_temporaries, operand)) {
    operand.kind = scalar;
  } else if (text == "src_shared_base" || text == "src_private_base") {
    operand.kind = integer;
    operand.bits = text == "src_shared_base" ? shared_aperture : private_aperture;
  } else if (starts_with_digit(text.substr(text.starts_with('-') ? 1 : 0))) {
    operand.kind = text.find('x') != text.npos   ? literal
                   : text.find('.') != text.npos ? real
                                                 : integer;
    operand.bits = parse_integer(operand.text);
    operand.real = std::strtod(operand.text.c_str(), nullptr);
  }
  return operand;
}

Statement::Statement(std::string_view text, Gpu gpu, u64 end) : gpu(gpu), end(end) {
  const std::vector<std::string_view> words = split_outside_brackets(text, ' ');
  std::string_view name = words.at(0);
  for (const char* encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) strip(name, "", encoding);
  mnemonic = name;
  bool is_operand = true;
  for (std::string_view word : std::span(words).subspan(1)) {
    const bool has_next = strip(word, "", ",");
    const std::vector<std::string_view> parts = split_outside_brackets(word, ':');
    if (is_operand && parts.size() == 1) {
      operands.push_back(parse_operand(word));
    } else {
      modifiers_[std::string(parts.at(0))] = parts.back();
    }
    is_operand = has_next;
  }
}

std::optional<std::string> Statement::take(const std::string& modifier) {
  auto taken = modifiers_.extract(modifier);
  return taken ? std::optional(std::move(taken.mapped())) : std::nullopt;
}

i64 Statement::take_number(const std::string& modifier, i64 otherwise) {
  const std::optional<std::string> value = take(modifier);
  return value ? parse_integer(*value) : otherwise;
}

std::vector<u32> Statement::take_list(const std::string& modifier) {
  std::vector<u32> numbers;
  for (const std::string& piece : bracketed(take(modifier).value_or("[]"))) {
    numbers.push_back(parse_integer(piece));
  }
  return numbers;
}

u32 Statement::take_bits(const std::string& modifier, u32 otherwise) {
  const std::vector<u32> list = take_list(modifier);
  u32 bits = list.empty() ? otherwise : 0;
  for (std::size_t place = 0; place < list.size(); ++place) bits |= list[place] << place;
  return bits;
}

void Statement::require_all_taken() const {
  if (!modifiers_.empty()) refuse(modifiers_.begin()->first);
}

void Statement::refuse(const std::string& detail) const {
  throw Unmodelled(mnemonic + " with " + detail);
}

const Operand& Statement::operand(std::size_t position) const {
  if (position >= operands.size()) refuse(std::to_string(operands.size()) + " operands");
  return operands[position];
}

u32 Statement::vector_at(std::size_t position) const {
  const Operand& found = operand(position);
  if (found.kind != Operand::Kind::vector) refuse(found.text);
  return found.index;
}

u32 Statement::written_scalar_at(std::size_t position) const {
  const Operand& found = operand(position);
  if (found.kind != Operand::Kind::scalar) refuse(found.text);
  return found.index == sgpr::null ? sgpr::discarded : found.index;
}

}  // namespace hipsweep::isa
