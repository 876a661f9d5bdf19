// Finds, for each special element of a matrix instruction's result, the product at which it arose.
// See specials.hpp.
#include "sim/isa/checks/specials.hpp"

namespace hipsweep::isa::checks {
namespace {

Number in_slot(const Format& format, u32 first_register, int bit) {
  return {format, Operand::Kind::vector, first_register + bit / 32, bit % 32};
}

Number factor_at(const matrix::Input& input, int place) {
  return in_slot(input.slot_bits == 32 ? binary32() : input.format, input.first_register,
                 place / max_lanes * input.slot_bits);
}

}  // namespace

Term Specials::old_term(const Wave& wave, const Number& number, int lane) const {
  const int top = number.shift + number.format.width - 1;
  const u32 low = old_row(wave, number.index)[lane];
  const u32 high = top >= 32 ? old_row(wave, number.index + 1)[lane] : 0;
  const Tag tag = tags_[number.index + top / 32].lane[lane];
  const bool is_own = is_made(tag) && (tag >> top % 32 / 8 & 1) != 0;
  return {value_of(number, low, high), is_own ? birth_of(tag) : 0};
}

void Specials::multiply(const Moment& moment, const Role& role) {
  const Wave& wave = *moment.wave;
  const matrix::Product& product = *moment.instruction().anatomy->product;
  const matrix::Shape& shape = product.shape;
  const matrix::Layout& layout = product.layout;
  const auto top = u32(shape.result.largest >> (shape.result.width == 64 ? 32 : 0));
  const double largest = value_of({shape.result}, shape.result.width == 64 ? ~0U : top, top);

  const auto explain = [&](const matrix::Strip& strip, int column, bool is_nan) -> u32 {
    const int slot = (strip.result + column) / max_lanes,
              lane = (strip.result + column) % max_lanes;
    Term sum{value_of({shape.result}, u32(product.constant), u32(product.constant >> 32)), 0};
    if (product.addend) {
      Number addend = in_slot(shape.result, *product.addend,
                              slot * product.result_slot_bits + product.result_shift);
      addend.negate = product.addend_is_negated;
      addend.absolute = product.addend_is_absolute;
      sum = old_term(wave, addend, lane);
    }
    if (is_nan ? std::isnan(sum.value) : std::isinf(sum.value)) return sum.birth;
    for (int k = 0;; ++k) {
      const int of_a = strip.a + layout.a[k];
      int row = k;
      if (product.indices) {
        const u32 indices = old_row(wave, product.indices->index)[of_a % max_lanes];
        row = k / 2 * 4 + int(indices >> product.indices->shift >> of_a / max_lanes * 2 & 3);
      }
      const int of_b = layout.b[strip.panel + row] + column;
      Term terms[] = {old_term(wave, factor_at(shape.a, of_a), of_a % max_lanes),
                      old_term(wave, factor_at(shape.b, of_b), of_b % max_lanes), sum};
      if (product.negates[k % 2]) terms[0].value = -terms[0].value;
      double next = sum.value + terms[0].value * terms[1].value;
      if (std::fabs(next) > largest) next *= std::numeric_limits<double>::infinity();
      // A scale is not looked into, and the unit rounds otherwise, so the last product is blamed
      // if no other explains the result.
      const bool is_end =
          std::isnan(next) || (std::isinf(next) && !is_nan) || k + 1 == shape.products();
      if (is_end || std::isinf(next)) {
        const u64 place = strip.a % shape.size | of_b % shape.size << 8 | row << 16;
        sum.birth = births_->derive(
            {moment.site, Birth::By::matrix_product, is_end && is_nan, moment.item(lane), place},
            terms);
      }
      if (is_end) return sum.birth;
      sum.value = next;
    }
  };

  for (const Formula& formula : role.formulas) changes_.push_back({formula.top, ~u64{0}, {}});
  for (const matrix::Strip& strip : layout.strips) {
    for (int column = 0; column < layout.columns; ++column) {
      const int slot = (strip.result + column) / max_lanes,
                lane = (strip.result + column) % max_lanes;
      const Formula& formula = role.formulas[slot];
      const u32 result = wave.v[formula.top.index].lane[lane] << formula.rise;
      if (!formula.coding.is_special(result)) continue;
      if (const u32 birth = explain(strip, column, formula.coding.is_nan(result)); birth != 0)
        changes_[slot].tags.lane[lane] =
            tag_of(birth, formula.coding.number, 8U >> formula.rise / 8);
    }
  }
}

}  // namespace hipsweep::isa::checks
