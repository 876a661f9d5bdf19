// A math function gives most of its NaNs and infinities by choosing a constant. That is a birth,
// unless its argument was special already, which its comparisons show. See specials.hpp.
#include "sim/isa/checks/specials.hpp"

namespace hipsweep::isa::checks {
namespace {

// A compiler may put many comparisons between one and the choice that it is for.
constexpr std::size_t comparisons_kept = 64;

}  // namespace

void Specials::remember(const Moment& moment, const Role& role) {
  const Wave& wave = *moment.wave;
  const u64 lanes = role.mask == sgpr::scc ? wave.all_lanes() : moment.exec;
  u64 special = 0;
  for (const Number& number : role.compared) {
    const bool is_vector = number.kind == Operand::Kind::vector;
    if (!is_vector && number.kind != Operand::Kind::scalar) continue;
    const Piece top{is_vector, number.index + u32(number.format.width == 64)};
    if (!is_vector && birth_of(scalar_tags_[top.index]) == from_constant) continue;
    const u64 found = specials_in(wave, top, rise_of(number), *Coding::of(number.format), lanes);
    special |= is_vector || found == 0 ? found : lanes;
  }
  const std::span<Comparison> all = std::span(comparisons_).first(comparison_count_);
  auto kept = std::ranges::find(all, &role, &Comparison::role);
  // One of the user's counts too, since the compiler may have a math function share it.
  if (role.math_call == 0 && special == 0 && kept == all.end()) return;
  Comparison* slot = kept != all.end() ? &*kept : nullptr;
  if (slot == nullptr && all.size() == comparisons_kept)
    slot = &*std::ranges::min_element(all, {}, &Comparison::turn);
  if (slot == nullptr) {
    if (comparison_count_ == comparisons_.size()) comparisons_.emplace_back();
    slot = &comparisons_[comparison_count_++];
  }
  slot->role = &role;
  slot->turn = ++turn_;
  slot->lanes = lanes;
  slot->special = special;
  for (std::size_t k = 0; k < role.compared.size(); ++k) {
    const Number& number = role.compared[k];
    slot->low[k] = old_words(wave, number, 0);
    if (number.format.width == 64) slot->high[k] = old_words(wave, number, 1);
    if (special != 0) slot->tags[k] = births_in(number);
  }
}

// The argument may show only after an early choice, and so each later choice judges again.
void Specials::choose_for_function(const Moment& moment, const Role& role, const Row& result,
                                   u64 lanes, Row& tags) {
  const std::span<const Comparison> all = std::span(comparisons_).first(comparison_count_);
  const auto latest = [&](auto counts) {
    const Comparison* found = nullptr;
    for (const Comparison& one : all) {
      if (counts(*one.role) && (found == nullptr || one.turn > found->turn)) found = &one;
    }
    return found;
  };
  const auto is_own = [&](const Role& other) { return other.math_call == role.math_call; };
  const Comparison* const decider =
      latest([&](const Role& other) { return other.mask == role.mask; });
  const Comparison* const shown =
      decider != nullptr && is_own(*decider->role) ? decider : latest(is_own);
  std::vector<Term> terms;
  const auto add_terms = [&](const Comparison& seen, int lane, bool are_special) {
    for (std::size_t k = 0; k < seen.role->compared.size(); ++k) {
      const double value =
          value_of(seen.role->compared[k], seen.low[k].lane[lane], seen.high[k].lane[lane]);
      const u32 birth = are_special ? birth_of(seen.tags[k].lane[lane]) : 0;
      if (std::isfinite(value) != are_special && birth != from_constant)
        terms.push_back({value, birth});
    }
  };

  for_each_lane(lanes, [&](int place) {
    Tag& tag = tags.lane[place];
    const bool is_constant = birth_of(tag) == from_constant;
    const Birth& known = births_->at(birth_of(tag));
    if (!is_constant && (known.by != Birth::By::math_function || known.detail != role.math_call))
      return;
    const int lane = role.mask == sgpr::scc ? first_of(moment.exec) % max_lanes : place;
    const u32 top = result.lane[place] << 8 * std::countl_zero(u8(bytes_of(tag) << 4));
    const bool is_nan = Coding::numbered(tag >> 4 & 7).is_nan(top);
    terms.clear();
    for (const Comparison& seen : all) {
      if ((seen.special & only(lane)) != 0 && (&seen == decider || is_own(*seen.role)))
        add_terms(seen, lane, true);
    }
    std::optional<u32> birth = Births::inherited(is_nan, terms);
    if (!birth && !is_constant) return;
    if (!birth) {
      terms.resize(std::min<std::size_t>(terms.size(), 1));
      if (terms.empty() && shown != nullptr) add_terms(*shown, lane, false);
      birth = births_->derive(
          {moment.site, Birth::By::math_function, is_nan, moment.item(lane), role.math_call},
          terms);
    }
    tag = *birth != 0 ? tag_of(*birth, 0, 0) | (tag & 0x7F) : 0;
  });
}

}  // namespace hipsweep::isa::checks
