#include "runner/call/caller.hpp"

#include "runner/benchmark.hpp"
#include "runner/call/manifest.hpp"
#include "runner/hardware.hpp"

namespace hipsweep {

Signature signature_of(const Job& job, const std::string& result_type, const std::string& compute) {
  return read_signature(job.cell.manifest, job.cell.descriptor,
                        job.session.toolchain().at("platform") == "nvidia", result_type, compute,
                        job.session.relaxed());
}

bool DrawsAlike::operator()(const Segment& first, const Segment& second) const {
  const Space& a = first.space;
  const Space& b = second.space;
  const auto same_column = [](const Column& x, const Column& y) {
    return x.format == y.format && x.packed_lanes == y.packed_lanes &&
           x.only_listed == y.only_listed;
  };
  return a.sample == b.sample && a.sample.target.largest == b.sample.target.largest &&
         a.index_bits == b.index_bits && a.columns == b.columns &&
         std::ranges::equal(a.column, b.column, same_column) && first.lists == second.lists;
}

Caller::Caller(const Job& job, const char* folder)
    : job(job), workspace(job.session.memory<Workspace>()), kernel(job.kernel()), folder_(folder) {}

// Parts of a large plan begin at multiples of 2^16, which suits compiled kernels.
Range Caller::range(u64 calls) const {
  return job.range(calls, calls >> 16 >= job.parts ? 1U << 16 : 1);
}

device::Shape Caller::shape_for(u32 count) const {
  const u32 most = job.work_items != 0 ? job.work_items : workspace.work_items;
  return device::covering(std::min({count, most, workspace.tally_count}));
}

Calls Caller::placed(Calls calls) const {
  calls.result.data = workspace.results.data();
  for (int k = 0; k < calls.operands; ++k) calls.operand[k].data = workspace.operands[k].data();
  return calls;
}

void Caller::launch(void* entry, u32 count, void* results) const {
  const auto operand = [&](int k) -> const void* { return workspace.operands[k].data(); };
  void* const result = results != nullptr ? results : workspace.results.data();
  if (job.session.on_host()) {
    using Function = void(const void*, const void*, const void*, const void*, void*, unsigned);
    reinterpret_cast<Function*>(entry)(operand(0), operand(1), operand(2), operand(3), result,
                                       count);
  } else {
    const auto make = [&] {
      device::launch(entry, device::covering(std::max(count, 1U)), operand(0), operand(1),
                     operand(2), operand(3), result, count);
    };
    launch_comparing(make, {static_cast<u8*>(result), workspace.buffer_bytes});
  }
}

void Caller::spoil_results(std::size_t bytes) const {
  device::fill(workspace.results.data(), 0xA5, bytes);
}

void Caller::send_operands(const Batch& batch) const {
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    workspace.operands[k].write(batch.operands[k]);
  }
}

void Caller::fetch_operands(Batch& batch) const {
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    batch.operands[k] = workspace.operands[k].read(batch.operands[k].size());
  }
}

std::vector<u64> Caller::results_of(void* entry, const Batch& batch, int result_bytes) const {
  const std::size_t size = std::size_t{batch.count()} * result_bytes;
  send_operands(batch);
  spoil_results(size);
  launch(entry, batch.count());
  std::vector<u8> bytes = workspace.results.read(size);
  const Buffer words{bytes.data(), result_bytes, 1};
  std::vector<u64> results(batch.count());
  for (u32 call = 0; call < batch.count(); ++call) results[call] = words.load(call, 0);
  return results;
}

std::optional<u32> Caller::ask(void* entry, u32 count) const {
  u32 word = 0;
  spoil_results(sizeof word);
  launch(entry, count);
  device::copy_to_host(&word, workspace.results.data(), sizeof word);
  return word != 0xA5A5A5A5 ? std::optional(word) : std::nullopt;
}

void Caller::require_accounted(const Tally& total, u64 inputs) const {
  if (total.checked + total.undefined != inputs)
    job.disagree("the sweep did not account for every input");
}

Json Caller::timed(const Json& request, const std::function<Tally()>& sweep) const {
  constexpr std::array names{"plain", "fast", "compiled", "streamed", "linked"};
  Tally tally{};
  double least = 0;
  for (int repeat = 0; repeat < request.value("repeats", 1); ++repeat) {
    const double start = now(job.session.on_gpu());
    tally = sweep();
    const double seconds = now(job.session.on_gpu()) - start;
    least = repeat == 0 ? seconds : std::min(least, seconds);
  }
  return {{"checked", tally.checked},
          {"wrong", tally.wrong},
          {"seconds", least},
          {"way", names.at(static_cast<std::size_t>(way))}};
}

}  // namespace hipsweep
