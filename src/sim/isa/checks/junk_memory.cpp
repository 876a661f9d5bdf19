// Junk in memory. A load or a store that meets some is done once more, on the shadows.
// See junk.hpp.
#include <cstring>

#include "sim/isa/checks/junk.hpp"

namespace hipsweep::isa::checks {
namespace {

constexpr const char* stored_for_good = "a result that depends on it is stored here";

// The junk of each lane's element, as memory that an access can move.
struct Parcels {
  alignas(16) u8 junk[max_lanes][16] = {};
  Places places;

  Parcels() {
    for (int lane = 0; lane < max_lanes; ++lane)
      places.of[lane] = reinterpret_cast<u64>(junk[lane]);
  }
};

u32 words_of(u32 bytes) { return (bytes + 3) / 4; }

bool is_full(const u8* written, std::size_t count) {
  u8 all = 0xFF;
  for (std::size_t k = 0; k < count; ++k) all &= written[k];
  return all == 0xFF;
}

}  // namespace

// The shadow of what a stretch reaches. Global memory keeps no origins, and only some of it a
// shadow.
struct Junk::Cells {
  const Stretch& stretch;
  u8* written;
  Origin* origins;

  [[nodiscard]] u8* at(int lane) const { return written + stretch.index(lane); }
  [[nodiscard]] Origin origin(int lane, u32 word) const {
    return origins != nullptr ? origins[stretch.index(lane) / 4 + word] : 0;
  }
  void set_origin(int lane, u32 word, Origin origin) const {
    if (origins != nullptr) origins[stretch.index(lane) / 4 + word] = origin;
  }

  [[nodiscard]] u64 lanes_with_junk() const {
    if (written == nullptr) return 0;
    const u64 span = stretch.end - stretch.lowest;
    if (stretch.stride == 0 && span <= 1024 && is_full(written + stretch.lowest, span)) return 0;
    u64 lanes = 0;
    with_size(stretch.bytes, [&](auto bytes) {
      static constexpr auto full = [] {
        std::array<u8, 64> ones{};
        ones.fill(0xFF);
        return ones;
      }();
      for_each_lane(stretch.lanes, [&](int lane) {
        lanes |= u64{std::memcmp(at(lane), full.data(), bytes) != 0} << lane;
      });
    });
    return lanes;
  }

  void mark_written(u64 lanes) const {
    if (written == nullptr) return;
    with_size(stretch.bytes, [&](auto bytes) {
      for_each_lane(lanes, [&](int lane) { std::memset(at(lane), 0xFF, bytes); });
    });
  }

