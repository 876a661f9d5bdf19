// Keeps for each byte of shared memory which wave has written it since the last barrier.
// See races.hpp.
#include "sim/isa/checks/races.hpp"

#include <cstring>

namespace hipsweep::isa::checks {
namespace {

// A byte's writer is a wave's number plus one, or else one of these. Several waves may store one
// value, as when all set a flag, and several may update a byte with atomics.
constexpr u8 nobody = 0, agreeing = 0x40, by_atomics = 0x80;
// A block that does this much between two barriers is checked in parts.
constexpr std::size_t most_entries = 1 << 16;

// Whether the store leaves this byte of a lane's element as it is.
bool keeps(const Wave& wave, const Stretch& stretch, int lane, u32 byte) {
  const Access& access = *stretch.access;
  if (!access.source) return false;
  const u32 word = wave.v[*access.source + byte / 4].lane[lane];
  return std::byte(word >> (access.field.shift + byte % 4 * 8)) ==
         wave.shared[stretch.index(lane) + byte];
}

// Whether any of these bytes has a writer other than this one. It may read 16 bytes past them.
bool has_other_writer(const u8* writers, u32 count, u8 own) {
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(writers));
  const __m128i harmless = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()),
                                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8(char(own))));
  return (~_mm_movemask_epi8(harmless) & low_bits(int(count))) != 0;
}

const char* verb_of(Way way) {
  return way == Way::load ? " reads" : way == Way::store ? " writes" : " updates";
}

}  // namespace

Races::Entry::Entry(const Moment& moment, const Stretch& stretch)
    : site(moment.site),
      way(stretch.access->way),
      wave(moment.number),
      bytes(stretch.bytes),
      lowest(stretch.lowest),
      end(stretch.end),
      lanes(stretch.lanes) {
  for (int lane = 0; lane < max_lanes; ++lane) offsets[lane] = u32(stretch.places->of[lane]);
}

void Races::start(const Launch& launch) {
  forget();  // a launch may have been cut short
  writers_.resize(launch.shared_bytes() + 16);
}

void Races::before(const Moment& moment) {
  for (const Stretch& stretch : moment.stretches) {
    if (stretch.space != Space::shared || moment.launch->waves_in_block() == 1) continue;
    // Locks and loops of compare-and-swap are built on these, and order accesses without a barrier.
    if (stretch.access->way == Way::update &&
        has_any(moment.instruction().mnemonic, {"cmpst", "swap", "xchg"})) {
      locking_ |= 1U << moment.number;
    }
    if ((locking_ >> moment.number & 1) != 0) continue;
    if (reads_.size() + writes_.size() >= most_entries) waves_meet(moment);
    if (stretch.access->way == Way::load) {
      reads_.emplace_back(moment, stretch);
    } else {
      write(moment, stretch);
    }
  }
}

void Races::write(const Moment& moment, const Stretch& stretch) {
  const Entry& entry = writes_.emplace_back(moment, stretch);
  lowest_ = std::min(lowest_, entry.lowest);
  end_ = std::max(end_, entry.end);
  const bool is_atomic = entry.way == Way::update;
  const u8 own = entry.wave + 1, mark = is_atomic ? own | by_atomics : own;
  u64 contested = 0;
  for_each_lane(entry.lanes, [&](int lane) {
    contested |= u64{has_other_writer(&writers_[entry.offsets[lane]], entry.bytes, mark)} << lane;
  });
  with_size(entry.bytes, [&, all = writers_.data()](auto bytes) {
    for_each_lane(entry.lanes & ~contested,
                  [&](int lane) { std::memset(all + entry.offsets[lane], mark, bytes); });
  });
  for_each_lane(contested, [&](int lane) {
    u8* const writers = &writers_[entry.offsets[lane]];
    for (u32 byte = 0; byte < entry.bytes; ++byte) {
      u8& writer = writers[byte];
      const bool was_atomic = (writer & by_atomics) != 0;
      if (writer == nobody || (writer & ~by_atomics) == own) {
        writer = writer == nobody ? mark : own;
      } else if (is_atomic ? was_atomic : !was_atomic && keeps(*moment.wave, stretch, lane, byte)) {
        writer = agreeing | (mark & by_atomics);
      } else {
        report(moment, entry, lane, entry.offsets[lane] + byte);
      }
    }
  });
}

void Races::check_read(const Moment& moment, const Entry& read) {
  const u8 own = read.wave + 1;
  for_each_lane(read.lanes, [&](int lane) {
    const u32 first = read.offsets[lane];
    if (!has_other_writer(&writers_[first], read.bytes, own)) return;
    for (u32 offset = first; offset < first + read.bytes; ++offset) {
      const u8 writer = writers_[offset];
      if (writer != nobody && writer != agreeing && (writer & ~by_atomics) != own)
        return report(moment, read, lane, offset);
    }
  });
}

void Races::waves_meet(const Moment& moment) {
  for (const Entry& read : reads_) {
    if (read.lowest < end_ && lowest_ < read.end) check_read(moment, read);
  }
  forget();
}

void Races::forget() {
  if (lowest_ < end_) std::memset(&writers_[lowest_], nobody, end_ - lowest_);
  reads_.clear();
  writes_.clear();
  lowest_ = ~0U;
  end_ = locking_ = 0;
}

void Races::report(const Moment& moment, const Entry& entry, int lane, u32 offset) {
  if (!reported_.insert(entry.site.key()).second) return;
  const u32 lanes = moment.wave->lanes();
  std::vector<runtime::Remark> notes;
  for (const Entry& other : writes_) {
    for_each_lane(other.wave != entry.wave ? other.lanes : 0, [&](int at) {
      if (!notes.empty() || offset - other.offsets[at] >= other.bytes) return;
      notes.push_back({moment.place(other.site),
                       moment.thread(other.wave * lanes + at) + verb_of(other.way) + " it here"});
    });
  }
  runtime::report("race",
                  {moment.place(entry.site),
                   moment.who(entry.wave * lanes + lane) + verb_of(entry.way) + " offset " +
                       std::to_string(offset) +
                       " of shared memory, which another wave writes with no barrier between them"},
                  notes);
}

}  // namespace hipsweep::isa::checks
