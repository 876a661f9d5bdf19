// Works out from an instruction's anatomy which floats it calculates, and which it only moves.
// See specials.hpp.
#include "sim/isa/checks/specials.hpp"

namespace hipsweep::isa::checks {
namespace {

// Compilers spell them in few ways. A double's is its upper word.
Tag constant_tag(const Operand& operand) {
  if (operand.kind != Operand::Kind::literal) return 0;
  const u32 word = u32(operand.bits), magnitude = word & 0x7FFFFFFF;
  if (magnitude == 0x7F800000 || magnitude == 0x7FC00000) return tag_of(from_constant, 0, 0b1000);
  if (magnitude == 0x7FF00000 || magnitude == 0x7FF80000) return tag_of(from_constant, 1, 0b1000);
  return word == 0x7C00 || word == 0xFC00 || word == 0x7E00 ? tag_of(from_constant, 2, 0b10) : 0;
}

std::optional<Formula> formula_of(const Calculation& calculation, const Gpu& gpu) {
  const Number& result = calculation.result;
  const std::optional<Coding> coding = Coding::of(result.format);
  if (!coding) return std::nullopt;
  return Formula{calculation, *coding, pieces_of(result, gpu).back(), rise_of(result)};
}

std::vector<Calculation> calculations_of(const Operation& operation, const std::string& name) {
  Calculation whole{result_of(operation), {}};
  for (const Source& source : operation.sources) {
    if (source.type().kind != Type::Kind::flag) whole.operands.push_back(source.number());
  }
  // A division's scaling makes NaNs for its own use. Its last step has the true operands.
  if (has_any(name, {"div_scale"})) return {};
  if (has_any(name, {"div_fixup"})) whole.operands = {whole.operands[2], whole.operands[1]};
  if (name == "s_cvt_hi_f32_f16") whole.operands[0].format = binary16, whole.operands[0].shift = 16;
  if (!has_any(name, {"_pk_f16_f32", "_pkrtz_f16", "_rtz_f16", "_pk_bf16_f32"})) return {whole};
  std::vector<Calculation> halves;
  for (const int k : {0, 1}) {
    Number result = whole.result;
    result.format = has_any(name, {"bf16"}) ? bfloat16 : binary16;
    result.shift = 16 * k;
    halves.push_back({result, {whole.operands[k]}});
  }
  return halves;
}

// An element of D for each slot. Which operands it has differs from lane to lane.
std::vector<Calculation> results_of(const matrix::Product& product) {
  std::vector<Calculation> results;
  for (int slot = 0; slot < product.layout.result_slots; ++slot) {
    const int bit = slot * product.result_slot_bits + product.result_shift;
    results.push_back(
        {{product.shape.result, Operand::Kind::vector, product.destination + bit / 32, bit % 32},
         {}});
  }
  return results;
}

// Each flow's first two sources, from the text.
std::vector<Operand> sources_of(const Instruction& instruction, std::size_t flow, const Gpu& gpu) {
  const std::size_t joint = instruction.text.find(" :: ");
  const bool is_second = flow != 0 && joint != std::string::npos;
  std::vector<Operand> operands =
      Statement(is_second ? instruction.text.substr(joint + 4) : instruction.text.substr(0, joint),
                gpu, 0)
          .operands;
  operands.resize(3);
  return {operands[1], operands[2]};
}

// A dual instruction has the line of only one half. A choice in it belongs with what set its mask.
const Instruction& owner_of_choice(const Moment& moment) {
  const Instruction& choice = moment.instruction();
  const Program& program = *moment.wave->program;
  if (!choice.mnemonic.starts_with("v_dual")) return choice;
  for (u64 address = choice.address - 4; program.holds(address); address -= 4) {
    const Instruction& before = *program.at(address);
    if (before.text.substr(before.text.find(' ') + 1).starts_with("vcc")) return before;
  }
  return choice;
}

}  // namespace

Role::Role(const Moment& moment, const Footprint& footprint) {
  const Instruction& instruction = moment.instruction();
  const std::string& name = instruction.mnemonic;
  const Gpu& gpu = moment.wave->gpu;
  const auto add = [&](const std::vector<Calculation>& calculations, const Operation* operation) {
    for (const Calculation& calculation : calculations) {
      std::optional<Formula> formula = formula_of(calculation, gpu);
      if (!formula) continue;
      if (operation != nullptr && operation->permutation) {
        formula->permutation = &*operation->permutation;
        formula->moved = operation->moved;
      }
      if (has_any(name, {"div_fixup"})) formula->by = Birth::By::division;
      formulas.push_back(*formula);
    }
  };
  if (const Anatomy* const anatomy = instruction.anatomy.get()) {
    for (const Operation& operation : anatomy->operations)
      add(calculations_of(operation, name), &operation);
    add(anatomy->conversions, nullptr);
    if (anatomy->product) add(results_of(*anatomy->product), nullptr);
  }

  bool selects = false;
  for (const Flow& flow : footprint.flows) {
    // A float is rounded to bfloat16 by adding integers.
    moves.push_back(flow.only_moves ||
                    has_any(name, {"add3_u32", "add_u32", "add_nc_u32", "add_i32", "add_co_i32"}));
    const std::size_t number = moves.size() - 1;
    for (const Operand& source : sources_of(instruction, number, gpu)) {
      const bool is_taken = flow.selects || has_any(instruction.text, {"_mov"});
      constants.push_back(is_taken ? constant_tag(source) : 0);
      chooses_plain_constant[number] |= !source.is_register() && constants.back() == 0;
    }
    selects |= flow.selects;
    if (flow.selects)
      mask = flow.operation != nullptr ? flow.operation->sources[2].index() : sgpr::scc;
    for (const Piece& read : formulas.empty() ? std::vector<Piece>() : flow.reads) {
      const auto is_same = [&](const Piece& other) {
        return other.is_vector == read.is_vector && other.index == read.index;
      };
      const auto writes = [&](const Flow& any) { return std::ranges::any_of(any.writes, is_same); };
      if (std::ranges::any_of(footprint.flows, writes) &&
          std::ranges::none_of(overwritten, is_same))
        overwritten.push_back(read);
    }
  }
  if (footprint.flows.empty()) return;
  const Operation* const first = footprint.flows[0].operation;
  if (first != nullptr && has_any(name, {"_cmp"}) &&
      first->sources[0].number().format.is_floating()) {
    mask = first->destination.index;
    for (const Source& source : first->sources) {
      if (source.number().format.is_floating()) compared.push_back(source.number());
    }
  }
  is_passive = formulas.empty() && compared.empty() &&
               std::ranges::count(constants, 0U) == std::ssize(constants);
  if (selects || !compared.empty() || has_any(name, {"store"}))
    math_call = moment.line(selects ? owner_of_choice(moment) : instruction).math_call;
}

}  // namespace hipsweep::isa::checks
