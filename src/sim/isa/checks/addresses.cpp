// Parts the lanes of an access by the memory that they reach.
// See addresses.hpp.
#include "sim/isa/checks/addresses.hpp"

namespace hipsweep::isa::checks {
namespace {

Space space_of(u64 address) {
  return address >> 32 == shared_aperture >> 32    ? Space::shared
         : address >> 32 == private_aperture >> 32 ? Space::stack
                                                   : Space::global;
}

// The least and the greatest address of these lanes.
std::pair<u64, u64> extremes(const Wave& wave, const Places& places, u64 lanes) {
  const u64 one = places.of[first_of(lanes)];
  u64 least = one, most = one;
  const auto take = [&](u64 address) {
    least = std::min(least, address);
    most = std::max(most, address);
  };
  if (lanes == wave.all_lanes()) {
    for (int lane = 0, count = wave.lanes(); lane < count; ++lane) take(places.of[lane]);
  } else {
    for_each_lane(lanes, [&](int lane) { take(places.of[lane]); });
  }
  return {least, most};
}

// The compiler reads a whole word for an aligned byte or half, also to make an atomic of it. It
// widens a scalar load of three words to four, and so on.
bool is_widened(const Access& access, u64 address, u64 room) {
  if (access.way == Way::store || room == 0) return false;
  if (access.way == Way::scalar_load && access.bytes >= 16 && room > access.bytes / 2) return true;
  return address % 4 == 0 && access.bytes - room < 4;
}

void report(const Moment& moment, const Access& access, int lane, u64 address) {
  const char* const verb = access.way == Way::store    ? " writes "
                           : access.way == Way::update ? " updates "
                                                       : " reads ";
  // A scalar instruction works for all the active lanes.
  if (access.way >= Way::scalar_load) lane = first_of(moment.exec) % max_lanes;
  const std::string who = moment.who(moment.item(lane));
  runtime::Remark remark{moment.place(moment.site),
                         who + verb + runtime::counted_bytes(access.bytes)};
  const Space space = space_of(address);
  if (access.way == Way::jump) {
    remark.text = who + " calls " + runtime::hexadecimal(address) + ", which is no device function";
    runtime::report("bad-address", remark);
  } else if (space == Space::global) {
    runtime::report_bad_address(remark, address, access.bytes);
  } else {
    const Wave& wave = *moment.wave;
    remark.text += " at offset " + std::to_string(i32(address)) + " of ";
    remark.text += space == Space::shared
                       ? "the block's " + runtime::counted_bytes(wave.shared.size())
                       : "its " + runtime::counted_bytes(wave.scratch_bytes);
    remark.text += " of " + name_of(space);
    const bool overflows = space == Space::stack && i32(address) > 0 &&
                           moment.launch->kernel().descriptor->has_dynamic_stack();
    if (overflows) remark.text += ": the stack has overflowed, or an index is too large";
    runtime::report("bad-address", remark);
  }
}

[[noreturn]] void refuse(const Moment& moment, const Access& access, int lane, u64 address) {
  report(moment, access, lane, address);
  runtime::stop();
}

}  // namespace

Addresses::Addresses(const Launch& launch) {
  for (const std::span<const std::byte> memory : launch.own_memory()) {
    const auto start = reinterpret_cast<u64>(memory.data());
    met_[start + memory.size()] = std::make_shared<const runtime::Allocation>(
        runtime::Allocation{start, memory.size(), runtime::Memory::internal});
  }
}

const runtime::Allocation* Addresses::allocation_at(u64 address) {
  const auto known = met_.upper_bound(address);
  if (known != met_.end() && known->second->start <= address) return known->second.get();
  const auto found = runtime::allocation_at(reinterpret_cast<const void*>(address));
  return found ? (met_[found->start + found->bytes] = found).get() : nullptr;
}

void Addresses::divide(const Moment& moment, const Access& access, const Places& places, u64 lanes,
                       u32 bytes) {
  const Wave& wave = *moment.wave;
  while (lanes != 0) {
    const int first = first_of(lanes);
    const u64 address = places.of[first];
    Stretch stretch{&access, &places, space_of(address), nullptr, lanes, bytes, 0, 0, 0, 0};
    u64 size = 0;
    if (stretch.space == Space::global) {
      stretch.allocation = allocation_at(address);
      if (stretch.allocation == nullptr) refuse(moment, access, first, address);
      stretch.base = stretch.allocation->start;
      size = stretch.allocation->bytes;
    } else {
      stretch.base = address >> 32 << 32;
      stretch.stride = stretch.space == Space::stack ? wave.scratch_bytes : 0;
      size = stretch.space == Space::stack ? wave.scratch_bytes : wave.shared.size();
    }
    const auto fits = [&](u64 at) { return size >= bytes && at - stretch.base <= size - bytes; };
    const auto fitting = [&] {
      return lanes_where(wave, [&](int lane) { return fits(places.of[lane]); });
    };
    // A GPU goes on after this, with zero for what it read, and some programs rely on that.
    if (stretch.space == Space::shared && !fits(address)) {
      if (reported_.insert(moment.site.key()).second) report(moment, access, first, address);
      lanes &= fitting() | lanes_where(wave, [&](int lane) {
                 return space_of(places.of[lane]) != Space::shared;
               });
      continue;
    }
    auto [least, most] = extremes(wave, places, lanes);
    if (!fits(address)) {
      const u64 room = size - std::min(size, address - stretch.base);
      if (!is_widened(access, address, room)) refuse(moment, access, first, address);
      stretch.lanes = only(first);
      stretch.bytes = u32(room);
      least = most = address;
    } else if (!fits(least) || !fits(most)) {
      stretch.lanes &= fitting();
      std::tie(least, most) = extremes(wave, places, stretch.lanes);
    }
    stretch.lowest = least - stretch.base;
    stretch.end = most - stretch.base + stretch.bytes;
    stretches_.push_back(stretch);
    lanes &= ~stretch.lanes;
  }
}

std::span<const Stretch> Addresses::stretches_of(const Moment& moment) {
  stretches_.clear();
  Places* places = places_.data();
  for (const Access& access : moment.instruction().anatomy->accesses) {
    places->cut = 0;
    access.aim(*moment.wave, *places);
    if (access.way == Way::jump) {
      if (!moment.wave->program->holds(places->of[0])) refuse(moment, access, 0, places->of[0]);
      continue;
    }
    const u64 lanes = access.way == Way::scalar_load ? u64{moment.exec != 0} : moment.exec;
    divide(moment, access, *places, lanes & ~places->cut, access.bytes);
    for_each_lane(lanes & places->cut, [&](int lane) {
      const u32 bytes = places->bytes_before_end[lane];
      if (bytes != 0) divide(moment, access, *places, only(lane), bytes);
    });
    ++places;
  }
  return stretches_;
}

}  // namespace hipsweep::isa::checks
