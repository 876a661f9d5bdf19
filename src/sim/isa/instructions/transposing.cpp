// Loads that transpose a tile for a matrix instruction. Each lane reads some elements of one row,
// and gets those of one column. The manuals do not say from which lanes; docs/isa.md has the
// sources.
#include <cstring>

#include "sim/isa/anatomy.hpp"

namespace hipsweep::isa {
namespace {

// A lane's `count` elements are all from the same place in their rows: its number modulo `count`.
struct Transposition {
  int bits, count;
  int (*source_lane)(int lane, int element);
};

// Sixteen lanes hold a tile of sixteen columns, row after row.
template <int count>
int in_tile_of_sixteen(int lane, int element) {
  return lane / 16 * 16 + (element * 16 + lane % 16) / count;
}

// Where only 32 lanes read, the upper half of a wave of 64 gets the later half of each column.
void add_transposition(Table& t, const std::string& name, Transposition how, int reading_lanes) {
  t.add(name, [=](Statement& statement) {
    const Address address(statement, true);
    const u32 to = statement.vector_at(0), bytes = how.bits * how.count / 8;
    const int received = how.count * reading_lanes / statement.gpu.lanes;
    const auto move = [=](Wave& wave, const Places& places) {
      unsigned __int128 rows[max_lanes]{};
      for (int lane = 0; lane < reading_lanes; ++lane)
        std::memcpy(&rows[lane], places.at(lane), bytes);
      for (int lane = 0; lane < wave.lanes(); ++lane) {
        unsigned __int128 column = 0;
        for (int k = 0; k < received; ++k) {
          const int from =
              how.source_lane(lane % reading_lanes, lane / reading_lanes * received + k);
          column |= (rows[from] >> lane % how.count * how.bits & low_bits(how.bits))
                    << k * how.bits;
        }
        for (int word = 0; word < received * how.bits / 32; ++word)
          wave.v[to + word].lane[lane] = u32(column >> 32 * word);
      }
    };
    const auto step = [=](Wave& wave) {
      if (wave.exec() == 0) return;
      if (wave.exec() != wave.all_lanes())
        throw Unmodelled(name + " with inactive lanes, which the manuals leave undefined");
      Places places;
      address.locate(wave, bytes, places);
      move(wave, places);
    };
    Access access = access_at(address, Access::Way::load, bytes);
    access.aim = [=](const Wave& wave, Places& places) {
      address.aim(wave, bytes, places);
      places.cut = wave.all_lanes() & ~low_bits(reading_lanes);
      std::ranges::fill(places.bytes_before_end, 0);
    };
    access.result = to;
    access.move = move;
    access.transposes = true;
    return Effect{
        .step = step, .touches_memory = true, .anatomy = described({.accesses = {access}})};
  });
}

}  // namespace

void add_transposing_loads(Table& t) {
  add_transposition(t, "ds_read_b64_tr_b16", {16, 4, in_tile_of_sixteen<4>}, 64);
  add_transposition(t, "ds_read_b64_tr_b8", {8, 8, in_tile_of_sixteen<8>}, 64);
  add_transposition(t, "ds_read_b96_tr_b6", {6, 16, in_tile_of_sixteen<16>}, 64);
  add_transposition(t, "ds_read_b64_tr_b4", {4, 16, in_tile_of_sixteen<16>}, 64);
  add_transposition(t, "global_load_tr_b128",
                    {16, 8, [](int lane, int k) { return lane / 8 * 8 + k; }}, 32);
  // Four lanes hold the first eight columns of four rows, and the next four lanes the other eight.
  add_transposition(
      t, "global_load_tr_b64",
      {8, 8, [](int lane, int k) { return lane / 16 * 16 + k / 4 * 8 + lane / 8 % 2 * 4 + k % 4; }},
      32);
}

}  // namespace hipsweep::isa
