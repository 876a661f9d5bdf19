// The order check: message passing, and store buffering, between pairs of work-items in one scope.
// A relaxed load or store plays them too, where nothing is forbidden, to show what can be seen.
#include <map>

#include "inputs/random.hpp"
#include "runner/atomic/atomic_run.hpp"
#include "sweep/atomic_launch.hpp"

namespace hipsweep {
namespace {

constexpr const char* stale_message = "flag without message";
constexpr const char* neither_saw = "neither saw the other";
// A round that ends in one of these could not have shown a forbidden outcome.
constexpr const char* no_flag = "no flag yet";
constexpr const char* declined = "a weak compare-exchange declined";

// A lowered flag, a raised one, the operand that raises it, and one that leaves it lowered.
std::array<u128, 4> flag_values(const AtomicRule& rule) {
  const auto in_every_lane = [&](u64 bits) {
    u128 element = 0;
    for (int k = 0; k < rule.lanes; ++k) element |= rule.in_lane(bits, k);
    return element;
  };
  const u128 one = in_every_lane(nearest(rule.format, power_of_two(0)));
  const u128 two = in_every_lane(nearest(rule.format, power_of_two(1)));
  u128 lowered = 0;
  if (rule.operation == AtomicOperation::min || rule.operation == AtomicOperation::bit_and) {
    lowered = two;
  }
  const bool loads = rule.operation == AtomicOperation::load;
  return {lowered, loads ? one : element_after(rule, {lowered, one, lowered}), one, lowered};
}

// Partners stand as far apart as the scope lets them: in one wavefront, one block, or two.
u32 partner_distance(const AtomicSignature& signature) {
  return lesser(signature.scope_items(2 * atomic_block_size, atomic_block_size) / 2,
                atomic_block_size);
}

const char* outcome_of(LitmusTest test, u8 first, u8 second) {
  if (test == LitmusTest::message_passing) {
    if ((second & Litmus::saw_flag) == 0) return no_flag;
    return (second & Litmus::saw_message) != 0 ? "flag and message" : stale_message;
  }
  if ((first & second & Litmus::raised_flag) == 0) return declined;
  if ((first & second & Litmus::saw_flag) != 0) return "each saw the other";
  return ((first | second) & Litmus::saw_flag) != 0 ? "one saw the other" : neither_saw;
}

using Outcomes = std::map<const char*, u64>;

void play(AtomicRun& run, LitmusTest test, Outcomes& outcomes) {
  const AtomicSignature& signature = run.signature;
  const bool on_gpu = run.session.on_gpu();
  const u32 blocks = !on_gpu ? 2 : signature.is_pinned() ? 4 : 32;
  const u32 items = blocks * atomic_block_size;
  const std::size_t bytes = signature.rule.bytes();
  const std::array<u128, 4> values = flag_values(signature.rule);
  const u32 record_bytes = Litmus::flags_offset + greater<u32>(2 * Litmus::rounds * bytes, 128);

  AtomicStage& stage = run.session.atomic_stage();
  const auto [given, memory, reports] = stage.lay_out(
      signature.is_pinned(), {4 * bytes, items / 2 * record_bytes, items * Litmus::rounds});
  for (std::size_t k = 0; k < values.size(); ++k) std::memcpy(given + k * bytes, &values[k], bytes);
  std::memset(memory, 0, record_bytes);
  for (u32 flag = 0; flag < 2 * Litmus::rounds; ++flag) {
    std::memcpy(memory + Litmus::flags_offset + flag * bytes, values.data(), bytes);
  }
  for (u32 pair = 1; pair < items / 2; ++pair) {
    std::memcpy(memory + pair * record_bytes, memory, record_bytes);
  }
  stage.send_all();

  const Litmus litmus{{stage.on_device(memory), atomic_block_size / 2 * record_bytes},
                      test,
                      partner_distance(signature),
                      record_bytes,
                      on_gpu ? 32U : 4U,
                      stage.on_device(given),
                      stage.on_device(reports)};
  run.contend(run.kernel("_litmus"), {blocks, atomic_block_size}, litmus);
  stage.fetch_from(reports);
  for (u32 item = 0; item < items; ++item) {
    for (u32 round = 0; litmus.side(item) == 0 && round < Litmus::rounds; ++round) {
      ++outcomes[outcome_of(test, reports[item * Litmus::rounds + round],
                            reports[(item + litmus.distance) * Litmus::rounds + round])];
    }
  }
}

void check_test(AtomicRun& run, LitmusTest test, const char* name, const char* forbidden) {
  Outcomes outcomes;
  const int launches = run.request.level == Level::quick || !run.session.on_gpu() ? 1 : 64;
  for (int launch = 0; launch < launches; ++launch) {
    play(run, test, outcomes);
    run.request.progress(1, 1);
  }
  std::map<std::string, u64> by_name(outcomes.begin(), outcomes.end());
  u64 total = 0;
  for (const auto& [outcome, count] : by_name) {
    if (outcome != no_flag && outcome != declined) total += count;
  }
  const u64 violations = forbidden != nullptr ? by_name[forbidden] : 0;
  run.record.checked += total;
  run.checks.push_back({{"check", name},
                        {"checked", total},
                        {"wrong", 0},
                        {"outcomes", by_name},
                        {"forbidden", forbidden != nullptr ? Json(forbidden) : Json()}});
  if (violations == 0) return;
  run.count_wrong(
      name, {{"in", Json::array()},
             {"got", hex(violations, 1)},
             {"want", "0x0"},
             {"text", "the forbidden outcome '" + std::string(forbidden) + "' came " +
                          std::to_string(violations) + " times in " + std::to_string(total)}});
}

}  // namespace

void check_order(AtomicRun& run) {
  const std::string& order = run.signature.order;
  // A consume load orders only what depends on its value, and the message does not.
  const bool synchronises = order != "relaxed" && order != "consume";
  check_test(run, LitmusTest::message_passing, "message passing",
             synchronises ? stale_message : nullptr);
  if (order == "seq_cst" || order == "relaxed") {
    check_test(run, LitmusTest::store_buffering, "store buffering",
               order == "seq_cst" ? neither_saw : nullptr);
  }
  if (!run.session.on_gpu()) {
    run.record.details["ordering"] =
        run.session.toolchain().at("target").get<std::string>() +
        " runs work-items in turn on one CPU, and cannot show a GPU's memory ordering";
  }
}

}  // namespace hipsweep
