// Turns the operands of a memory instruction into a host address for each lane.
// See address.hpp.
#include "sim/isa/address.hpp"

#include <csignal>

namespace hipsweep::isa {
namespace {

u64 in_scratch(const Wave& wave, int lane, u32 offset, u32 bytes) {
  if (u64{offset} + bytes > wave.scratch_bytes) std::raise(SIGSEGV);
  return reinterpret_cast<u64>(wave.scratch + u64(lane) * wave.scratch_bytes + offset);
}

// A flat address in a stack has its wave's base, and its lane's number from bit 52 on.
void move_into_own_stacks(const Wave& wave, Places& places) {
  for_each_lane(wave.exec(), [&](int lane) {
    u64& place = places.of[lane];
    if (place >> 58 != flat_stacks >> 58) return;
    if (place >> 32 != (wave.pair(sgpr::flat_scratch) >> 32 | u64(lane) << 20))
      throw Unmodelled("an address in the stack of another work-item");
    place = private_aperture | u32(place);
  });
}

// The four scalar registers that describe a buffer.
struct Buffer {
  // In the order of RDNA's field OOB_SELECT, and then of gfx1250's, whose records are bytes.
  enum class Check : u8 { index_and_stride, index, emptiness, bytes, whole, whole_and_stride };

  u64 base, records;
  u32 stride;
  Check check;

  Buffer(const Wave& wave, u32 first, bool has_index)
      : base(wave.pair(first) & low_bits(48)),
        records(wave.s[first + 2]),
        stride(wave.s[first + 1] >> 16 & 0x3FFF),
        check(has_index && stride != 0 ? Check::index : Check::bytes) {
    const u32 flags = wave.s[first + 3];
    if (wave.gpu.long_buffers) {
      base = wave.pair(first) & low_bits(57);
      records = (wave.pair(first) >> 57 | wave.pair(first + 2) << 7) & low_bits(45);
      stride = flags >> 12 & 0x3FFF;
      check = (flags >> 29 & 1) != 0 ? Check::whole_and_stride : Check::whole;
      if ((flags >> 26 & 0x37) != 0) throw Unmodelled("a swizzled, scaled or typed buffer");
      return;
    }
    const bool is_rdna = wave.gpu.chosen_range_check;
    if (is_rdna) check = Check(flags >> 28 & 3);
    if (wave.s[first + 1] >> (is_rdna ? 30 : 31) != 0) throw Unmodelled("a swizzled buffer");
    if (is_rdna && (flags >> 18 & 3) != 0) throw Unmodelled("a buffer with a scaled stride");
    if (records != 0 && (flags & (is_rdna ? 0x3F000 : 0x78000)) == 0)
      throw Unmodelled("a buffer whose flags give no data format");
  }

