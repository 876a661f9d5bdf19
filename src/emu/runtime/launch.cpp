// Spreads a launch's blocks over the threads, and runs those that need no fibers.
// See launch.hpp.
#include "emu/runtime/launch.hpp"

#include <algorithm>

#include "emu/control.hpp"
#include "emu/runtime/fibers.hpp"
#include "emu/runtime/thread_pool.hpp"

namespace hipsweep::emu {
namespace {

// Each resident work-item takes two of the 65,530 mappings that Linux allows a process.
constexpr unsigned kMaxResidentItems = 16384;
// Enough pieces for the threads to finish together, few enough that taking one costs nothing.
constexpr uint64_t kPiecesPerThread = 16;

thread_local std::optional<Interleaving> interleaving;

void run_as_calls(const Launch& launch, uint64_t first_block, uint64_t end_block) {
  thread_local SharedBuffer shared;
  WorkItem item = launch.prototype();
  item.shared = shared.reserve(item.shared_bytes);
  current_item = &item;
  const uint32_t calls_in_row = launch.kernel.schedule == Schedule::kRows ? 1 : launch.block.x;
  for (uint64_t block = first_block; block < end_block; ++block) {
    item.block = point_at(block, launch.grid);
    for (uint32_t z = 0; z < launch.block.z; ++z) {
      for (uint32_t y = 0; y < launch.block.y; ++y) {
        for (uint32_t x = 0; x < calls_in_row; ++x) {
          item.thread = {x, y, z};
          launch.kernel.entry(&item, launch.arguments);
        }
      }
    }
  }
  current_item = nullptr;
}

void run_blocks(const Launch& launch, uint64_t first_block, uint64_t end_block) {
  const Schedule schedule = launch.kernel.schedule;
  if (schedule == Schedule::kCooperative || (schedule == Schedule::kInterleaved && interleaving)) {
    run_on_fibers(launch, first_block, end_block, interleaving ? &*interleaving : nullptr);
  } else {
    run_as_calls(launch, first_block, end_block);
  }
}

}  // namespace

WorkItem Launch::prototype() const {
  WorkItem item{};
  const uint16_t size[] = {uint16_t(block.x), uint16_t(block.y), uint16_t(block.z)};
  std::ranges::copy(size, item.implicit.block_size);
  std::ranges::copy(size, item.packet.block_size);
  item.implicit.block_count = grid;
  item.packet.grid_size = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
  item.implicit.dimensions = item.packet.dimensions = 3;
  item.implicit.dynamic_shared_bytes = dynamic_shared_bytes;
  item.shared_bytes = item.packet.shared_bytes = shared_bytes();
  return item;
}

void run(const Launch& launch) {
  const uint64_t blocks = launch.block_count();
  if (blocks == 1 || thread_count() == 1 || interleaving) return run_blocks(launch, 0, blocks);

  const uint64_t piece = std::max<uint64_t>(1, blocks / (thread_count() * kPiecesPerThread));
  std::atomic<uint64_t> next = 0;
  run_on_all_threads([&] {
    for (uint64_t first = next.fetch_add(piece); first < blocks; first = next.fetch_add(piece)) {
      run_blocks(launch, first, std::min(first + piece, blocks));
    }
  });
}

}  // namespace hipsweep::emu

extern "C" void hipsweep_emu_interleave(uint64_t seed, unsigned resident_work_items) {
  using namespace hipsweep::emu;
  interleaving.reset();
  if (resident_work_items != 0)
    interleaving =
        Interleaving{std::mt19937_64(seed), std::min(resident_work_items, kMaxResidentItems)};
}
