// The loops that move values between registers and a model.
// See operands.hpp.
#include "sim/isa/operands.hpp"

#include <algorithm>

#include "sim/isa/vectors.hpp"

namespace hipsweep::isa {
namespace {

using Kind = Type::Kind;

template <class Bits, class Function>
void map_lanes(const Wave& wave, Values& values, Function function) {
  u32 *const low = values.word, *const high = low + max_lanes;
  const int count = wave.lanes();
  for (int lane = 0; lane < count; ++lane) {
    if constexpr (sizeof(Bits) == 8) {
      const u64 bits = function(low[lane] | u64{high[lane]} << 32);
      low[lane] = u32(bits), high[lane] = u32(bits >> 32);
    } else {
      low[lane] = function(low[lane]);
    }
  }
}

template <class Bits>
void flush_lanes(const Wave& wave, Values& values, const Format& format) {
  const Bits sign = format.sign_bit, exponent = format.largest + 1;
  map_lanes<Bits>(wave, values,
                  [=](Bits bits) { return (bits & exponent) == 0 ? bits & sign : bits; });
}

bool flushes(const Wave& wave, Type type) {
  return type.kind == Kind::flushing || wave.mode.flushes_results(type.width);
}

// Before gfx12 the output modifier works only if the mode neither is IEEE's nor keeps subnormals.
bool scales(const Wave& wave, const Destination& to) {
  return to.scale != 1 &&
         (wave.gpu.no_ieee_mode || (!wave.mode.is_ieee() && flushes(wave, to.type)));
}

// The result is rounded already. It counts as +0 if it is less than the least normal number.
template <class T>
void scale_lanes(const Wave& wave, const Destination& to, Values& values) {
  const HostMode mode(wave.mode, to.type.width);
  const T least = to.type.width == 16 ? 0x1p-14 : std::numeric_limits<T>::min();
  map_lanes<BitsOf<T>>(wave, values, [=, scale = T(to.scale)](auto bits) {
    const T x = std::bit_cast<T>(bits);
    return bits_of(std::fabs(x) < least ? T{0} : x * scale);
  });
}

template <class T>
void scale_and_clamp(const Wave& wave, const Destination& to, Values& values) {
  if (scales(wave, to)) scale_lanes<T>(wave, to, values);
  if (!to.clamps) return;
  const Clamping clamped(wave.gpu, wave.mode, wave.hardware);
  map_lanes<BitsOf<T>>(wave, values,
                       [=](auto bits) { return bits_of(clamped(std::bit_cast<T>(bits))); });
}

void narrow_lanes(const Wave& wave, Values& values) {
  const Rounding mode = wave.mode.rounding(16);
  if (mode == Rounding::ties_to_even && !wave.mode.saturates_overflow()) {
    return map_lanes<u32>(wave, values,
                          [](u32 bits) { return narrow_to_half(std::bit_cast<float>(bits)); });
  }
  map_lanes<u32>(wave, values, [&](u32 bits) {
    const float x = std::bit_cast<float>(bits);
    const bool saturates = wave.mode.saturates_overflow() && std::isfinite(x);
    return narrow_to_half(saturates ? std::clamp(x, -65504.0F, 65504.0F) : x, mode);
  });
}

void widen_lanes(const Wave& wave, Values& values) {
  map_lanes<u32>(wave, values, [](u32 bits) { return bits_of(widen_half(bits)); });
}

void finish_number(const Wave& wave, const Destination& to, Values& values) {
  const int width = to.type.width;
  const bool is_flushed = flushes(wave, to.type) || scales(wave, to);
  if (width == 64) {
    scale_and_clamp<double>(wave, to, values);
    if (is_flushed) flush_lanes<u64>(wave, values, binary64());
    return;
  }
  if (width == 16 && scales(wave, to)) {
    narrow_lanes(wave, values);
    widen_lanes(wave, values);
  }
  scale_and_clamp<float>(wave, to, values);
  if (width == 16) narrow_lanes(wave, values);
  if (is_flushed) flush_lanes<u32>(wave, values, width == 16 ? binary16 : binary32());
}

// The source lane under each control of DPP, or a negative number if there is none.
using LaneRule = int (*)(int lane, int amount);

constexpr int in_row(int lane, int place) {
  return place < 0 || place > 15 ? -1 : (lane & ~15) + place;
}

constexpr std::pair<const char*, LaneRule> lane_rules[] = {
    {"row_shl", [](int lane, int n) { return in_row(lane, lane % 16 + n); }},
    {"row_shr", [](int lane, int n) { return in_row(lane, lane % 16 - n); }},
    {"row_ror", [](int lane, int n) { return in_row(lane, (lane - n) & 15); }},
    {"wave_shl", [](int lane, int) { return lane == 63 ? -1 : lane + 1; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_bcast", [](int lane, int n) { return n == 15     ? (lane & ~15) - 1
                                               : lane < 32 ? -1
                                                           : 31; }},
    {"row_newbcast", in_row},
    {"row_share", in_row},
    {"row_xmask", [](int lane, int n) { return lane ^ n; }},
};

}  // namespace

u64 constant_bits(const Statement& statement, const Operand& operand, Type type) {
  switch (operand.kind) {
    case Operand::Kind::integer: return operand.bits;
    case Operand::Kind::literal:
      if (type.width < 64 || operand.bits >> 32 != 0) return operand.bits;
      if (type.kind == Kind::signed_integer) return i64(i32(operand.bits));
      return type.is_integer() ? operand.bits : operand.bits << 32;
    case Operand::Kind::real:
      if (type.width == 64) return bits_of(operand.real);
      if (type.width == 32 || type.is_integer()) return bits_of(float(operand.real));
      if (type.kind != Kind::bfloat_bits) return narrow_to_half(float(operand.real));
      return bits_of(float(operand.real)) >> (statement.gpu.upper_bf16_constant ? 0 : 16);
    default: statement.refuse(operand.text);
  }
}

Field field_named(const std::string& name) {
  if (name == "DWORD") return {};
  const u8 width = name.starts_with("BYTE") ? 8 : 16;
  return {u8((name.back() - '0') * width), width};
}

Reading take_signs(Statement& statement, const Operand& operand, Type type) {
  if (!type.takes_neg_and_abs()) return {};
  return {.negate = statement.take_flag(mark_of("neg", operand)),
          .absolute = statement.take_flag(mark_of("abs", operand))};
}

Reading take_reading(Statement& statement, const Operand& operand, Type type, std::size_t source) {
  Reading reading = take_signs(statement, operand, type);
  if (type.width != 16 && type.width != 32) return reading;
  const std::optional<std::string> field = statement.take("src" + std::to_string(source) + "_sel");
  if (field) {
    reading.field = field_named(*field);
    if (reading.field.width >= type.width)
      statement.ignore(mark_of("sext", operand), "the field is as wide as the operand");
    reading.sign_extend = statement.take_flag(mark_of("sext", operand));
  } else if (type.width == 16 && statement.take_upper_half(operand, source)) {
    reading.field.shift = 16;
  }
  return reading;
}

std::optional<Permutation> take_permutation(Statement& statement) {
  Permutation made{};
  std::vector<u32> pattern = statement.take_list("dpp8");
  const bool is_dpp8 = !pattern.empty();
  if (!is_dpp8) pattern = statement.take_list("quad_perm");
  bool is_given = !pattern.empty();
  for (u32 lane = 0; lane < max_lanes && is_given; ++lane) {
    made.from[lane] = lane - lane % pattern.size() + pattern[lane % pattern.size()];
  }
  for (const auto& [name, rule] : lane_rules) {
    const std::optional<std::string> amount = is_given ? std::nullopt : statement.take(name);
    for (int lane = 0; amount && lane < max_lanes; ++lane) {
      const int from = rule(lane, int(parse_integer(*amount)));
      made.from[lane] = from < 0 ? Permutation::outside : from;
    }
    is_given |= amount.has_value();
  }
  if (!is_given) return std::nullopt;
  const u64 rows = statement.take_number("row_mask", 15),
            banks = statement.take_number("bank_mask", 15);
  for (int lane = 0; lane < max_lanes; ++lane) {
    made.enabled |= (rows >> lane / 16 & banks >> lane / 4 % 4 & 1) << lane;
  }
  made.reads_inactive = statement.take_flag("fi");
  made.zero_if_absent = is_dpp8 || statement.take_flag("bound_ctrl");
  return made;
}

u64 Permutation::apply(const Wave& wave, const Row& source, Row& moved) const {
  const u64 readable = reads_inactive ? wave.all_lanes() : wave.exec();
  u64 written = wave.exec() & enabled;
  for (int lane = 0; lane < wave.lanes(); ++lane) {
    const bool is_there = from[lane] != outside && (readable >> from[lane] & 1) != 0;
    moved.lane[lane] = is_there ? source.lane[from[lane]] : 0;
    if (!is_there && !zero_if_absent) written &= ~(u64{1} << lane);
  }
  return written;
}

Source::Source(const Statement& statement, const Operand& operand, Type type, Reading reading)
    : type_(type), kind_(operand.kind), index_(operand.index), field_(reading.field) {
  if (!operand.is_register()) constant_ = constant_bits(statement, operand, type);
  extends_sign_ =
      field_.width < type.width ? reading.sign_extend : type.kind == Kind::signed_integer;
  field_.width = std::min(field_.width, type.width);
  const u64 sign = u64{1} << (type.width - 1);
  kept_ = low_bits(type.kind == Kind::signed_integer ? 64 : type.width) &
          ~(reading.absolute ? sign : 0);
  flipped_ = reading.negate ? sign : 0;
  is_altered_ = field_.width < 32 || reading.absolute || reading.negate;
}

Format format_of(Type type, int width) {
  if (type.kind == Kind::flag) return boolean_format();
  if (type.is_integer()) return integer_format(width, type.kind == Kind::signed_integer);
  if (type.kind == Kind::bfloat_bits) return bfloat16;
  return type.width == 16 ? binary16 : type.width == 32 ? binary32() : binary64();
}

Number Source::number() const {
  const bool absolute = (kept_ >> (type_.width - 1) & 1) == 0;
  return {format_of(type_, is_wide() ? 64 : field_.width),
          kind_,
          index_,
          field_.shift,
          constant_,
          flipped_ != 0,
          absolute};
}

bool Source::flushes(Mode mode) const {
  return type_.kind == Kind::flushing ||
         (type_.kind == Kind::floating && mode.flushes_operands(type_.width));
}

const u32* Source::read_wide(const Wave& wave, Values& space, const Row* instead) const {
  const bool is_flushed = flushes(wave.mode);
  u32 *const low = space.word, *const high = low + max_lanes;
  const u32 kept = kept_ >> 32, flipped = flipped_ >> 32;
  if (is_vector()) {
    const Row* const rows = instead != nullptr ? instead : &wave.v[index_];
    if (!is_altered_ && !is_flushed) return rows->lane;
    std::copy_n(rows[0].lane, max_lanes, low);
    std::transform(rows[1].lane, rows[1].lane + max_lanes, high,
                   [=](u32 word) { return (word & kept) ^ flipped; });
  } else {
    const u64 bits = uniform_bits(wave);
    fill_row(low, u32(bits));
    fill_row(high, (u32(bits >> 32) & kept) ^ flipped);
  }
  if (is_flushed) flush_lanes<u64>(wave, space, binary64());
  return low;
}

const u32* Source::read(const Wave& wave, Values& space, const Row* instead) const {
  if (type_.width == 64) return read_wide(wave, space, instead);
  u32* __restrict const out = space.word;
  if (type_.kind == Kind::flag) {
    const u64 mask = kind_ == Operand::Kind::scalar ? wave.mask(index_) : constant_;
    out[0] = u32(mask), out[1] = u32(mask >> 32);
    return out;
  }
  const int count = wave.lanes();
  const u32 shift = field_.shift, mask = ~0U >> (32 - field_.width);
  const u32 kept = kept_, flipped = flipped_, sign = extends_sign_ ? mask ^ mask >> 1 : 0;
  const auto altered = [=](u32 bits) {
    return ((((bits >> shift & mask) ^ sign) - sign) & kept) ^ flipped;
  };
  const bool is_flushed = flushes(wave.mode), is_half = type_.width == 16 && type_.is_number();
  if (is_vector() || instead != nullptr) {
    const u32* const in = (instead != nullptr ? *instead : wave.v[index_]).lane;
    if (!is_altered_ && !is_flushed) return in;
    if (is_half && !is_flushed) {
      for (int lane = 0; lane < count; ++lane) out[lane] = bits_of(widen_half(altered(in[lane])));
      return out;
    }
    for (int lane = 0; lane < count; ++lane) out[lane] = altered(in[lane]);
  } else {
    fill_row(out, altered(uniform_word(wave)));
  }
  if (is_flushed) flush_lanes<u32>(wave, space, type_.width == 16 ? binary16 : binary32());
  if (is_half) widen_lanes(wave, space);
  return space.word;
}

void Destination::write(Wave& wave, Values& values, u64 flags, u64 lanes) const {
  if (type.kind == Kind::flag) {
    if (index != sgpr::scc) return wave.set_mask(index, flags & lanes);
    wave.s[index] = flags & 1;
    return;
  }
  if (type.is_number()) finish_number(wave, *this, values);
  const u32 shift = field.shift, mask = ~0U >> (32 - field.width);
  const u32 *const low = values.word, *const high = low + max_lanes;
  if (is_scalar) {
    wave.s[index] = low[0] & mask;
  } else if (field.width == 32) {
    blend(wave, wave.v[index], lanes, [=](int lane) { return low[lane]; });
    if (type.width == 64)
      blend(wave, wave.v[index + 1], lanes, [=](int lane) { return high[lane]; });
  } else {
    const u32 sign = rest == Rest::sign ? mask ^ mask >> 1 : 0;
    const u32 kept = rest == Rest::kept ? ~(mask << shift) : 0;
    u32* const row = wave.v[index].lane;
    const int count = wave.lanes();
    u32* __restrict const out = values.word + max_lanes;
    for (int lane = 0; lane < count; ++lane)
      out[lane] = (((low[lane] & mask) ^ sign) - sign) << shift | (row[lane] & kept);
    blend(wave, wave.v[index], lanes, [=](int lane) { return out[lane]; });
  }
}

}  // namespace hipsweep::isa
