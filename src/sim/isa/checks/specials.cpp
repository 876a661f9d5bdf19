// NaNs and infinities in registers. Most instructions meet none, and cost a look at their result.
// See specials.hpp.
#include "sim/isa/checks/specials.hpp"

#include "numeric/value.hpp"

namespace hipsweep::isa::checks {
namespace {

Row filled(u32 word) {
  Row row;
  std::ranges::fill(row.lane, word);
  return row;
}

// A bit for each byte that has any of these bits.
u32 bytes_in(u32 bits) {
  u32 bytes = 0;
  for (u32 byte = 0; byte < 4; ++byte) bytes |= u32((bits >> 8 * byte & 0xFF) != 0) << byte;
  return bytes;
}

Row now_in(const Wave& wave, const Piece& piece) {
  return piece.is_vector ? wave.v[piece.index] : filled(wave.s[piece.index]);
}

}  // namespace

u64 specials_in(const Wave& wave, const Piece& top, int rise, Coding coding, u64 lanes) {
  if (!top.is_vector) return coding.is_special(wave.s[top.index] << rise) ? 1 : 0;
  const u32* const words = wave.v[top.index].lane;
  return lanes &
         lanes_where(wave, [&](int lane) { return coding.is_special(words[lane] << rise); });
}

double value_of(const Number& number, u32 low, u32 high) {
  const Format& format = number.format;
  u64 bits = (low | u64{high} << 32) >> number.shift & format.mask();
  if (!format.is_floating()) return double(i64(format.extended(bits)));
  bits = (bits & ~(number.absolute ? format.sign_bit : 0)) ^ (number.negate ? format.sign_bit : 0);
  if (format.width == 64) return std::bit_cast<double>(bits);
  if (format.width == 32) return std::bit_cast<float>(u32(bits));
  if (format.width == 16) return format == binary16 ? widen_half(bits) : widen_bfloat(bits);
  return std::bit_cast<double>(
      round_to_floating(binary64(), decode(format, bits), Rounding::ties_to_even).bits);
}

void Specials::start(Births& births, MemoryTags& shared) {
  for (u32 index = 0; index < tagged_rows_; ++index) clear({true, index}, ~u64{0});
  tagged_rows_ = 0;
  std::ranges::fill(scalar_tags_, 0);
  comparison_count_ = 0;
  births_ = &births;
  shared_ = &shared;
  stack_.clear();
}

Row Specials::tags_of(const Piece& piece) const {
  Row tags = piece.is_vector ? tags_[piece.index] : filled(scalar_tags_[piece.index]);
  const u32 bytes = bytes_in(piece.bits);
  for (Tag& tag : tags.lane) tag = (tag & bytes) != 0 ? tag & (~15U | bytes) : 0;
  return tags;
}

void Specials::set(const Piece& piece, u64 lanes, const Row& tags) {
  const u32 bytes = bytes_in(piece.bits), others = 15 & ~bytes;
  const auto merged = [=](Tag old, Tag tag) {
    return (tag & bytes) != 0    ? (tag & ~others) | (old & others)
           : (old & others) != 0 ? old & ~bytes
                                 : 0;
  };
  if (!piece.is_vector) {
    scalar_tags_[piece.index] = merged(scalar_tags_[piece.index], tags.lane[0]);
    return;
  }
  Row& row = tags_[piece.index];
  u64 tagged = 0;
  for (int first = 0; first < max_lanes; first += 32) {
    u32 half = 0;
    for (u32 lane = 0; lane < 32; ++lane) {
      Tag& tag = row.lane[first + lane];
      const Tag next = merged(tag, tags.lane[first + lane]);
      tag = (u32(lanes >> first) >> lane & 1) != 0 ? next : tag;
      half |= u32(tag != 0) << lane;
    }
    tagged |= u64{half} << first;
  }
  tagged_[piece.index] = tagged;
  tagged_rows_ = std::max(tagged_rows_, piece.index + 1);
}

void Specials::clear(const Piece& piece, u64 lanes) {
  static constexpr Row none{};
  if (has_tags(piece)) set(piece, lanes, none);
}

const u32* Specials::old_row(const Wave& wave, u32 index) const {
  for (std::size_t k = 0; k < role_->overwritten.size(); ++k) {
    const Piece& piece = role_->overwritten[k];
    if (piece.is_vector && piece.index == index) return saved_[k].lane;
  }
  return wave.v[index % row_count].lane;
}

Row Specials::old_words(const Wave& wave, const Number& number, u32 word) const {
  const u32 index = number.index + word;
  if (number.kind == Operand::Kind::vector)
    return *reinterpret_cast<const Row*>(old_row(wave, index));
  if (number.kind != Operand::Kind::scalar) return filled(u32(number.constant >> 32 * word));
  for (std::size_t k = 0; k < role_->overwritten.size(); ++k) {
    const Piece& piece = role_->overwritten[k];
    if (!piece.is_vector && piece.index == index) return filled(saved_[k].lane[0]);
  }
  return filled(wave.s[index]);
}

// The tags of the number's top byte. A constant in the instruction has that of a constant.
Row Specials::births_in(const Number& number) const {
  const bool is_vector = number.kind == Operand::Kind::vector;
  if (!is_vector && number.kind != Operand::Kind::scalar)
    return filled(tag_of(from_constant, 0, 15));
  const int top = number.shift + number.format.width - 1;
  return tags_of({is_vector, number.index + top / 32, 1U << top % 32});
}

void Specials::before(const Moment& moment, const Footprint& footprint, const Role& role) {
  const Wave& wave = *moment.wave;
  role_ = &role;
  for (std::size_t k = 0; k < role.overwritten.size(); ++k) {
    const Piece& piece = role.overwritten[k];
    if (piece.is_vector) saved_[k] = wave.v[piece.index];
    if (!piece.is_vector) saved_[k].lane[0] = wave.s[piece.index];
  }
  if (!role.compared.empty()) remember(moment, role);
  if (footprint.form == Footprint::Form::one_lane) move_one_lane(moment, footprint);
  if (footprint.crosses_lanes && !moment.instruction().anatomy)
    move_across_lanes(moment, footprint);
  for (const Stretch& stretch : moment.stretches) {
    if (stretch.access->way == Way::store) store(moment, stretch, role);
    if (stretch.access->way == Way::update) before_update(moment, stretch);
  }
}

void Specials::after(const Moment& moment, const Footprint& footprint, const Role& role) {
  const Wave& wave = *moment.wave;
  if (footprint.form == Footprint::Form::memory) {
    const Field field = moment.instruction().anatomy->accesses[0].field;
    for (Piece piece : footprint.flows[0].writes) {
      if (field.width < 32 && !wave.gpu.ecc) piece.bits = 0xFFFFU << field.shift;
      clear(piece, moment.exec);
    }
    for (const Stretch& stretch : moment.stretches) {
      if (stretch.access->way == Way::load) load(moment, stretch, footprint);
      if (stretch.access->way == Way::update) after_update(moment, stretch);
    }
  }
  if (footprint.form != Footprint::Form::flows) return;
  if (footprint.crosses_lanes && !moment.instruction().anatomy) return;

  u64 lanes = footprint.writes_inactive ? wave.all_lanes() : moment.exec;
  if (footprint.crosses_lanes && !footprint.writes_inactive) {
    Row unused;
    const Permutation& permutation = *footprint.flows[0].operation->permutation;
    lanes = permutation.apply(wave, tags_[0], unused);
  }
  for (const Formula& formula : role.formulas) {
    const u64 special = specials_in(wave, formula.top, formula.rise, formula.coding, lanes);
    if (special == 0) continue;
    if (!footprint.writes_inactive) calculate(moment, formula, special);
    if (footprint.writes_inactive && changes_.empty()) multiply(moment, role);
  }
  for (std::size_t k = 0; k < footprint.flows.size(); ++k) {
    const Flow& flow = footprint.flows[k];
    if (!role.moves[k] || flow.writes.empty()) continue;
    if ((role.constants[2 * k] | role.constants[2 * k + 1]) != 0 ||
        std::ranges::any_of(flow.reads, [&](const Piece& piece) { return has_tags(piece); })) {
      move(moment, footprint, role, k);
    }
  }
  if (!footprint.may_keep || footprint.flows[0].operation != nullptr) {
    for (const Flow& flow : footprint.flows) {
      for (const Piece& piece : flow.writes) clear(piece, lanes);
    }
  } else {
    for (const Formula& formula : role.formulas) clear(formula.top, lanes);
  }
  for (const Change& change : changes_) set(change.piece, change.lanes & lanes, change.tags);
  changes_.clear();
}

void Specials::calculate(const Moment& moment, const Formula& formula, u64 lanes) {
  const Wave& wave = *moment.wave;
  const Row result = now_in(wave, formula.top);
  const u64 nans = lanes_where(
      wave, [&](int lane) { return formula.coding.is_nan(result.lane[lane] << formula.rise); });
  struct {
    Row low, high, births;
  } operands[max_sources];
  Row births{};
  u64 explained = 0;
  for (std::size_t k = 0; k < formula.operands.size(); ++k) {
    const Number& number = formula.operands[k];
    auto& [low, high, own] = operands[k];
    low = old_words(wave, number, 0);
    high = old_words(wave, number, 1);
    own = births_in(number);
    for (Tag& tag : own.lane) tag = is_made(tag) ? birth_of(tag) : 0;
    if ((formula.moved >> k & 1) != 0) {
      for (Row* const row : {&low, &high, &own}) formula.permutation->apply(wave, Row(*row), *row);
    }
    // Most special results come of an operand of their own kind, which needs no look at each lane.
    const std::optional<Coding> coding = Coding::of(number.format);
    if (!coding) continue;
    const u32* const top = number.format.width == 64 ? high.lane : low.lane;
    const int rise = rise_of(number);
    const u64 special =
        lanes_where(wave, [&, is = *coding](int lane) { return is.is_special(top[lane] << rise); });
    const u64 nan =
        lanes_where(wave, [&, is = *coding](int lane) { return is.is_nan(top[lane] << rise); });
    const u64 alike = lanes & special & ~(nan ^ nans);
    const Row before = births;
    blend(wave, births, alike,
          [&, from = own.lane](int lane) { return earlier(before.lane[lane], from[lane]); });
    explained |= alike;
  }
  for_each_lane(lanes & ~explained, [&](int lane) {
    Term terms[max_sources];
    for (std::size_t k = 0; k < formula.operands.size(); ++k) {
      const auto& [low, high, own] = operands[k];
      terms[k] = {value_of(formula.operands[k], low.lane[lane], high.lane[lane]), own.lane[lane]};
    }
    const int doer = formula.top.is_vector ? lane : first_of(moment.exec) % max_lanes;
    births.lane[lane] =
        births_->derive({moment.site, formula.by, (nans >> lane & 1) != 0, moment.item(doer)},
                        std::span(terms, formula.operands.size()));
  });
  const Tag marks = tag_of(0, formula.coding.number, 8U >> formula.rise / 8);
  for (u32& birth : births.lane) birth = birth != 0 ? tag_of(birth, 0, 0) | marks : 0;
  changes_.push_back({formula.top, formula.top.is_vector ? lanes : ~u64{0}, births});
}

void Specials::move(const Moment& moment, const Footprint& footprint, const Role& role,
                    std::size_t number) {
  const Wave& wave = *moment.wave;
  const Flow& flow = footprint.flows[number];
  const Operation* const operation = flow.operation;
  const Tag* const constants = &role.constants[2 * number];
  // A source of two words gives each of them to the same word of the result.
  for (u32 word = 0; word < flow.writes.size(); ++word) {
    const Piece& to = flow.writes[word];
    if (to.mask_word >= 0) continue;
    Row tags = filled(flow.writes.size() == 1 ? constants[0] : 0), dropped{};
    const auto tags_of_source = [&](u32 k) {
      if (operation != nullptr) {
        const std::vector<Piece> pieces = pieces_of(operation->sources[k].number(), wave.gpu);
        return pieces.empty() ? filled(constants[k]) : tags_of(pieces[0]);
      }
      const Operand& operand = footprint.operands[1 + k];
      return operand.is_register() ? tags_of({false, operand.index + word}) : filled(constants[k]);
    };
    if (flow.selects) {
      tags = tags_of_source(0);
      dropped = tags_of_source(1);
    } else {
      const bool is_copy = flow.reads.size() == flow.writes.size();
      for (const Piece& piece : is_copy ? std::span(&flow.reads[word], 1) : std::span(flow.reads)) {
        if (!has_tags(piece)) continue;
        const Row own = tags_of(piece);
        for (int lane = 0; lane < max_lanes; ++lane)
          tags.lane[lane] = std::max(tags.lane[lane], own.lane[lane]);
      }
    }
    if (operation != nullptr && operation->permutation)
      operation->permutation->apply(wave, Row(tags), tags);
    const u64 lanes = to.is_vector ? moment.exec : 1;
    const Row result = now_in(wave, to);
    if (flow.selects) {
      const u64 second = operation != nullptr ? wave.mask(operation->sources[2].index())
                                              : u64{wave.s[sgpr::scc] == 0};
      const Row first = tags;
      blend(wave, tags, second, [&](int lane) { return dropped.lane[lane]; });
      blend(wave, dropped, second, [&](int lane) { return first.lane[lane]; });
    }
    const u64 tagged = lanes & lanes_where(wave, [&](int lane) { return tags.lane[lane] != 0; });
    if (tagged == 0) continue;
    const bool is_whole = flow.is_whole_copy;
    if (!is_whole) {
      for_each_lane(tagged, [&](int lane) {
        tags.lane[lane] = moved_into(result.lane[lane] & to.bits, tags.lane[lane]);
      });
    }
    if (flow.selects) {
      // A function that chooses between constants has yet to choose its result.
      if (role.math_call != 0 && !role.chooses_plain_constant[number])
        choose_for_function(moment, role, result, tagged, tags);
      // Without line tables, this is all that shows of a math function: the back end's exp replaces
      // its own overflow by a constant. Any other constant that is chosen here is the user's.
      const u64 constant = tagged & lanes_where(wave, [&](int lane) {
                             return birth_of(tags.lane[lane]) == from_constant;
                           });
      const u64 drops = lanes_where(wave, [&](int lane) { return is_made(dropped.lane[lane]); });
      if (role.math_call == 0) blend(wave, tags, constant, [](int) { return 0U; });
      for_each_lane(role.math_call == 0 ? constant & drops : 0, [&](int lane) {
        const Birth& birth = births_->at(birth_of(dropped.lane[lane]));
        const bool is_plus_infinity =
            result.lane[lane] == 0x7F800000 || result.lane[lane] == 0x7FF00000;
        if (is_plus_infinity && !birth.is_nan &&
            has_any(birth.site.instruction->mnemonic, {"exp_f"}))
          tags.lane[lane] = dropped.lane[lane];
      });
    }
    changes_.push_back({to, to.is_vector ? tagged : ~u64{0}, tags});
  }
}

void Specials::move_one_lane(const Moment& moment, const Footprint& footprint) {
  const Operand &to = footprint.operands[0], &from = footprint.operands[1];
  const int lane = footprint.chosen_lane(*moment.wave);
  if (to.kind == Operand::Kind::scalar) {
    scalar_tags_[to.index] = tags_[from.index].lane[lane];
  } else if (const Tag tag = from.is_register() ? scalar_tags_[from.index] : 0;
             tag != tags_[to.index].lane[lane]) {
    set({true, to.index}, only(lane), filled(tag));
  }
}

// The instruction is made to move the tags in place of its data.
void Specials::move_across_lanes(const Moment& moment, const Footprint& footprint) {
  Wave& wave = *moment.wave;
  const bool has_address = has_any(moment.instruction().mnemonic, {"permute"});
  const u32 to = footprint.operands[0].index, from = footprint.operands[has_address ? 2 : 1].index;
  if ((tagged_[to] | tagged_[from]) == 0) return;
  const Row old_to = wave.v[to], old_from = wave.v[from];
  if (footprint.may_keep) wave.v[to] = tags_[to];
  wave.v[from] = tags_[from];
  moment.instruction().step(wave);
  set({true, from}, moment.exec, wave.v[from]);
  set({true, to}, moment.exec, wave.v[to]);
  wave.v[to] = old_to;
  wave.v[from] = old_from;
}

}  // namespace hipsweep::isa::checks
