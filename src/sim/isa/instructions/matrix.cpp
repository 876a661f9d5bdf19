// MFMA and SMFMAC on CDNA, and WMMA and SWMMAC on RDNA. A mnemonic gives the shape and the formats,
// and the modifiers are read here. See matrix.hpp.
#include "sim/isa/instructions/matrix.hpp"

#include "sim/isa/anatomy.hpp"

namespace hipsweep::isa::matrix {
namespace {

Input input_named(std::string_view name, Gpu gpu) {
  if (name == "xf32") return {floating_format(8, 10, 127), 32};
  const Format format = name == "f64"    ? binary64()
                        : name[0] == 'i' ? integer_format(name.back() - '0', true)
                                         : format_named(name, gpu);
  return {format, format.width};
}

// From names such as v_mfma_f32_32x32x4_2b_f16 and v_wmma_f32_16x16x16_fp8_bf8. gfx90a's are like
// v_mfma_f32_32x32x4bf16_1k, and leave out the number of blocks.
Shape take_shape(Statement& statement) {
  std::vector<std::string_view> words = split_outside_brackets(statement.mnemonic, '_');
  const bool is_sparse = words[1].starts_with('s');
  words.erase(words.begin(), words.begin() + (words[2] == "scale" ? 3 : 2));
  if (words.back() == "1k") words.pop_back();
  const std::vector<std::string_view> sizes = split_outside_brackets(words[1], 'x');
  const int size = std::stoi(std::string(sizes[0]));
  std::size_t digits = 0;
  const int depth = std::stoi(std::string(sizes[2]), &digits);
  const bool is_old_name = digits != sizes[2].size();
  std::string_view b = is_old_name ? sizes[2].substr(digits) : words.back();
  std::string_view a = b == "fp8" || b == "bf8" ? words[2] : b;
  if (b == "f8f6f4") {
    const auto chosen = [&](const std::string& field) {
      constexpr std::string_view names[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
      const std::size_t number = statement.take_number(field, 0);
      if (number >= std::size(names)) statement.refuse(field + ":" + std::to_string(number));
      return names[number];
    };
    a = chosen("cbsz");
    b = chosen("blgp");
  }
  const Gpu gpu = statement.gpu;
  Shape shape{size,
              depth,
              1,
              is_sparse,
              input_named(a, gpu),
              input_named(b, gpu),
              words[0] == "i32" ? integer_format(32, true) : input_named(words[0], gpu).format};
  if (is_old_name) {
    // A lane holds one float or double, two of the older bfloat16, or four of anything else.
    const bool is_older = b == "bf16" && !statement.mnemonic.ends_with("_1k");
    shape.blocks = max_lanes * (shape.a.slot_bits >= 32 ? 1 : is_older ? 2 : 4) / (size * depth);
  } else if (words[2].ends_with('b')) {
    shape.blocks = std::stoi(std::string(words[2]));
  }
  shape.a.first_register = statement.vector_at(1);
  shape.b.first_register = statement.vector_at(2);
  return shape;
}

// The third source is C, or a constant for each of its elements. A sparse form has its indices
// there, and adds to D.
Product take_product(Statement& statement, const Shape& shape, Broadcast broadcast = {}) {
  Product product{.shape = shape,
                  .layout = layout_of(shape, statement.gpu, broadcast),
                  .destination = statement.vector_at(0),
                  .addend = std::nullopt,
                  .result_slot_bits = shape.result.width};
  const Operand& third = statement.operand(3);
  if (shape.is_sparse) {
    product.addend = product.destination;
  } else if (third.is_register()) {
    product.addend = statement.vector_at(3);
  } else {
    const auto kind = shape.result == bfloat16 ? Type::Kind::bfloat_bits : Type::Kind::float_bits;
    product.constant = constant_bits(statement, third, {kind, u8(shape.result.width)});
  }
  return product;
}

// A register holds as many sets of indices as fit, with two bits for each element of A.
int index_sets(const Product& product) { return 16 / product.layout.a_slots; }

void choose_indices(const Statement& statement, Product& product, i64 set) {
  product.indices = {statement.vector_at(3),
                     u32(set % index_sets(product) * 32 / index_sets(product))};
}

Effect multiplying(Product product) {
  const auto anatomy = described({.product = std::move(product)});
  return {.step = [anatomy](Wave& wave) { multiply(*anatomy->product, wave); }, .anatomy = anatomy};
}

// The calculator allows blgp on a single block of narrow numbers only on gfx90a, and gfx950 is
// reported to ignore it there. The manuals make no exception, and the other hardware follows them.
Effect dense_mfma(Statement& statement) {
  const Shape shape = take_shape(statement);
  const Broadcast broadcast{int(statement.take_number("cbsz", 0)),
                            int(statement.take_number("abid", 0)),
                            int(statement.take_number("blgp", 0))};
  if (1 << broadcast.a_size > shape.blocks) statement.refuse("a cbsz beyond its blocks");
  if (broadcast.a_block >> broadcast.a_size != 0) statement.refuse("an abid beyond its cbsz");
  Product product = take_product(statement, shape, broadcast);
  if (broadcast.b_pattern == 0 || shape.blocks > 1 || shape.a.format.width == 32 ||
      statement.gpu.tree_mfma) {
    return multiplying(std::move(product));
  }
  Effect effect = multiplying(take_product(statement, shape));
  effect.step = [product, plain = effect.step](Wave& wave) {
    wave.hardware == Hardware::nearest ? plain(wave) : multiply(product, wave);
  };
  effect.is_uncertain = true;
  return effect;
}

Effect double_mfma(Statement& statement) {
  Product product = take_product(statement, take_shape(statement));
  for (const char* field : {"cbsz", "abid"})
    statement.ignore(field, "the manuals say that doubles are not broadcast");
  const std::vector<u32> negated = statement.take_list("neg");
  if (negated.size() == 3) {
    product.negates[0] = negated[0] != negated[1];
    product.addend_is_negated = negated[2] != 0;
  }
  return multiplying(std::move(product));
}

Effect mixed_mfma(Statement& statement) {
  Product product = take_product(statement, take_shape(statement));
  if (statement.mnemonic.starts_with("v_mfma_scale")) {
    const auto scale = [&](std::size_t source) {
      const u32 low = statement.take_flag(bit_of("op_sel", source)) ? 8 : 0;
      const u32 high = statement.take_flag(bit_of("op_sel_hi", source)) ? 0 : 16;
      return LaneField{statement.vector_at(4 + source), low + high};
    };
    product.a_scale = scale(0);
    product.b_scale = scale(1);
    statement.ignore(bit_of("op_sel_hi", 2), "there is no third scale");
  }
  return multiplying(std::move(product));
}

Effect sparse_mfma(Statement& statement) {
  Product product = take_product(statement, take_shape(statement));
  for (const char* field : {"cbsz", "abid"}) {
    if (index_sets(product) == 1) statement.ignore(field, "there is one set of indices");
  }
  const i64 set = statement.take_number("abid", 0);
  choose_indices(statement, product, statement.take_number("cbsz", 0) % 4 == 0 ? set : 0);
  return multiplying(std::move(product));
}

// neg_lo says that integers are signed. For halves it negates the even products, and neg_hi the
// odd ones; on C they are a negation and an absolute value.
Effect wmma(Statement& statement) {
  Product product = take_product(statement, take_shape(statement));
  Shape& shape = product.shape;
  const auto take = [&](const char* list, std::size_t entry) {
    return statement.take_flag(bit_of(list, entry));
  };
  if (!shape.result.is_floating()) {
    shape.a.format = integer_format(shape.a.slot_bits, take("neg_lo", 0));
    shape.b.format = integer_format(shape.b.slot_bits, take("neg_lo", 1));
    product.clamps = statement.take_flag("clamp");
  } else if (shape.a.slot_bits == 8) {
    for (const char* list : {"neg_lo", "neg_hi"})
      statement.ignore(bit_of(list, 2), "gfx1201 is measured to leave the C of fp8 as it is");
  } else {
    product.negates[0] = take("neg_lo", 0) != take("neg_lo", 1);
    product.negates[1] = take("neg_hi", 0) != take("neg_hi", 1);
    product.addend_is_negated = take("neg_lo", 2);
    product.addend_is_absolute = take("neg_hi", 2);
  }
  if (statement.gpu.copied_wmma_operands && shape.result.width == 16) {
    product.result_slot_bits = 32;
    product.result_shift = take("op_sel", 2) ? 16 : 0;
  }
  if (shape.is_sparse) choose_indices(statement, product, statement.take_number("index_key", 0));
  return multiplying(std::move(product));
}

}  // namespace
}  // namespace hipsweep::isa::matrix

namespace hipsweep::isa {

void add_matrix(Table& t) {
  using namespace matrix;
  // gfx90a's names, and then those of later chips.
  t.add(
      "v_mfma_f32_{32x32x1,16x16x1,4x4x1,32x32x2,16x16x4}f32 "
      "v_mfma_f32_{32x32x4,16x16x4,4x4x4,32x32x8,16x16x16}{f16,bf16_1k} "
      "v_mfma_f32_{32x32x2,16x16x2,4x4x2,32x32x4,16x16x8}bf16 "
      "v_mfma_i32_{32x32x4,16x16x4,4x4x4,32x32x8,16x16x16}i8",
      dense_mfma);
  t.add(
      "v_mfma_f32_{32x32x1_2b,16x16x1_4b,4x4x1_16b,32x32x2,16x16x4}_f32 "
      "v_mfma_f32_{32x32x4_2b,16x16x4_4b,4x4x4_16b,32x32x8,16x16x16,32x32x16,16x16x32}_{f16,bf16} "
      "v_mfma_f32_{32x32x4,16x16x8}_xf32 "
      "v_mfma_f32_{32x32x16,16x16x32}_{fp8,bf8}_{fp8,bf8} "
      "v_mfma_i32_{32x32x4_2b,16x16x4_4b,4x4x4_16b,32x32x16,16x16x32,32x32x32,16x16x64}_i8",
      dense_mfma);
  t.add("v_mfma_f64_{16x16x4,4x4x4}f64 v_mfma_f64_{16x16x4,4x4x4_4b}_f64", double_mfma);
  t.add("v_mfma{,_scale}_f32_{32x32x64,16x16x128}_f8f6f4", mixed_mfma);
  t.add(
      "v_smfmac_f32_{32x32x16,16x16x32,32x32x32,16x16x64}_{f16,bf16} "
      "v_smfmac_f32_{32x32x32,16x16x64,32x32x64,16x16x128}_{fp8,bf8}_{fp8,bf8} "
      "v_smfmac_i32_{32x32x32,16x16x64,32x32x64,16x16x128}_i8",
      sparse_mfma);
  t.add(
      "v_wmma_{f32,f16}_16x16x16_f16 v_wmma_{f32,bf16}_16x16x16_bf16 "
      "v_wmma_f32_16x16x16_{fp8,bf8}_{fp8,bf8} v_wmma_i32_16x16x{16_iu8,16_iu4,32_iu4}",
      wmma);
  t.add(
      "v_swmmac_{f32,f16}_16x16x32_f16 v_swmmac_{f32,bf16}_16x16x32_bf16 "
      "v_swmmac_f32_16x16x32_{fp8,bf8}_{fp8,bf8} v_swmmac_i32_16x16x{32_iu8,32_iu4,64_iu4}",
      wmma);
}

}  // namespace hipsweep::isa
