// Decides whether a special result is new, and puts its history into words.
// See births.hpp.
#include "sim/isa/checks/births.hpp"

#include <charconv>
#include <mutex>
#include <set>

namespace hipsweep::isa::checks {
namespace {

// Beyond so many in a block, one birth of each instruction stands for its later ones.
constexpr std::size_t most_births = 1 << 18;

constexpr Coding codings[] = {
    {0x7FFFFFFF, 0x7F800000, 0x7FFFFFFF, 0x7F800001, 0},  // float
    {0x7FFFFFFF, 0x7FF00000, 0x7FFFFFFF, 0x7FF00001, 1},  // double
    {0x7FFF0000, 0x7C000000, 0x7FFF0000, 0x7C010000, 2},  // half
    {0x7FFF0000, 0x7F800000, 0x7FFF0000, 0x7F810000, 3},  // bfloat16
    {0x7F000000, 0x7C000000, 0x7F000000, 0x7D000000, 4},  // e5m2
    {0x7F000000, 0x7F000000, 0x7F000000, 0x7F000000, 5},  // e4m3
    {0xFF000000, 0x80000000, 0x80000000, 0x80000000, 6},  // fnuz
};

// In as few digits as tell it from its neighbours.
std::string number_text(double value) {
  if (std::isnan(value)) return "NaN";
  char text[32];
  char* const end = double(float(value)) == value
                        ? std::to_chars(text, std::end(text), float(value)).ptr
                        : std::to_chars(text, std::end(text), value).ptr;
  return {text, end};
}

std::string story(const Moment& moment, const Birth& birth) {
  const auto operand = [&](u32 k) { return number_text(birth.operands[k]); };
  std::string list;
  for (u32 k = 0; k < birth.count; ++k)
    list += (k == 0 ? "" : k + 1 == birth.count ? " and " : ", ") + operand(k);
  const Instruction& instruction = *birth.site.instruction;
  const std::string makes = birth.is_nan ? " makes a NaN" : " makes an infinity";
  const std::string function = moment.line(instruction).math_function;
  const std::string name = instruction.text.find(" :: ") != std::string::npos
                               ? "'" + instruction.text + "'"
                               : instruction.mnemonic;
  const std::string maker = name + (function.empty() ? "" : " in " + function) + makes + " from ";
  const auto byte = [&](int k) { return std::to_string(birth.detail >> 8 * k & 0xFF); };
  switch (birth.by) {
    case Birth::By::operation: break;
    case Birth::By::division: return maker + operand(0) + " / " + operand(1);
    case Birth::By::math_function:
      return (function.empty() ? "a math function" : function) + makes +
             (list.empty() ? "" : " after it compares " + list);
    case Birth::By::matrix_product:
      return maker + operand(0) + " * " + operand(1) + " + " + operand(2) + ", at row " + byte(0) +
             ", column " + byte(1) + " and k = " + byte(2);
  }
  return maker + list;
}

}  // namespace

std::optional<Coding> Coding::of(const Format& format) {
  if (!format.is_floating() || format.specials == Specials::finite) return std::nullopt;
  if (format.width == 8)
    return codings[format.has_infinity() ? 4 : format.specials == Specials::nan ? 5 : 6];
  return codings[format.width == 32 ? 0 : format.width == 64 ? 1 : format == binary16 ? 2 : 3];
}

Coding Coding::numbered(u32 number) { return codings[number]; }

Tag moved_into(u32 word, Tag tag) {
  const Coding coding = Coding::numbered(tag >> 4 & 7);
  // The upper half of a float is a bfloat16, which may be moved alone.
  const u32 places = coding.number == 1 ? 0b1000 : coding.number < 4 ? 0b1010 : 0b1111;
  u32 bytes = 0;
  for (u32 byte = 0; byte < 4; ++byte)
    bytes |= u32(coding.is_special(word << (24 - 8 * byte))) << byte;
  return (bytes & places) != 0 && tag != 0 ? (tag & ~15U) | (bytes & places) : 0;
}

void Births::start() {
  all_.resize(from_constant + 1);
  examples_.clear();
}

std::optional<u32> Births::inherited(bool is_nan, std::span<const Term> terms) {
  std::optional<u32> birth;
  for (const Term& term : terms) {
    if (is_nan ? std::isnan(term.value) : std::isinf(term.value))
      birth = earlier(birth.value_or(0), term.birth);
    if (!is_nan && std::isnan(term.value) && term.birth == 0) birth = birth.value_or(0);
  }
  return birth;
}

u32 Births::derive(Birth made, std::span<const Term> terms) {
  if (const std::optional<u32> birth = inherited(made.is_nan, terms)) return *birth;
  for (const Term& term : terms) {
    made.operands[made.count++] = term.value;
    made.cause = earlier(made.cause, term.birth);
  }
  // Neighbouring lanes often do the very same, as in a masked softmax.
  const Birth& last = all_.back();
  if (last.site.instruction == made.site.instruction && last.site.call == made.site.call &&
      last.operands == made.operands && last.cause == made.cause && last.detail == made.detail &&
      last.is_nan == made.is_nan && made.item - last.item < max_lanes && made.by == last.by) {
    return all_.size() - 1;
  }
  if (all_.size() >= most_births) {
    const auto [example, is_new] =
        examples_.try_emplace({made.site.key(), made.is_nan, made.cause != 0}, all_.size());
    if (!is_new) return example->second;
  }
  all_.push_back(made);
  return all_.size() - 1;
}

void Births::report(const Moment& moment, u32 birth, int lane) {
  const Birth& last = all_[birth];
  const Birth* first = &last;
  while (first->cause != 0) first = &all_[first->cause];
  // One cause is one finding, whether it is stored as a NaN or as an infinity.
  static std::mutex mutex;
  static auto* const places = new std::set<std::string>;  // static destructors may launch
  thread_local auto* const sites = new std::set<u64>;
  if (!sites->insert(first->site.key()).second) return;
  const std::lock_guard lock(mutex);
  if (!places->insert(moment.place(first->site)).second) return;

  std::vector<runtime::Remark> notes;
  if (first != &last) notes.push_back({moment.place(last.site), "then " + story(moment, last)});
  notes.push_back({moment.place(moment.site), moment.thread(moment.item(lane)) + " stores the " +
                                                  (last.is_nan ? "NaN" : "infinity") + " here"});
  runtime::report(
      last.is_nan ? "nan" : "overflow",
      {moment.place(first->site), story(moment, *first) + ", in " + moment.who(first->item)},
      notes);
}

}  // namespace hipsweep::isa::checks
