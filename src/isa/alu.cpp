// Binds a model to the operands and modifiers of a statement, in each form of instruction.
// See alu.hpp.
#include "isa/alu.hpp"

namespace hipsweep::isa {
namespace {

struct Outcome {
  Values values;
  alignas(64) u32 flags[max_lanes];
  u64 lanes;
};

void compute(const Operation& operation, const Wave& wave, Outcome& outcome) {
  Values spaces[max_sources];
  const void* sources[max_sources];
  Row moved;
  outcome.lanes = wave.exec();
  const Source& first = operation.sources.front();
  const Row* instead = nullptr;
  if (operation.permutation) {
    outcome.lanes = operation.permutation->apply(wave, wave.v[first.index()], moved);
    instead = &moved;
  } else if (wave.source_shift != 0) {
    instead = &wave.v[(first.index() + wave.source_shift) % row_count];
  }
  for (std::size_t k = 0; k < operation.sources.size(); ++k) {
    sources[k] = operation.sources[k].read(wave, spaces[k], k == 0 ? instead : nullptr);
  }
  const Type& result = operation.destination.type;
  const HostMode mode(result.is_number() ? wave.mode : ieee_default, result.width);
  operation.loop({wave.gpu, wave.mode, wave.hardware, operation.immediate}, sources, outcome.values,
                 outcome.flags);
}

void commit(const Operation& operation, Wave& wave, Outcome& outcome) {
  const Destination& to = operation.destination;
  if (to.type.kind == Type::Kind::flag && to.index == sgpr::scc) {
    wave.s[sgpr::scc] = outcome.values.word[0];
  } else if (to.type.kind == Type::Kind::flag) {
    wave.set_mask(to.index, to_mask(wave, outcome.values.word) & outcome.lanes);
  } else if (wave.result_shift != 0) {
    Destination shifted = to;
    shifted.index = (to.index + wave.result_shift) % (row_count - 1);
    shifted.write(wave, outcome.values, outcome.lanes);
  } else {
    to.write(wave, outcome.values, outcome.lanes);
  }
  if (operation.flags)
    wave.set_mask(*operation.flags, to_mask(wave, outcome.flags) & outcome.lanes);
}

// On CDNA the instructions that came with op_sel keep the other half, and the older ones clear it.
bool keeps_other_half(const Model& made, const Statement& statement) {
  const std::string& name = statement.mnemonic;
  const bool is_older = name.find("legacy") != std::string::npos;
  return !statement.gpu.is_cdna() || (made.sources.size() > 2 && !is_older) ||
         name == "v_add_i16" || name == "v_sub_i16";
}

Operation packed_half(const Model& made, Statement statement, bool high) {
  const u32 low_halves = statement.take_bits("op_sel", 0),
            high_halves = statement.take_bits("op_sel_hi", 7);
  const u32 low_signs = statement.take_bits("neg_lo", 0),
            high_signs = statement.take_bits("neg_hi", 0);
  Operation operation = bare_operation(made, statement);
  statement.require_all_taken();
  for (std::size_t k = 0; k < made.sources.size(); ++k) {
    const Operand& operand = statement.operand((k + 1) % statement.operands.size());
    operation.sources.push_back(half_of(statement, operand, made.sources[k],
                                        ((high ? high_halves : low_halves) >> k & 1) != 0,
                                        ((high ? high_signs : low_signs) >> k & 1) != 0));
  }
  Destination& to = operation.destination;
  if (high && made.result.width == 32) ++to.index;
  if (high && made.result.width == 16) to.field.shift = 16, to.rest = Destination::Rest::kept;
  return operation;
}

// The sources are the low halves of two pairs, their high halves, and an addend.
Operation dot_operation(const Model& made, Statement& statement) {
  const u32 halves[] = {statement.take_bits("op_sel", 0), statement.take_bits("op_sel_hi", 7)};
  const u32 signs[] = {statement.take_bits("neg_lo", 0), statement.take_bits("neg_hi", 0)};
  if ((halves[0] >> 2) != 0) statement.refuse("op_sel");
  Operation operation = bare_operation(made, statement);
  // RDNA's manuals say that a float dot product ignores the bit. CDNA's are silent, but AMD's
  // library always sets it.
  operation.destination.clamps = false;
  for (std::size_t k = 0; k < 4; ++k) {
    const Operand& operand = statement.operand(1 + k % 2);
    // RDNA repeats an inline constant in both halves.
    const bool repeats = !statement.gpu.is_cdna() && !operand.is_register() &&
                         operand.kind != Operand::Kind::literal;
    const bool high = (halves[k / 2] >> k % 2 & 1) != 0 && !repeats;
    if (operand.negate || operand.absolute) statement.refuse("input modifiers");
    operation.sources.push_back(
        half_of(statement, operand, made.sources[k], high, (signs[k / 2] >> k % 2 & 1) != 0));
  }
  Operand addend = statement.operand(3 % statement.operands.size());
  addend.negate = (signs[0] & 4) != 0;
  operation.sources.emplace_back(statement, addend, made.sources[4]);
  return operation;
}

Operation operation_of(const Model& made, Statement& statement) {
  return (made.sources.size() == max_sources ? dot_operation : plain_operation)(made, statement);
}

}  // namespace

Source half_of(const Statement& statement, Operand operand, Type type, bool high, bool negate) {
  if (type.width == 16) {
    operand.high = high;
  } else if (high && operand.is_register()) {
    ++operand.index;
  } else if (high) {
    operand = {.kind = Operand::Kind::integer,
               .bits = constant_bits(statement, operand, type) >> 32};
  }
  operand.negate = negate;
  return {statement, operand, type};
}

Operation bare_operation(const Model& made, Statement& statement) {
  Operation operation{.loop = made.loop, .is_uncertain = made.is_uncertain};
  Destination& to = operation.destination;
  to.type = made.result;
  to.is_scalar = statement.operand(0).kind != Operand::Kind::vector;
  to.index = to.is_scalar ? statement.written_scalar_at(0) : statement.vector_at(0);
  to.field.width = std::min<u8>(made.result.width, 32);
  if (made.result.is_number()) {
    to.clamps = statement.take_flag("clamp");
    to.scale = double(statement.take_number("mul", 1)) / double(statement.take_number("div", 1));
    operation.is_uncertain |= to.clamps;
  } else if (made.saturating != nullptr && statement.take_flag("clamp")) {
    operation.loop = made.saturating;
    operation.is_uncertain |= made.sources[0].is_number();
  }
  return operation;
}

Operation plain_operation(const Model& made, Statement& statement) {
  Operation operation = bare_operation(made, statement);
  if (made.gives_flags) operation.flags = statement.written_scalar_at(1);
  operation.permutation = take_permutation(statement);
  operation.immediate = statement.take_number("bitop3", 0);
  const std::vector<u32> halves = statement.take_list("op_sel");

  Destination& to = operation.destination;
  Operand written = statement.operand(0);
  written.high |= !halves.empty() && halves.back() != 0;
  if (written.high && made.result.width != 16) statement.refuse("op_sel");
  to.field.shift = written.high ? 16 : 0;
  if (keeps_other_half(made, statement)) to.rest = Destination::Rest::kept;
  if (const std::optional<std::string> unused = statement.take("dst_unused")) {
    using enum Destination::Rest;
    const bool is_whole = statement.peek("dst_sel") == "DWORD";
    to.field = take_field(statement, "dst_sel", to.field);
    to.rest = is_whole || *unused == "UNUSED_PAD" ? zero : *unused == "UNUSED_SEXT" ? sign : kept;
  }

  const std::size_t first = made.gives_flags ? 2 : 1;
  const std::size_t given = statement.operands.size() - first;
  if (given > made.sources.size() || given + 1 < made.sources.size())
    statement.refuse("other operands");
  for (std::size_t k = 0; k < made.sources.size(); ++k) {
    const Type type = made.sources[k];
    const Operand implicit = type.kind == Type::Kind::flag ? scalar_register(sgpr::vcc) : written;
    Operand operand = k < given ? statement.operands[first + k] : implicit;
    operand.high |= k < given && k + 1 < halves.size() && halves[k] != 0;
    if (operand.high && type.width != 16) statement.refuse("op_sel");
    const Field whole{u8(operand.high ? 16 : 0), 32};
    const Field field = take_field(statement, "src" + std::to_string(k) + "_sel", whole);
    operation.sources.emplace_back(statement, operand, type, field);
  }
  if (operation.permutation && made.sources[0].width == 64) statement.refuse("DPP");
  return operation;
}

Effect performing(Operation operation) {
  const bool is_uncertain = operation.is_uncertain;
  const auto step = [operation = std::move(operation)](Wave& wave) {
    Outcome outcome;
    compute(operation, wave, outcome);
    commit(operation, wave, outcome);
  };
  return {.step = step, .is_uncertain = is_uncertain};
}

Effect performing(Operation first, Operation second) {
  const bool is_uncertain = first.is_uncertain || second.is_uncertain;
  const auto step = [first = std::move(first), second = std::move(second)](Wave& wave) {
    Outcome one, other;
    compute(first, wave, one);
    compute(second, wave, other);
    commit(first, wave, one);
    commit(second, wave, other);
  };
  return {.step = step, .is_uncertain = is_uncertain};
}

Effect dual(Statement& first, Statement& second) {
  const auto half = [](Statement& statement) {
    const Entry& entry =
        table().at("v" + statement.mnemonic.substr(std::string_view("v_dual").size()));
    if (entry.model == nullptr) throw Unmodelled(statement.mnemonic);
    Operation operation = operation_of(*entry.model, statement);
    statement.require_all_taken();
    return operation;
  };
  return performing(half(first), half(second));
}

void define(Table& table, const std::string& names, Model made) {
  const auto shared = std::make_shared<const Model>(std::move(made));
  table.add(
      names, [=](Statement& statement) { return performing(operation_of(*shared, statement)); },
      shared);
}

void define_packed(Table& table, const std::string& names, const std::string& plain) {
  table.add(names, [made = table.at(plain).model](Statement& statement) {
    Effect effect =
        performing(packed_half(*made, statement, false), packed_half(*made, statement, true));
    for (const char* taken : {"op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp"})
      statement.take(taken);
    return effect;
  });
}

}  // namespace hipsweep::isa
