// Finds an instruction's registers in its text, and shows them before and after it.
// See trace.hpp.
#include "sim/isa/trace.hpp"

#include <algorithm>
#include <cstdio>

namespace hipsweep::isa {
namespace {

constexpr std::size_t text_width = 60;

std::string value_text(const Wave& wave, const Operand& operand) {
  std::string text = operand.text + "=";
  for (u32 index = operand.index + operand.count; index-- != operand.index;) {
    char digits[9];
    std::snprintf(digits, sizeof digits, "%08X",
                  operand.kind == Operand::Kind::vector ? wave.v[index].lane[0] : wave.s[index]);
    text += digits;
  }
  return text;
}

// Takes the step, and describes it.
std::string traced_step(const Instruction& instruction, Wave& wave) {
  struct Watched {
    Operand operand;
    bool is_first;  // and so a destination, if it changes
    std::string before;
  };
  std::vector<Watched> watched;
  std::size_t position = 0;
  for (std::string_view word : split_outside_brackets(instruction.text, ' ')) {
    position = word == "::" ? 0 : position + 1;
    if (word.ends_with(',')) word.remove_suffix(1);
    const Operand operand = parse_operand(word);
    if (operand.is_register() && operand.index + operand.count <= row_count &&
        operand.text != "null") {
      watched.push_back({operand, position == 2, value_text(wave, operand)});
    }
  }
  const bool is_idle = (wave.exec() & 1) == 0 && !instruction.text.starts_with("s_");
  instruction.step(wave);

  std::string line = instruction.text, changes;
  line.resize(std::max(line.size() + 1, text_width), ' ');
  if (is_idle) return line + " (inactive)";
  const auto append = [](std::string& to, const std::string& value) {
    if (to.find(value) == std::string::npos) to += " " + value;
  };
  for (const auto& [operand, is_first, before] : watched) {
    const std::string after = value_text(wave, operand);
    if (after != before) append(changes, after);
    if (after == before || !is_first) append(line, before);
  }
  line += changes.empty() ? "" : " ->" + changes;
  return line.erase(line.find_last_not_of(' ') + 1);
}

class Tracer final : public Observer {
 public:
  explicit Tracer(std::vector<std::string>& lines) : lines_(lines) {}

  void block_starts(u32 seat, runtime::Index3 index) override {
    if (block_ == seat) block_ = wave_ = std::nullopt;
    if ((index.x | index.y | index.z) == 0) block_ = seat;
  }
  void wave_starts(Seat seat, u32 number, Wave& /*wave*/) override {
    if (wave_ == seat.wave) wave_ = std::nullopt;
    if (block_ == seat.block && number == 0) wave_ = seat.wave;
  }
  void step(Seat seat, const Instruction& instruction, Wave& wave) override {
    if (wave_ != seat.wave) return instruction.step(wave);
    lines_.push_back(traced_step(instruction, wave));
  }

 private:
  std::vector<std::string>& lines_;
  std::optional<u32> block_, wave_;  // the seats of the first work-item
};

}  // namespace

std::unique_ptr<Observer> tracer(std::vector<std::string>& lines) {
  return std::make_unique<Tracer>(lines);
}

}  // namespace hipsweep::isa
