// Checks a launch and spreads its blocks over the threads. Launches are synchronous.
// The interleaving of control.hpp is set here.
#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "sim/runtime/api.hpp"
#include "sim/runtime/control.hpp"
#include "sim/runtime/thread_pool.hpp"

namespace hipsweep::runtime {
namespace {

// On emu each resident work-item takes two of the 65,530 mappings that Linux allows a process.
constexpr unsigned kMaxResidentItems = 16384;
// Enough pieces for the threads to finish together, few enough that taking one costs nothing.
constexpr uint64_t kPiecesPerThread = 16;

// A cooperative grid may be as large as an MI300X holds, and not only as the CPU's threads do.
constexpr uint64_t kMostComputeUnits = 304;

thread_local std::optional<Interleaving> interleaving;

// The runner reports traps and missing models itself.
bool is_silent() { return std::getenv("HIPSWEEP_EMU_SILENT_TRAPS") != nullptr; }

bool fits(uint32_t blocks, uint32_t block_size) {
  const uint64_t items = uint64_t{blocks} * block_size;
  return items != 0 && items <= UINT32_MAX && block_size <= kMaxBlockSize;
}

// A program may have set the host's rounding mode, and -ffast-math makes the host flush subnormals.
// Neither reaches a GPU.
class DefaultArithmetic {
 public:
  DefaultArithmetic() { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultArithmetic() { _mm_setcsr(before_); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

 private:
  unsigned before_ = _mm_getcsr();
};

void run_blocks(const Kernel& kernel, const Dispatch& dispatch) {
  const DefaultArithmetic arithmetic;  // the pool's threads inherit it
  const uint64_t blocks = dispatch.block_count();
  if (blocks == 1 || thread_count() == 1 || interleaving || dispatch.cooperation != nullptr)
    return kernel.run(dispatch);
  const uint64_t piece = std::max<uint64_t>(1, blocks / (thread_count() * kPiecesPerThread));
  std::atomic<uint64_t> next = 0;
  std::once_flag refused;
  std::exception_ptr refusal;
  run_on_all_threads([&] {
    try {
      for (Dispatch part = dispatch; (part.first_block = next.fetch_add(piece)) < blocks;) {
        part.end_block = std::min(part.first_block + piece, blocks);
        kernel.run(part);
      }
    } catch (const Unmodelled&) {
      std::call_once(refused, [&] { refusal = std::current_exception(); });
    }
  });
  if (refusal) std::rethrow_exception(refusal);
}

// It is no finding, since a GPU refuses it too and the program may expect that. But one that does
// not look would seem to have been checked. An empty grid has nothing to check.
hipError_t refuse(const KernelCall& call, hipError_t error, const char* reason) {
  if (checking() == Checking::everything && call.grid.x != 0 && call.grid.y != 0 &&
      call.grid.z != 0) {
    say_once("a launch of " + call.kernel->name + " fails, and so is not checked: " + reason);
  }
  return failure(error);
}

}  // namespace

hipError_t check_launch(const KernelCall& call) {
  const auto& [kernel, grid, block, shared_bytes, arguments, is_cooperative] = call;
  if (kernel == nullptr) return failure(hipErrorInvalidDeviceFunction);
  const uint32_t block_size = block.x * block.y * block.z;
  if (!fits(grid.x, block.x) || !fits(grid.y, block.y) || !fits(grid.z, block.z) ||
      block_size > kMaxBlockSize) {
    return refuse(call, hipErrorInvalidConfiguration, "no GPU takes a block or grid of that size");
  }
  if (block_size > kernel->max_block_size)
    return refuse(call, hipErrorLaunchFailure, "the block exceeds the launch bounds");
  if (shared_bytes > shared_bytes_limit() - kernel->static_shared_bytes)
    return refuse(call, hipErrorInvalidValue, "it asks for more shared memory than the GPU has");
  if (arguments == nullptr && !kernel->argument_offsets.empty())
    return refuse(call, hipErrorInvalidValue, "it has no arguments");
  if (!is_cooperative) return hipSuccess;
  if (!runs_whole_grids()) return unsupported("a cooperative launch");
  const uint64_t most = kMostComputeUnits * resident_blocks(*kernel, int(block_size), shared_bytes);
  return require(uint64_t{grid.x} * grid.y <= most / grid.z, hipErrorCooperativeLaunchTooLarge);
}

hipError_t launch_checked(const KernelCall& call) {
  if (const hipError_t error = check_launch(call)) return error;
  const Kernel& kernel = *call.kernel;
  Dispatch dispatch{.grid = {call.grid.x, call.grid.y, call.grid.z},
                    .block = {call.block.x, call.block.y, call.block.z},
                    .dynamic_shared_bytes = uint32_t(call.shared_bytes),
                    .arguments = call.arguments,
                    .interleaving = interleaving ? &*interleaving : nullptr,
                    .stack_bytes = stack_bytes()};
  const uint64_t blocks = dispatch.block_count();
  GridState state{nullptr, 0, 1, 0, blocks * dispatch.block_size(), {}, uint32_t(blocks)};
  ScopedRange reachable;
  if (call.is_cooperative) {
    dispatch.cooperation = &state;
    reachable = scoped_range(&state, sizeof state, Memory::internal, "the grid's barrier");
  }
  try {
    run_blocks(kernel, dispatch);
  } catch (const Unmodelled& missing) {
    last_unmodelled = std::string(engine_name()) + " does not model " + missing.what();
    if (!is_silent()) {
      std::fprintf(stderr, "hipsweep %s: cannot run %s: not modelled: %s\n", engine_name(),
                   kernel.name.c_str(), missing.what());
      tell_exec(Outcome::kernel_not_run, kernel.name + " did not run: " + last_unmodelled);
    }
    return failure(hipErrorNotSupported);
  }
  static std::once_flag told;
  std::call_once(told, [] { tell_exec(Outcome::kernel_ran); });
  return hipSuccess;
}

void trap(Index3 block) {
  std::fflush(stdout);
  if (is_silent()) std::raise(SIGTRAP);
  std::fprintf(stderr, "hipsweep %s: a kernel trapped in block (%u, %u, %u)\n", engine_name(),
               block.x, block.y, block.z);
  std::abort();
}

}  // namespace hipsweep::runtime

extern "C" void hipsweep_emu_interleave(uint64_t seed, unsigned resident_work_items) {
  using namespace hipsweep::runtime;
  interleaving.reset();
  if (resident_work_items != 0)
    interleaving =
        Interleaving{std::mt19937_64(seed), std::min(resident_work_items, kMaxResidentItems)};
}
