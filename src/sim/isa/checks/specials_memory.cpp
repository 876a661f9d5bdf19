// NaNs and infinities in shared and private memory, and on their way to global memory.
// See specials.hpp.
#include <cstring>

#include "sim/isa/checks/specials.hpp"

namespace hipsweep::isa::checks {
namespace {

// The floats that an atomic sums. It is nothing for any other atomic.
std::vector<Number> addends_of(const std::string& name) {
  if (!has_any(name, {"_add_"})) return {};
  if (name.ends_with("_f32") || name.ends_with("_f64"))
    return {{name.ends_with("_f32") ? binary32() : binary64()}};
  if (!name.ends_with("f16")) return {};
  const Format format = name.ends_with("bf16") ? bfloat16 : binary16;
  return {{.format = format, .shift = 0}, {.format = format, .shift = 16}};
}

u64 stored_at(const Wave& wave, const Stretch& stretch, int lane) {
  const auto* const start = stretch.space == Space::global
                                ? reinterpret_cast<std::byte*>(stretch.base)
                            : stretch.space == Space::shared ? wave.shared.data()
                                                             : wave.scratch;
  u64 bits = 0;
  std::memcpy(&bits, start + stretch.index(lane), stretch.bytes);
  return bits;
}

}  // namespace

MemoryTags& Specials::memory_tags(const Stretch& stretch) {
  return stretch.space == Space::shared ? *shared_ : stack_;
}

void Specials::store(const Moment& moment, const Stretch& stretch, const Role& role) {
  const Access& access = *stretch.access;
  const bool is_global = stretch.space == Space::global;
  MemoryTags& memory = memory_tags(stretch);
  if (!is_global && !memory.empty() && access.way == Way::store) {
    for_each_lane(stretch.lanes,
                  [&](int lane) { std::fill_n(&memory[stretch.index(lane)], stretch.bytes, 0); });
  }
  // A NaN is the greater news, and so is reported before any infinity of the same cause.
  std::vector<std::pair<u32, int>> infinities;
  for (u32 word = 0; access.source && 4 * word < stretch.bytes; ++word) {
    for_each_lane(tagged_[*access.source + word] & stretch.lanes, [&](int lane) {
      const Tag tag = tags_[*access.source + word].lane[lane];
      const u32 bytes =
          bytes_of(tag) >> access.field.shift / 8 & low_bits(int(stretch.bytes - 4 * word));
      // Unoptimised code spills a math function's constants.
      if (bytes == 0 || (!is_made(tag) && (is_global || role.math_call == 0))) return;
      if (is_global && births_->at(birth_of(tag)).is_nan)
        return births_->report(moment, birth_of(tag), lane);
      if (is_global) return infinities.push_back({birth_of(tag), lane});
      memory.resize(stretch.space == Space::shared ? moment.wave->shared.size()
                                                   : moment.launch->scratch_bytes());
      for_each_lane(bytes, [&](int byte) { memory[stretch.index(lane) + 4 * word + byte] = tag; });
    });
  }
  for (const auto& [birth, lane] : infinities) births_->report(moment, birth, lane);
}

void Specials::load(const Moment& moment, const Stretch& stretch, const Footprint& footprint) {
  const Access& access = *stretch.access;
  const MemoryTags& memory = memory_tags(stretch);
  if (stretch.space == Space::global || memory.empty()) return;
  Tag any = 0;
  for (u32 word = 0; 4 * word < stretch.bytes; ++word) {
    Row tags{};
    u64 lanes = 0;
    const u32 count = std::min(4U, stretch.bytes - 4 * word);
    for_each_lane(stretch.lanes, [&](int lane) {
      const Tag* const own = &memory[stretch.index(lane) + 4 * word];
      for (u32 byte = 0; byte < count; ++byte) {
        if (own[byte] == 0) continue;
        any = tags.lane[lane] =
            (own[byte] & ~15U) | bytes_of(tags.lane[lane]) | 1U << (byte + access.field.shift / 8);
        lanes |= only(lane);
      }
    });
    const u32 bits = u32(low_bits(access.field.width) << access.field.shift);
    if (lanes != 0 && !access.transposes) set({true, *access.result + word, bits}, lanes, tags);
  }
  // Where a transposed element went shows in its value.
  for (const Piece& piece : footprint.flows[0].writes) {
    if (!access.transposes || any == 0) return;
    Row tags = moment.wave->v[piece.index];
    for (u32& word : tags.lane) word = moved_into(word, any);
    set(piece, moment.exec, tags);
  }
}

void Specials::before_update(const Moment& moment, const Stretch& stretch) {
  const Wave& wave = *moment.wave;
  const std::string& name = moment.instruction().mnemonic;
  const bool sums = !addends_of(name).empty();
  if (sums || has_any(name, {"swap", "xchg", "cmpst"})) store(moment, stretch, *role_);
  const u32 source = *stretch.access->source;
  if (has_any(name, {"_max", "_min"}) && has_any(name, {"_f32", "_f64"})) {
    // Of the special values, only the infinity of one sign wins.
    const u32* const tops = wave.v[source + stretch.bytes / 8].lane;
    const u32 winner = (stretch.bytes == 8 ? 0x7FF00000 : 0x7F800000) | u32(has_any(name, {"_min"}))
                                                                            << 31;
    Stretch winning = stretch;
    winning.lanes &= lanes_where(wave, [&](int lane) { return tops[lane] == winner; });
    store(moment, winning, *role_);
  }
  for_each_lane(sums ? stretch.lanes : 0, [&](int lane) {
    stored_[lane] = stored_at(wave, stretch, lane);
    added_[lane] = wave.v[source].lane[lane] | u64{wave.v[(source + 1) % row_count].lane[lane]}
                                                   << 32;
  });
}

// The lanes' sums are made again one by one, where memory has come to hold a special value.
void Specials::after_update(const Moment& moment, const Stretch& stretch) {
  for (const Number& number : addends_of(moment.instruction().mnemonic)) {
    const auto value = [&](u64 bits) { return value_of(number, u32(bits), u32(bits >> 32)); };
    const double largest = value(number.format.largest << number.shift);
    const u32 top = (number.shift + number.format.width) / 8 - 1;
    std::map<u64, double> sums;
    for_each_lane(stretch.lanes, [&](int lane) {
      if (std::isfinite(value(stored_at(*moment.wave, stretch, lane)))) return;
      double& sum = sums.try_emplace(stretch.index(lane), value(stored_[lane])).first->second;
      const Term terms[] = {{sum, 0}, {value(added_[lane]), 0}};
      sum += terms[1].value;
      if (std::fabs(sum) <= largest) return;
      sum *= std::numeric_limits<double>::infinity();
      const u32 birth = births_->derive(
          {moment.site, Birth::By::operation, std::isnan(sum), moment.item(lane)}, terms);
      if (birth == 0) return;
      if (stretch.space == Space::global) return births_->report(moment, birth, lane);
      shared_->resize(moment.wave->shared.size());
      Tag& tag = (*shared_)[stretch.index(lane) + top];
      if (tag == 0) tag = tag_of(birth, Coding::of(number.format)->number, 0b1000);
    });
  }
}

}  // namespace hipsweep::isa::checks
