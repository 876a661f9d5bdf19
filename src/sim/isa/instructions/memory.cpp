// Loads and stores, of global, flat, private and shared memory and of buffers, and scalar loads.
// Every access is in the order of the program, and seen by all at once.
#include <cstring>

#include "sim/isa/anatomy.hpp"

namespace hipsweep::isa {
namespace {

// Moves one element a lane, between memory and the field of a register, or whole registers.
struct Transfer {
  void (*move)(Wave&, const Transfer&, const Places&);
  u32 bytes;
  bool is_signed = false;
  Field field = {};
  u32 index = 0;
};

template <class Element>
bool is_one_run(const Wave& wave, const Places& places) {
  const int count = wave.lanes();
  u64 gaps = (wave.exec() ^ wave.all_lanes()) | places.cut;
  if (gaps != 0) return false;
  for (int lane = 0; lane < count; ++lane)
    gaps |= places.of[lane] ^ (places.of[0] + lane * sizeof(Element));
  return gaps == 0;
}

enum class Way : u8 { load, store };

template <Way way, class Element>
void copy_elements(const Wave& wave, const Places& places, Element* elements) {
  const auto move = [](void* own, void* memory, std::size_t bytes) {
    std::memcpy(way == Way::load ? own : memory, way == Way::load ? memory : own, bytes);
  };
  if (places.is_run || is_one_run<Element>(wave, places)) {
    auto* const run = static_cast<std::byte*>(places.at(0));
    constexpr std::size_t half = 32 * sizeof(Element);
    move(elements, run, half);
    if (wave.lanes() == 64) move(elements + 32, run + half, half);
    return;
  }
  const auto copy = [&](int lane, std::size_t bytes) {
    move(&elements[lane], places.at(lane), bytes);
  };
  if (way == Way::load) std::fill_n(elements, max_lanes, Element{});
  for_each_lane(wave.exec() & ~places.cut, [&](int lane) { copy(lane, sizeof(Element)); });
  for_each_lane(places.cut, [&](int lane) {
    if (places.bytes_before_end[lane] != 0) copy(lane, places.bytes_before_end[lane]);
  });
}

template <class Narrow>
void load_narrow(Wave& wave, const Transfer& transfer, const Places& places) {
  alignas(64) Narrow elements[max_lanes];
  copy_elements<Way::load>(wave, places, elements);
  const u32 sign = transfer.is_signed ? 1U << (8 * sizeof(Narrow) - 1) : 0;
  const auto extended = [&](int lane) { return (elements[lane] ^ sign) - sign; };
  if (transfer.field.width == 32) return blend(wave, wave.v[transfer.index], wave.exec(), extended);
  Values values;
  for (int lane = 0; lane < wave.lanes(); ++lane) values.word[lane] = extended(lane);
  // With ECC, a load of one half clears the other.
  const Destination to{.type = U32::type,
                       .index = transfer.index,
                       .field = transfer.field,
                       .rest = wave.gpu.ecc ? Destination::Rest::zero : Destination::Rest::kept};
  to.write(wave, values, 0, wave.exec());
}

template <class Narrow>
void store_narrow(Wave& wave, const Transfer& transfer, const Places& places) {
  alignas(64) Narrow elements[max_lanes];
  const u32* const row = wave.v[transfer.index].lane;
  const int count = wave.lanes(), shift = transfer.field.shift;
  for (int lane = 0; lane < count; ++lane) elements[lane] = Narrow(row[lane] >> shift);
  copy_elements<Way::store>(wave, places, elements);
}

template <int words>
void load_words(Wave& wave, const Transfer& transfer, const Places& places) {
  alignas(64) std::array<u32, words> elements[max_lanes];
  copy_elements<Way::load>(wave, places, elements);
  for (int k = 0; k < words; ++k) {
    blend(wave, wave.v[transfer.index + k], wave.exec(),
          [&](int lane) { return elements[lane][k]; });
  }
}

template <int words>
void store_words(Wave& wave, const Transfer& transfer, const Places& places) {
  alignas(64) std::array<u32, words> elements[max_lanes];
  const int count = wave.lanes();
  for (int lane = 0; lane < count; ++lane) {
    for (int k = 0; k < words; ++k) elements[lane][k] = wave.v[transfer.index + k].lane[lane];
  }
  copy_elements<Way::store>(wave, places, elements);
}

constexpr Field low_half{0, 16}, high_half{16, 16};

// By the ends of their names: CDNA's, then RDNA's, then that of shared memory if it differs.
constexpr std::pair<const char*, Transfer> loads[] = {
    {"{ubyte,u8}", {load_narrow<u8>, 1}},
    {"{sbyte,i8}", {load_narrow<u8>, 1, true}},
    {"{ushort,u16}", {load_narrow<u16>, 2}},
    {"{sshort,i16}", {load_narrow<u16>, 2, true}},
    {"{ubyte_d16,d16_u8,u8_d16}", {load_narrow<u8>, 1, false, low_half}},
    {"{ubyte_d16_hi,d16_hi_u8,u8_d16_hi}", {load_narrow<u8>, 1, false, high_half}},
    {"{sbyte_d16,d16_i8,i8_d16}", {load_narrow<u8>, 1, true, low_half}},
    {"{sbyte_d16_hi,d16_hi_i8,i8_d16_hi}", {load_narrow<u8>, 1, true, high_half}},
    {"{short_d16,d16_b16,u16_d16}", {load_narrow<u16>, 2, false, low_half}},
    {"{short_d16_hi,d16_hi_b16,u16_d16_hi}", {load_narrow<u16>, 2, false, high_half}},
    {"{dword,b32}", {load_words<1>, 4}},
    {"{dwordx2,b64}", {load_words<2>, 8}},
    {"{dwordx3,b96}", {load_words<3>, 12}},
    {"{dwordx4,b128}", {load_words<4>, 16}},
};

constexpr std::pair<const char*, Transfer> stores[] = {
    {"{byte,b8}", {store_narrow<u8>, 1}},
    {"{short,b16}", {store_narrow<u16>, 2}},
    {"{byte_d16_hi,d16_hi_b8,b8_d16_hi}", {store_narrow<u8>, 1, false, high_half}},
    {"{short_d16_hi,d16_hi_b16,b16_d16_hi}", {store_narrow<u16>, 2, false, high_half}},
    {"{dword,b32}", {store_words<1>, 4}},
    {"{dwordx2,b64}", {store_words<2>, 8}},
    {"{dwordx3,b96}", {store_words<3>, 12}},
    {"{dwordx4,b128}", {store_words<4>, 16}},
};

Access access_of(const Address& address, const Transfer& transfer, bool is_load) {
  Access access =
      access_at(address, is_load ? Access::Way::load : Access::Way::store, transfer.bytes);
  (is_load ? access.result : access.source) = transfer.index;
  access.field = transfer.field;
  access.move = [=](Wave& wave, const Places& places) { transfer.move(wave, transfer, places); };
  return access;
}

// Each lane fills a word of shared memory, or a place of four words, from M0 plus the instruction's
// offset. A narrow element is extended to a word.
Effect load_into_shared(Statement& statement, const Transfer& transfer) {
  const Address address(statement, false);
  if (!statement.operands.empty() || transfer.field.width != 32 || transfer.bytes == 8)
    statement.refuse("lds");
  const u32 bytes = transfer.bytes, written = std::max(bytes, 4U), stride = bytes > 4 ? 16 : 4;
  const u32 sign = transfer.is_signed ? 1U << (8 * bytes - 1) : 0;
  const auto filled = [stride, offset = u32(address.offset())](const Wave& wave, int lane) {
    return (wave.s[sgpr::m0] & 0x3FFFC) + offset + lane * stride;
  };
  const auto step = [=](Wave& wave) {
    Places places;
    address.locate(wave, bytes, places);
    for_each_lane(wave.exec(), [&](int lane) {
      std::array<u32, 4> words{};
      if (const u32 there = places.within(lane, bytes); there != 0)
        std::memcpy(words.data(), places.at(lane), there);
      words[0] = (words[0] ^ sign) - sign;
      std::memcpy(reinterpret_cast<void*>(in_shared(wave, filled(wave, lane), written)),
                  words.data(), written);
    });
  };
  const auto aim = [=](const Wave& wave, Places& places) {
    for (int lane = 0; lane < wave.lanes(); ++lane)
      places.of[lane] = shared_aperture | filled(wave, lane);
  };
  const Access store{Access::Way::store, written, aim, {scalar_register(sgpr::m0)}};
  return {
      .step = step,
      .touches_memory = true,
      .anatomy = described({.accesses = {access_at(address, Access::Way::load, bytes), store}})};
}

void add_transfer(Table& t, const std::string& names, Transfer transfer, bool is_load) {
  t.add(names, [=](Statement& statement) {
    if (is_load &&
        (statement.mnemonic.find("_lds_") != std::string::npos || statement.take_flag("lds")))
      return load_into_shared(statement, transfer);
    const Address address(statement, is_load);
    Transfer placed = transfer;
    placed.index = statement.vector_at(0);
    const auto step = [=](Wave& wave) {
      Places places;
      places.is_run = address.is_run(wave, placed.bytes, places.of[0]);
      if (!places.is_run) address.locate(wave, placed.bytes, places);
      placed.move(wave, placed, places);
    };
    return Effect{.step = step,
                  .touches_memory = true,
                  .anatomy = described({.accesses = {access_of(address, placed, is_load)}})};
  });
}

// Two elements of shared memory, whose offsets count elements, or 64 of them.
void add_two_transfers(Table& t, const std::string& names, Transfer transfer, bool is_load) {
  t.add(names, [=](Statement& statement) {
    const bool is_strided = statement.mnemonic.find("64_b") != std::string::npos;
    const Address base(statement, is_load);
    std::array addresses{base, base};
    std::array parts{transfer, transfer};
    for (u32 k = 0; k < 2; ++k) {
      addresses[k].shift(statement.take_number(k == 0 ? "offset0" : "offset1", 0) * transfer.bytes *
                         (is_strided ? 64 : 1));
      parts[k].index =
          is_load ? statement.vector_at(0) + k * transfer.bytes / 4 : statement.vector_at(k);
    }
    const auto step = [=](Wave& wave) {
      Places places[2];
      for (int k = 0; k < 2; ++k) addresses[k].locate(wave, parts[k].bytes, places[k]);
      for (int k = 0; k < 2; ++k) parts[k].move(wave, parts[k], places[k]);
    };
    return Effect{.step = step,
                  .touches_memory = true,
                  .anatomy = described({.accesses = {access_of(addresses[0], parts[0], is_load),
                                                     access_of(addresses[1], parts[1], is_load)}})};
  });
}

// Words are read from a multiple of four, whatever the low bits of the address.
template <u32 bytes>
void add_scalar_load(Table& t, const std::string& suffixes, bool is_signed = false) {
  t.add("s_load_" + suffixes, [=](Statement& statement) {
    const u32 to = statement.written_scalar_at(0);
    const Uniform base(statement, statement.operand(1), U64::type),
        more(statement, statement.operand(2), I64::type);
    const bool is_register = statement.operand(2).is_register();
    const i64 offset = statement.take_number("offset", 0);
    const u64 scale = is_register && statement.take_flag("scale_offset") ? bytes : 1;
    ignore_cache_policy(statement);
    const auto address = [=](const Wave& wave) {
      return (base.read(wave) + (is_register ? u32(more.read(wave)) * scale : more.read(wave)) +
              offset) &
             ~u64{std::min(bytes, 4U) - 1};
    };
    const auto step = [=](Wave& wave) {
      const auto* const from = reinterpret_cast<const void*>(address(wave));
      wave.s[to] = 0;
      std::memcpy(&wave.s[to], from, bytes);
      if (is_signed) wave.s[to] = integer_format(8 * int(bytes), true).extended(wave.s[to]);
    };
    const Access access{
        .way = Access::Way::scalar_load,
        .bytes = bytes,
        .aim = [=](const Wave& wave, Places& places) { places.of[0] = address(wave); },
        .pointers = {statement.operand(1), statement.operand(2)},
        .result = to};
    return Effect{.step = step, .anatomy = described({.accesses = {access}})};
  });
}

}  // namespace

void add_memory(Table& t) {
  const std::string load =
      "{global_load,global_load_lds,flat_load,scratch_load,buffer_load,ds_load,ds_read}_";
  const std::string store =
      "{global_store,flat_store,scratch_store,buffer_store,ds_store,ds_write}_";
  for (const auto& [suffixes, transfer] : loads) add_transfer(t, load + suffixes, transfer, true);
  for (const auto& [suffixes, transfer] : stores)
    add_transfer(t, store + suffixes, transfer, false);
  const std::string load_two = "ds_{read2,read2st64,load_2addr,load_2addr_stride64}_";
  const std::string store_two = "ds_{write2,write2st64,store_2addr,store_2addr_stride64}_";
  add_two_transfers(t, load_two + "b32", {load_words<1>, 4}, true);
  add_two_transfers(t, load_two + "b64", {load_words<2>, 8}, true);
  add_two_transfers(t, store_two + "b32", {store_words<1>, 4}, false);
  add_two_transfers(t, store_two + "b64", {store_words<2>, 8}, false);

  add_scalar_load<1>(t, "u8");
  add_scalar_load<1>(t, "i8", true);
  add_scalar_load<2>(t, "u16");
  add_scalar_load<2>(t, "i16", true);
  add_scalar_load<4>(t, "{dword,b32}");
  add_scalar_load<8>(t, "{dwordx2,b64}");
  add_scalar_load<12>(t, "b96");
  add_scalar_load<16>(t, "{dwordx4,b128}");
  add_scalar_load<32>(t, "{dwordx8,b256}");
  add_scalar_load<64>(t, "{dwordx16,b512}");
}

}  // namespace hipsweep::isa
