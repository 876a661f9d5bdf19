#include "kinds/mma/pipeline.hpp"

#include "kinds/mma/sift.hpp"

namespace hipsweep::mma {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
// Enough for the tables, and for the one call of the longest chain.
constexpr std::size_t least_bytes = 48 * mebibyte;
constexpr std::size_t alignment = 256;
// No result that is left unwritten may pass for a right one, such as an earlier cell's.
constexpr u8 spoilt = 0xA5;

}  // namespace

struct Pipeline::Memory {
  explicit Memory(bool on_gpu)
      : tile_bytes(on_gpu ? 160 * mebibyte : mebibyte),
        work_items(on_gpu ? 1 << 17 : 1),
        bytes(tile_bytes + least_bytes),
        tallies(work_items) {}

  std::size_t tile_bytes;
  u32 work_items;
  device::Array<u8> bytes;
  Tallies<Counts> tallies;
};

template <class T>
T* Pipeline::take(std::size_t count) {
  u8* const start = memory_.bytes.data() + taken_;
  taken_ += (count * sizeof(T) + alignment - 1) / alignment * alignment;
  if (taken_ > memory_.tile_bytes + least_bytes) {
    throw UsageError(job_.cell.id + ": one call is too large; give it a smaller shape");
  }
  return reinterpret_cast<T*>(start);
}

template <class T>
const T* Pipeline::upload(const std::vector<T>& values) {
  T* const copy = take<T>(values.size());
  if (!values.empty()) device::copy_to_device(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

Pipeline::Pipeline(const Job& job, const Instruction& instruction)
    : job_(job),
      memory_(job.session.memory<Memory>()),
      plan_(instruction.plan),
      sifts_(!instruction.elements.empty() && !job.is_plain) {
  std::size_t words = result_words();
  for (int role = 0; role < role_count; ++role) {
    words += word_count(plan_, role, 1);
  }
  const std::size_t factors = factor_count(plan_, role_a, 1) + factor_count(plan_, role_b, 1);
  const std::size_t bytes =
      words * sizeof(u32) + factors * (sizeof(Factor) + (plan_.is_wide() ? sizeof(WideFactor) : 0) +
                                       (sifts_ ? sizeof(Half) : 0));
  calls_at_once_ = static_cast<u32>(greater<std::size_t>(memory_.tile_bytes / bytes, 1));

  for (int role = 0; role < role_count; ++role) {
    Operand& operand = plan_.operand[role];
    const Tables& tables = instruction.tables.at(role);
    operand.pieces = upload(tables.pieces);
    operand.junk = upload(tables.junk);
    operand.offsets = upload(tables.offsets);
    operand.images = take<u32>(word_count(plan_, role, calls_at_once_));
  }
  for (const int side : {role_a, role_b}) {
    const u32 count = factor_count(plan_, side, calls_at_once_);
    plan_.factors[side] = take<Factor>(count);
    plan_.wide_factors[side] = take<WideFactor>(plan_.is_wide() ? count : 0);
    plan_.halves[side] = take<Half>(sifts_ ? count : 0);
  }
  set_outcomes(instruction.outcomes);
  plan_.elements = upload(instruction.elements);
  plan_.results = results_ = take<u32>(std::size_t{calls_at_once_} * result_words());
}

void Pipeline::set_outcomes(const std::vector<Outcome>& outcomes) {
  plan_.outcomes = upload(outcomes);
}

device::Shape Pipeline::shape_for(u32 places) const {
  return device::covering(lesser(places, memory_.work_items));
}

void Pipeline::make(u64 first, u32 calls) {
  const u32 fillers = job_.session.on_gpu() ? 32 : 1;
  device::launch(fill_, shape_for(image_count(plan_, role_a, calls) * fillers), plan_, first, calls,
                 fillers);
  device::fill(results_, spoilt, std::size_t{calls} * result_words() * sizeof(u32));
  const Operand* const operand = plan_.operand;
  device::launch(cell_, {calls, job_.cell.descriptor.at("lanes")}, operand[role_a].images,
                 operand[role_b].images, operand[role_c].images, operand[role_x].images,
                 operand[role_y].images, results_);
}

std::vector<u32> Pipeline::results_of(u32 call) const {
  std::vector<u32> words(result_words());
  device::copy_to_host(words.data(), results_ + call * words.size(), words.size() * sizeof(u32));
  return words;
}

void Pipeline::replace_results(u32 call, std::span<const u32> words) {
  device::copy_to_device(results_ + call * words.size(), words.data(), words.size_bytes());
}

void Pipeline::judge(u64 first, u32 calls) {
  device::launch(gather_, shape_for(factor_count(plan_, role_a, calls)), plan_, calls);
  const device::Shape shape =
      shape_for(sifts_ ? strip_count(plan_, calls) : calls << plan_.log_outcomes);
  device::launch(judge_, shape, plan_, first, calls, memory_.tallies.of(shape));
}

Counts Pipeline::collect() {
  return memory_.tallies.collect(job_.session.shared_kernel("kinds/mma", "fold"));
}

}  // namespace hipsweep::mma