  // Junk that has only been copied is blamed on its last read from shared or global memory, which
  // is nearest to its use. A stack may hold nothing but spilled registers.
  [[nodiscard]] Origin origin_when_read(int lane, u32 word, Origin here) const {
    const Origin kept = origin(lane, word);
    return (kept & calculated) != 0 || (kept != 0 && stretch.space == Space::stack) ? kept : here;
  }
};

Junk::Cells Junk::cells_of(const Stretch& stretch) {
  if (stretch.space == Space::global) return {stretch, stretch.allocation->written.get(), nullptr};
  JunkMemory& memory = stretch.space == Space::shared ? *shared_ : stack_;
  return {stretch, memory.written.data(), memory.origins.data()};
}

void Junk::before_access(const Moment& moment) {
  for (const Stretch& stretch : moment.stretches) {
    const Access& access = *stretch.access;
    if (stretch.space == Space::stack) stack_end_ = std::max(stack_end_, u32(stretch.end));
    if (access.way == Way::update) update(moment, stretch);
    if (access.way == Way::store && access.source) store(moment, stretch);
  }
}

void Junk::after_access(const Moment& moment, const Footprint& footprint) {
  const std::vector<Access>& accesses = moment.instruction().anatomy->accesses;
  const Access& first = accesses[0];
  if (first.way == Way::load && !first.result) return load_into_shared(moment);
  if (first.way == Way::store || first.way == Way::update) return;
  for (Piece piece : footprint.flows[0].writes) {
    if (first.field.width < 32 && !bits_.gpu.ecc) piece.bits = 0xFFFFU << first.field.shift;
    clear(piece, moment.exec);
  }
  if (first.way == Way::scalar_load && !moment.stretches.empty())
    load_scalars(moment, moment.stretches[0]);
  for (const Access& access : accesses) {
    if (access.way == Way::load) load(moment, access, footprint.flows[0].writes);
  }
}

void Junk::after_return(const Moment& moment) {
  constexpr u32 stack_pointer = 32;  // by LLVM's calling convention
  const Wave& wave = *moment.wave;
  // Where the stack is a buffer, that register counts the whole wave's bytes.
  const bool is_buffer = (moment.launch->kernel().descriptor->properties & 1) != 0;
  const u32 top = wave.s[stack_pointer] / (is_buffer ? wave.lanes() : 1);
  if (top >= stack_end_) return;
  for (int lane = 0; lane < wave.lanes(); ++lane) {
    const std::size_t first = std::size_t{wave.scratch_bytes} * lane + top;
    std::fill_n(&stack_.written[first], stack_end_ - top, 0);
    std::fill_n(&stack_.origins[first / 4], words_of(stack_end_ - top), 0);
  }
  stack_end_ = top;
}

void Junk::store(const Moment& moment, const Stretch& stretch) {
  const Access& access = *stretch.access;
  const Cells cells = cells_of(stretch);
  const u32 words = words_of(stretch.bytes);
  const u32 field = u32(low_bits(8 * int(std::min(access.bytes, 4U))) << access.field.shift);
  u64 kept = 0, reported = 0;
  for (u32 word = 0; word < words; ++word) {
    const Piece piece{true, *access.source + word, field};
    for_each_lane(junk_in(piece, stretch.lanes), [&](int lane) {
      const Origin origin = origin_of(piece, lane);
      cells.set_origin(lane, word, origin);
      kept |= only(lane);
      if (stretch.space != Space::global || (origin & calculated) == 0) return;
      report_junk(moment, origin, lane, stored_for_good);
      reported |= only(lane);
    });
  }
  kept &= ~reported;
  cells.mark_written(stretch.lanes & ~kept);
  if (kept == 0 || cells.written == nullptr) return;
  Parcels parcels;
  for (u32 word = 0; word < words; ++word) opened(*access.source + word);
  bits_.set_pair(sgpr::exec, kept);
  access.move(bits_, parcels.places);
  bits_.set_pair(sgpr::exec, 0);
  for_each_lane(kept, [&](int lane) {
    for (u32 byte = 0; byte < stretch.bytes; ++byte)
      cells.at(lane)[byte] = ~parcels.junk[lane][byte];
  });
}

void Junk::load(const Moment& moment, const Access& access, const std::vector<Piece>& filled) {
  std::optional<Parcels> parcels;
  Origin any = 0;
  for (const Stretch& stretch : moment.stretches) {
    if (stretch.access != &access) continue;
    const Cells cells = cells_of(stretch);
    const u64 lanes = cells.lanes_with_junk();
    const Origin here = lanes != 0 ? origin_here(moment, stretch.space) : 0;
    if (here == 0) continue;
    if (!parcels) parcels.emplace();
    for_each_lane(lanes, [&](int lane) {
      for (u32 byte = 0; byte < stretch.bytes; ++byte)
        parcels->junk[lane][byte] = ~cells.at(lane)[byte];
      for (u32 word = 0; word < words_of(stretch.bytes); ++word)
        any = origins_[*access.result + word].lane[lane] = cells.origin_when_read(lane, word, here);
    });
  }
  if (!parcels) return;
  for (const Piece& piece : filled) opened(piece.index);
  bits_.set_pair(sgpr::exec, moment.exec);
  access.move(bits_, parcels->places);
  bits_.set_pair(sgpr::exec, 0);
  for (const Piece& piece : filled) {
    close(piece.index);
    if (access.transposes) std::ranges::fill(origins_[piece.index].lane, any);
  }
}

void Junk::load_scalars(const Moment& moment, const Stretch& stretch) {
  const Cells cells = cells_of(stretch);
  // A load may pass its allocation's end only because the compiler widened it, and then nothing
  // uses the rest. So that rest is junk.
  const bool is_own = stretch.allocation && stretch.allocation->kind == runtime::Memory::internal;
  const u32 bytes = is_own ? stretch.bytes : stretch.access->bytes;
  const bool has_junk = cells.lanes_with_junk() != 0;
  const Origin here = has_junk || bytes > stretch.bytes ? origin_here(moment, stretch.space) : 0;
  for (u32 byte = has_junk ? 0 : stretch.bytes; here != 0 && byte < bytes; ++byte) {
    const u32 index = *stretch.access->result + byte / 4;
    const u8 written = byte < stretch.bytes ? cells.at(0)[byte] : 0;
    bits_.s[index] |= u32(u8(~written)) << byte % 4 * 8;
    scalar_origins_[index] = here;
  }
}

void Junk::load_into_shared(const Moment& moment) {
  Parcels parcels;
  // The stretches of the load come before those of the store.
  for (const Stretch& stretch : moment.stretches) {
    const Cells cells = cells_of(stretch);
    const bool is_load = stretch.access->way == Way::load;
    for_each_lane(is_load ? cells.lanes_with_junk() : stretch.lanes, [&](int lane) {
      u8 *const cell = cells.at(lane), *const parcel = parcels.junk[lane];
      for (u32 byte = 0; byte < stretch.bytes; ++byte)
        (is_load ? parcel : cell)[byte] = ~(is_load ? cell : parcel)[byte];
      for (u32 word = 0; !is_load && word < words_of(stretch.bytes); ++word)
        cells.set_origin(lane, word, 0);
    });
  }
}

// A swap leaves its operand's junk, and a bitwise atomic that of both. Any other calculates.
void Junk::update(const Moment& moment, const Stretch& stretch) {
  const Access& access = *stretch.access;
  const Cells cells = cells_of(stretch);
  const u32 words = words_of(stretch.bytes);
  u64 lanes = cells.lanes_with_junk();
  for (u32 word = 0; word < words; ++word)
    lanes |= junk_in({true, *access.source + word}, stretch.lanes);
  for (u32 word = 0; access.result && word < words; ++word)
    clear({true, *access.result + word}, stretch.lanes & ~lanes);
  if (lanes == 0) return;

  const std::string& name = moment.instruction().mnemonic;
  const bool swaps = has_any(name, {"swap", "xchg", "cmpst"});
  const bool calculates = !swaps && !has_any(name, {"_and", "_or", "_xor"});
  const Origin here = origin_here(moment, stretch.space);
  for (u32 word = 0; word < words; ++word) {
    const Row operand = opened(*access.source + word), origins = origins_[*access.source + word];
    const std::size_t count = std::min(4U, stretch.bytes - 4 * word);
    if (access.result) opened(*access.result + word);
    for_each_lane(lanes, [&](int lane) {
      u32 written = ~0U;
      if (cells.written != nullptr && here != 0)
        std::memcpy(&written, cells.at(lane) + 4 * word, count);
      const Origin old = cells.origin_when_read(lane, word, here);
      u32 junk = operand.lane[lane] | (swaps ? 0 : ~written);
      const Origin origin =
          (operand.lane[lane] != 0 ? origins.lane[lane] : old) | (calculates ? calculated : 0);
      if (junk != 0 && stretch.space == Space::global && (origin & calculated) != 0) {
        report_junk(moment, origin, lane, stored_for_good);
        junk = 0;
      }
      const u32 left = calculates && junk != 0 ? 0 : ~junk;
      if (cells.written != nullptr) std::memcpy(cells.at(lane) + 4 * word, &left, count);
      cells.set_origin(lane, word, origin);
      if (!access.result) return;
      bits_.v[*access.result + word].lane[lane] = ~written;
      origins_[*access.result + word].lane[lane] = old;
    });
    if (access.result) close(*access.result + word);
  }
}

}  // namespace hipsweep::isa::checks
