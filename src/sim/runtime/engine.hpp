// What the stand-in HIP runtime asks of whatever executes kernels: emu, or isa.
// A program is linked with one of the two, which defines the functions at the end.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/runtime/allocations.hpp"
#include "sim/runtime/dispatch.hpp"

namespace hipsweep::runtime {

// A kernel reached something that has no model. The message is its name.
struct Unmodelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The coordinates of the `index`-th point of a box, x fastest.
inline Index3 point_at(uint64_t index, const Index3& box) {
  if (index < box.x) return {uint32_t(index), 0, 0};
  const uint64_t row = index / box.x;
  return {uint32_t(index % box.x), uint32_t(row % box.y), uint32_t(row / box.y)};
}

struct Interleaving {
  std::mt19937_64 random;
  unsigned resident_items;
  uint64_t coins = 1;  // the top set bit counts them

  // Half of the time. Were it always, a compare-and-swap loop among n work-items would retry about
  // n times for each success.
  bool switches() {
    if (coins == 1) coins = random() | uint64_t{1} << 63;
    const bool heads = (coins & 1) != 0;
    coins >>= 1;
    return heads;
  }
  uint64_t below(uint64_t count) { return (random() >> 32) * count >> 32; }
};

// A launch, and the blocks of it that one thread is to run.
struct Dispatch {
  Index3 grid;
  Index3 block;
  uint32_t dynamic_shared_bytes;
  void* const* arguments;
  Interleaving* interleaving;        // if null, blocks run one by one
  uint32_t stack_bytes = 0;          // that the program asked for
  GridState* cooperation = nullptr;  // if there is one, all blocks run together
  uint64_t first_block = 0, end_block = block_count();

  [[nodiscard]] uint64_t block_count() const { return uint64_t{grid.x} * grid.y * grid.z; }
  [[nodiscard]] uint32_t block_size() const { return block.x * block.y * block.z; }
  [[nodiscard]] uint64_t resident_blocks() const {
    if (cooperation != nullptr) return end_block - first_block;
    const uint64_t wanted =
        interleaving != nullptr ? interleaving->resident_items / block_size() : 1;
    return std::clamp<uint64_t>(wanted, 1, end_block - first_block);
  }
  [[nodiscard]] DispatchPacket packet(uint32_t static_shared_bytes) const {
    return {.header = 0,
            .dimensions = 3,
            .block_size = {uint16_t(block.x), uint16_t(block.y), uint16_t(block.z)},
            .reserved = 0,
            .grid_size = {grid.x * block.x, grid.y * block.y, grid.z * block.z},
            .private_bytes = 0,
            .shared_bytes = static_shared_bytes + dynamic_shared_bytes};
  }
};

struct Kernel {
  std::string name;
  uint32_t max_block_size = 0;
  std::vector<uint64_t> argument_offsets;  // in a packed argument buffer
  // emu does not know these.
  std::vector<uint32_t> argument_sizes;
  uint32_t static_shared_bytes = 0, private_bytes = 0, registers = 0;

  virtual ~Kernel() = default;
  // Runs its blocks to their end on the calling thread, or throws Unmodelled.
  virtual void run(const Dispatch& dispatch) const = 0;
};

struct Variable {
  void* address;
  uint64_t bytes;
};

struct Module {
  std::string architecture;
  int wave_size = 0;
  std::map<std::string, Variable> variables;
  std::vector<ScopedRange> ranges;  // of its memory that kernels may reach

  virtual ~Module() = default;
  // Null if there is none of that name. It lasts as long as the module.
  virtual const Kernel* kernel(const std::string& name) = 0;
};

using Library = std::unique_ptr<void, int (*)(void*)>;

// Null unless the file holds kernels that were compiled as host C++.
std::unique_ptr<Module> open_native(const std::filesystem::path& file);

// Ends the process, as HIP does when a kernel traps.
[[noreturn]] void trap(Index3 block);

// Of the architectures for which a program has code, it runs the one that HIPSWEEP_ARCH names.
inline constexpr const char* kDefaultArchitecture = "gfx942";
inline std::optional<std::string> asked_architecture() {
  const char* const name = std::getenv("HIPSWEEP_ARCH");
  return name != nullptr && *name != '\0' ? std::optional<std::string>(name) : std::nullopt;
}

// "emu" or "isa".
const char* engine_name();
// Whether it can keep all blocks of a grid in flight, as a cooperative launch needs.
bool runs_whole_grids();
// Null if the file is not for this engine.
std::unique_ptr<Module> open_module(const std::filesystem::path& file);
// The code that clang embedded in a program. If that is not for this engine, an exception says why.
std::unique_ptr<Module> open_embedded(const void* code);

}  // namespace hipsweep::runtime