  // How many bytes there are from this place on. gfx950 is measured to count the scalar offset, as
  // RDNA's manuals do and CDNA's do not.
  [[nodiscard]] i64 room(u32 index, u32 offset, u32 scalar_offset) const {
    const i64 within = i64{scalar_offset} + offset, left = i64(records) - within;
    if (check == Check::bytes) return left;
    if (check == Check::whole) return left - i64{index} * stride;
    if (check == Check::whole_and_stride)
      return std::min(left - i64{index} * stride, stride - within);
    if ((check == Check::emptiness ? 0 : index) >= records) return 0;
    return check == Check::index_and_stride ? i64{stride} - offset
                                            : std::numeric_limits<i64>::max();
  }
};

}  // namespace

u64 in_shared(const Wave& wave, u32 offset, u32 bytes) {
  alignas(16) thread_local std::array<std::byte, 16> nowhere;
  if (u64{offset} + bytes <= wave.shared.size()) return reinterpret_cast<u64>(&wave.shared[offset]);
  nowhere = {};
  return reinterpret_cast<u64>(nowhere.data());
}

void ignore_cache_policy(Statement& statement) {
  for (const char* policy : {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "th", "scope"})
    statement.ignore(policy, "it steers the caches, and the simulator has none");
}

bool has_scalar_base(const Statement& statement) {
  return !statement.operands.empty() && statement.operands.back().kind == Operand::Kind::scalar;
}

Address::Address(Statement& statement, bool has_result)
    : offset_(statement.take_number("offset", 0)) {
  const std::string& name = statement.mnemonic;
  space_ = name.starts_with("global_")    ? Space::global
           : name.starts_with("flat_")    ? Space::flat
           : name.starts_with("scratch_") ? Space::scratch
           : name.starts_with("buffer_")  ? Space::buffer
                                          : Space::shared;
  if (space_ != Space::shared) ignore_cache_policy(statement);
  const auto take = [&](std::size_t position) {
    Operand taken = statement.operand(position);
    statement.operands.erase(statement.operands.begin() + std::ptrdiff_t(position));
    return taken;
  };
  if (space_ != Space::shared && (space_ != Space::flat || has_scalar_base(statement)))
    scalar_ = take(statement.operands.size() - 1);
  if (space_ == Space::buffer) descriptor_ = take(statement.operands.size() - 1);
  vector_ = take(space_ == Space::buffer ? statement.operands.size() - 1 : has_result ? 1 : 0);
  const bool is_offset = space_ == Space::scratch || scalar_.is_register();
  if (space_ != Space::buffer && is_offset && vector_.is_register())
    is_scaled_ = statement.take_flag("scale_offset");
  if (space_ != Space::buffer) return;
  has_index_ = statement.take_flag("idxen");
  has_offset_ = statement.take_flag("offen");
  if (u32(has_index_) + u32(has_offset_) != (vector_.is_register() ? vector_.count : 0))
    statement.refuse(vector_.text);
}

bool Address::is_shared(const Wave& wave, int lane) const {
  return space_ == Space::shared || (space_ == Space::flat && !wave.gpu.flat_stacks &&
                                     wave.v[vector_.index + 1].lane[lane] == shared_aperture >> 32);
}

void Address::aim_flat(const Wave& wave, u32 scale, Places& places) const {
  const int count = wave.lanes();
  u64* __restrict const out = places.of;
  const u32 *low = wave.v[vector_.index].lane, *high = wave.v[vector_.index + 1].lane;
  const u64 offset = offset_;
  if (scalar_.is_register() && wave.gpu.signed_offsets) {
    const u64 base = wave.pair(scalar_.index) + offset;
    for (int lane = 0; lane < count; ++lane) out[lane] = base + i64{i32(low[lane])} * i32(scale);
  } else if (scalar_.is_register()) {
    const u64 base = wave.pair(scalar_.index) + offset;
    for (int lane = 0; lane < count; ++lane) out[lane] = base + low[lane];
  } else {
    for (int lane = 0; lane < count; ++lane)
      out[lane] = (low[lane] | u64{high[lane]} << 32) + offset;
  }
  if (space_ == Space::global) return;
  if (wave.gpu.flat_stacks) return move_into_own_stacks(wave, places);
  // The register alone chooses the space. An offset that leads into an aperture leaves it wild.
  const auto is_aperture = [](u32 upper) {
    return upper == shared_aperture >> 32 || upper == private_aperture >> 32;
  };
  for (int lane = 0; lane < count; ++lane) {
    const u64 wild = u64{is_aperture(u32(out[lane] >> 32))} << 63;
    out[lane] = is_aperture(high[lane]) ? u64{high[lane]} << 32 | u32(out[lane]) : out[lane] | wild;
  }
}

// Each word of a wider access is checked by itself.
void Address::aim_in_buffer(const Wave& wave, u32 start, u32 bytes, Places& places) const {
  const Buffer buffer(wave, descriptor_.index, has_index_);
  for_each_lane(wave.exec(), [&](int lane) {
    const u32 index = has_index_ ? wave.v[vector_.index].lane[lane] : 0;
    const u32 offset =
        u32(offset_) + (has_offset_ ? wave.v[vector_.index + u32(has_index_)].lane[lane] : 0);
    places.of[lane] = buffer.base + start + u64{index} * buffer.stride + offset;
    const i64 room = buffer.room(index, offset, start);
    if (room >= bytes) return;
    places.cut |= u64{1} << lane;
    places.bytes_before_end[lane] = u8(std::max<i64>(room, 0) / 4 * 4);
  });
}

void Address::aim(const Wave& wave, u32 bytes, Places& places) const {
  const u32 scale = is_scaled_ ? bytes : 1;
  if (space_ == Space::global || space_ == Space::flat) return aim_flat(wave, scale, places);
  u32 start = scalar_.is_register() ? wave.s[scalar_.index] : u32(scalar_.bits);
  if (space_ == Space::buffer) {
    if (wave.gpu.long_buffers || (wave.s[descriptor_.index + 3] & adds_thread_id) == 0)
      return aim_in_buffer(wave, start, bytes, places);
    // Only the stack has a part for each lane. Its scalar offset counts the whole wave's bytes.
    if (has_index_ || (wave.s[descriptor_.index + 1] & 0xFFFF) != 0)
      throw Unmodelled("a buffer that adds the lane's number and is not the stack");
    start /= wave.lanes();
  }
  start += offset_;
  const int count = wave.lanes();
  const u64 aperture = space_ == Space::shared ? shared_aperture : private_aperture;
  const u32* const offsets = wave.v[vector_.index].lane;
  const u32 factor = vector_.is_register() ? scale : 0;
  for (int lane = 0; lane < count; ++lane)
    places.of[lane] = aperture | (start + offsets[lane] * factor);
}

bool Address::is_run(const Wave& wave, u32 bytes, u64& first) const {
  if (space_ != Space::global || !scalar_.is_register() || !wave.is_usual()) return false;
  const u32* const offsets = wave.v[vector_.index].lane;
  const u32 start = offsets[0], step = is_scaled_ ? 1 : bytes;
  // Below this, an offset neither wraps nor has a sign.
  u32 gaps = start >> 30;
  for (int lane = 0; lane < wave.lanes(); ++lane) gaps |= offsets[lane] ^ (start + lane * step);
  first = wave.pair(scalar_.index) + offset_ + u64{start} * (is_scaled_ ? bytes : 1);
  return gaps == 0;
}

void Address::locate(const Wave& wave, u32 bytes, Places& places) const {
  aim(wave, bytes, places);
  if (space_ == Space::global) return;
  for_each_lane(wave.exec(), [&](int lane) {
    u64& place = places.of[lane];
    if (place >> 32 == shared_aperture >> 32) {
      place = in_shared(wave, u32(place), bytes);
    } else if (place >> 32 == private_aperture >> 32) {
      place = in_scratch(wave, lane, u32(place), bytes);
    }
  });
}

}  // namespace hipsweep::isa
