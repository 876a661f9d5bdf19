// The contention and neighbour checks: launches a cell on schedules, and words what the oracle
// finds. Every launch also compares the bytes around its targets, which nothing may change.
#include "oracle/atomic_contention.hpp"

#include <atomic>
#include <latch>
#include <thread>

#include "inputs/random.hpp"
#include "runner/atomic/atomic_run.hpp"
#include "runner/atomic/atomic_schedule.hpp"
#include "runner/core/errors.hpp"
#include "sweep/atomic_launch.hpp"

namespace hipsweep {
namespace {

constexpr u32 short_calls = 4096;
constexpr u32 long_calls = 1U << 17;
constexpr u32 host_calls = 256;

u128 read_element(const u8* place, int bytes) {
  u128 element = 0;
  std::memcpy(&element, place, bytes);
  return element;
}

template <class Word>
u128 update_on_host(u8* place, const AtomicRule& rule, const AtomicStep& step) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(place));
  Word old = word.load();
  while (!word.compare_exchange_weak(
      old, static_cast<Word>(element_after(rule, {old, step.operand, step.compare})))) {
  }
  return old;
}

u128 update_on_host(u8* place, const AtomicRule& rule, const AtomicStep& step) {
  return rule.bytes() == 2   ? update_on_host<u16>(place, rule, step)
         : rule.bytes() == 4 ? update_on_host<u32>(place, rule, step)
                             : update_on_host<u64>(place, rule, step);
}

AtomicRule with_operation(AtomicRule rule, AtomicOperation operation) {
  rule.operation = operation;
  return rule;
}

class ContendedLaunch {
 public:
  ContendedLaunch(AtomicRun& run, ContentionPlan plan)
      : run_(run),
        rule_(run.signature.rule),
        plan_(std::move(plan)),
        schedule_(make_schedule(rule_, plan_, run.seed())),
        partnered_(!rule_.updates() && plan_.addresses != Addresses::adjacent) {}

  void check() {
    launch();
    std::vector<bool> stores;
    for (u32 call = 0; partnered_ && call < schedule_.steps.size(); ++call) {
      stores.push_back(is_store(call));
    }
    const ContentionVerdict verdict = partnered_ ? judge_loads_and_stores(schedule_, stores, last_)
                                                 : judge_steps(rule_, schedule_, last_);
    run_.record.checked += schedule_.steps.size();
    run_.checks.push_back(summary(verdict));
    if (!verdict.faults.empty()) report(verdict.faults);
    report_changed_gaps();
    run_.request.progress(1, 1);
  }

 private:
  u32 device_calls() const { return plan_.items * plan_.steps; }
  u32 slot(u32 item, u32 step) const {
    return AtomicSteps::slot(item / plan_.block_size, item % plan_.block_size, step,
                             plan_.block_size, plan_.steps);
  }
  bool is_store(u32 call) const {
    return AtomicSteps::is_store_turn(schedule_.steps[call].worker, call % plan_.steps);
  }

  void launch() {
    AtomicStage& stage = run_.session.atomic_stage();
    const std::size_t calls = device_calls();
    const int bytes = rule_.bytes();
    const auto [offsets, operands, returned, swapped, memory] =
        stage.lay_out(run_.signature.is_pinned(),
                      {calls * sizeof(u32), calls * bytes, calls * bytes, calls, schedule_.bytes});
    for (u32 item = 0, call = 0; item < plan_.items; ++item) {
      for (u32 step = 0; step < plan_.steps; ++step, ++call) {
        const AtomicStep& taken = schedule_.steps[call];
        const std::size_t at = slot(item, step);
        reinterpret_cast<u32*>(offsets)[at] = schedule_.offsets[taken.location];
        std::memcpy(operands + at * bytes, &taken.operand, bytes);
      }
    }
    // A call that is never made must not look like the last launch's.
    std::memset(returned, 0xA5, calls * bytes);
    fill(memory);
    stage.send_all();

    const u32 blocks = plan_.items / plan_.block_size;
    const AtomicSteps table{{stage.on_device(memory), schedule_.bytes / blocks},
                            plan_.steps,
                            reinterpret_cast<const u32*>(stage.on_device(offsets)),
                            stage.on_device(operands),
                            nullptr,
                            stage.on_device(returned),
                            stage.on_device(swapped),
                            partnered_};
    if (run_.signature.memory == "shared" && table.memory.window_bytes > atomic_window_limit) {
      throw UsageError(run_.cell.id + " needs too much shared memory; give it a smaller width");
    }
    {
      const std::jthread host = start_host(memory + schedule_.offsets[0]);
      run_.contend(run_.kernel(), {blocks, plan_.block_size}, table);
    }
    stage.fetch_from(returned);
    read_back(returned, swapped, memory);
  }

  void fill(u8* memory) {
    Random random(run_.seed(), 1);
    for (u32 at = 0; at < schedule_.bytes; at += sizeof(u64)) {
      const u64 noise = random.bits();
      std::memcpy(memory + at, &noise, sizeof noise);
    }
    for (const u32 offset : schedule_.offsets) {
      std::memcpy(memory + offset, &schedule_.start, rule_.bytes());
    }
    gaps_before_.assign(memory, memory + schedule_.bytes);
  }

  // Before each step the thread lets the device change the value, for as long as the launch lasts.
  std::jthread start_host(u8* place) {
    if (plan_.host_steps == 0) return {};
    std::jthread thread([this, place](const std::stop_token& launch_ended) {
      const AtomicRule loading = with_operation(rule_, AtomicOperation::load);
      const AtomicRule storing = with_operation(rule_, AtomicOperation::store);
      host_is_ready_.count_down();
      u128 seen = 0;
      u128 left = schedule_.start;
      for (u32 call = device_calls(); call < schedule_.steps.size(); ++call) {
        while (!launch_ended.stop_requested() && update_on_host(place, loading, {}) == left) {
        }
        AtomicStep& step = schedule_.steps[call];
        step.compare = seen;
        const AtomicRule& rule = !partnered_ ? rule_ : is_store(call) ? storing : loading;
        seen = step.returned = update_on_host(place, rule, step);
        step.swapped = step.returned == step.compare;
        host_interleaved_ += call != device_calls() && seen != left ? 1 : 0;
        left = element_after(rule, {seen, step.operand, step.compare});
      }
    });
    host_is_ready_.wait();
    return thread;
  }

  void read_back(const u8* returned, const u8* swapped, const u8* memory) {
    const int bytes = rule_.bytes();
    for (u32 item = 0, call = 0; item < plan_.items; ++item) {
      u128 seen = 0;
      for (u32 step = 0; step < plan_.steps; ++step, ++call) {
        AtomicStep& taken = schedule_.steps[call];
        const std::size_t at = slot(item, step);
        taken.compare = seen;
        seen = taken.returned = read_element(returned + at * bytes, bytes);
        taken.swapped = swapped[at] != 0;
      }
    }
    gaps_after_.assign(memory, memory + schedule_.bytes);
    for (const u32 offset : schedule_.offsets) {
      last_.push_back(read_element(memory + offset, bytes));
      std::memcpy(&gaps_after_[offset], &schedule_.start, bytes);
    }
  }

  Json summary(const ContentionVerdict& verdict) const {
    Json json{{"check", plan_.name},
              {"checked", schedule_.steps.size()},
              {"wrong", 0},
              {"threads", plan_.items},
              {"addresses", schedule_.offsets.size()}};
    if (rule_.returns || partnered_) {
      json["changing"] = verdict.changing;
      if (plan_.steps > 1 && plan_.addresses <= Addresses::several) {
        json["interleaved"] = verdict.interleaved;
      }
    }
    if (plan_.host_steps != 0) json["host_interleaved"] = host_interleaved_;
    if (!plan_.operands.empty()) json["last"] = run_.signature.text(last_[0]);
    return json;
  }

  std::string describe(const ContentionFault& fault, u128 serial_end) const {
    const AtomicSignature& signature = run_.signature;
    const std::string value = fault.lane < 0
                                  ? signature.text(fault.value)
                                  : hex(static_cast<u64>(fault.value), rule_.format.width / 4) +
                                        " in lane " + std::to_string(fault.lane);
    switch (fault.broken) {
      case Broken::total: return "ends as " + value + ", want " + signature.text(serial_end);
      case Broken::swap_flag: return "a call that found " + value + " gave the wrong success flag";
      case Broken::unwritten: return value + " was loaded or left there, but no step stored it";
      default: break;
    }
    if (fault.made == fault.found)
      return "no chain of steps leads from the first value to " + value;
    return "no serial order explains it: " + value + " was found there " +
           std::to_string(fault.found) + " times, but put there " + std::to_string(fault.made) +
           " times";
  }

  // `want` is where one legal order ends. A call that is known to return the new value leaves no
  // history to follow, but where all orders end alike, it must still end there.
  void report(const std::vector<ContentionFault>& faults) {
    const std::vector<u128> ends = serial_ends(rule_, schedule_);
    for (const ContentionFault& fault : faults) {
      const u128 end = ends[fault.location];
      const bool ends_right =
          fault.broken == Broken::history && commutes(rule_) && last_[fault.location] == end;
      run_.count_wrong(
          plan_.name,
          {{"in", Json::array()},
           {"got", run_.signature.text(last_[fault.location])},
           {"want", run_.signature.text(end)},
           {"first", run_.signature.text(schedule_.start)},
           {"lane", greater(fault.lane, 0)},
           {"text", "address " + std::to_string(fault.location) + ": " + describe(fault, end)}},
          ends_right ? AtomicFault::returns_new : AtomicFault::other);
    }
  }

  void report_changed_gaps() {
    if (gaps_after_ == gaps_before_) return;
    // Apart from a broken history, so that an entry drafted for that does not excuse this too.
    run_.digest += mix(golden_step * run_.checks.size());
    const auto [got, want] = std::ranges::mismatch(gaps_after_, gaps_before_);
    run_.count_wrong("neighbours",
                     {{"in", Json::array()},
                      {"got", hex(*got, 2)},
                      {"want", hex(*want, 2)},
                      {"text", "byte " + std::to_string(got - gaps_after_.begin()) +
                                   ", which is beside a target, changed from " + hex(*want, 2) +
                                   " to " + hex(*got, 2)}},
                     fault_of_gaps());
  }

  AtomicFault fault_of_gaps() const {
    if (!rule_.suspects_neighbour) return AtomicFault::other;
    std::vector<u8> expected = gaps_before_;
    for (const u32 target : schedule_.offsets) {
      const u32 neighbour = target ^ 2;
      const u128 after = read_element(&gaps_after_[neighbour], 2);
      if (is_after_adding_zero(rule_, read_element(&gaps_before_[neighbour], 2), after)) {
        std::memcpy(&expected[neighbour], &after, 2);
      }
    }
    return expected == gaps_after_ ? AtomicFault::adds_zero_to_neighbour : AtomicFault::other;
  }

  AtomicRun& run_;
  AtomicRule rule_;
  ContentionPlan plan_;
  AtomicSchedule schedule_;
  bool partnered_;
  std::latch host_is_ready_{1};
  u32 host_interleaved_ = 0;  // steps of the host that found the device had been there since
  std::vector<u128> last_;
  std::vector<u8> gaps_before_, gaps_after_;  // all of memory, with `start` at each target
};

ContentionPlan plan_of(const AtomicSignature& signature, std::string name, Addresses addresses,
                       u32 calls, u32 steps, u32 block_size = atomic_block_size) {
  steps = greater(steps, signature.width);
  const u32 items = greater(calls / steps, addresses == Addresses::own ? 1 : block_size);
  block_size = lesser(block_size, items);
  return {std::move(name), addresses,  items,
          steps,           block_size, signature.scope_items(items, block_size)};
}

// A wide cell takes more steps, and still needs two blocks.
u32 at_least_two_blocks(const AtomicSignature& signature, u32 calls) {
  return greater(calls, 2 * atomic_block_size * signature.width);
}

// A compare-exchange loop takes time with the square of its contenders. Across the bus, thousands
// of them take seconds.
ContentionPlan one_address_plan(const AtomicSignature& signature, std::string name) {
  const bool few = signature.is_pinned();
  return plan_of(signature, std::move(name), Addresses::one,
                 at_least_two_blocks(signature, few ? short_calls / 4 : short_calls), few ? 4 : 2);
}

// A case on one address needs a scope that holds a whole block, and then takes the largest block.
std::optional<ContentionPlan> case_plan(const AtomicSignature& signature, const AtomicCase& given) {
  constexpr u32 largest_block = 1024;
  const u32 reach = signature.scope_items(given.calls + 1, largest_block);
  if (given.shares_address && reach < largest_block) return std::nullopt;
  ContentionPlan plan =
      !given.shares_address ? plan_of(signature, given.name, Addresses::own, given.calls, 1)
      : reach > given.calls ? plan_of(signature, given.name, Addresses::one, given.calls, 1)
                            : plan_of(signature, given.name, Addresses::one, given.calls,
                                      given.calls / largest_block, largest_block);
  plan.operands = given.operands;
  plan.start = given.start;
  return plan;
}

void contend_with_host(AtomicRun& run) {
  std::string obstacle;
  if (!run.signature.is_pinned()) {
    obstacle = "the host cannot reach this memory; the pinned cell tries it";
  } else if (!run.session.device()->host_native_atomics) {
    obstacle = "the device does not report native host atomics";
  } else if (run.promise.reach != Reach::system) {
    obstacle = run.promise.reason;
  } else if (run.signature.rule.bytes() > 8) {
    obstacle = "the host's side has no 128-bit atomic";
  }
  if (!obstacle.empty()) {
    run.record.details["host_thread"] = "not tried: " + obstacle;
    return;
  }
  ContentionPlan plan = one_address_plan(run.signature, "with a host thread");
  plan.host_steps = host_calls;
  ContendedLaunch(run, std::move(plan)).check();
  const bool overlapped = run.checks.back().at("host_interleaved") != 0;
  run.record.details["host_thread"] =
      overlapped ? "contended" : "took part, but its steps did not fall among the device's";
}

}  // namespace

void check_contention(AtomicRun& run) {
  const AtomicSignature& signature = run.signature;
  const AtomicRule& rule = signature.rule;
  const auto launch = [&](const char* name, Addresses addresses, u32 calls, u32 steps) {
    ContendedLaunch(run, plan_of(signature, name, addresses, calls, steps)).check();
  };
  ContendedLaunch(run, one_address_plan(signature, "one address")).check();
  launch("several addresses", Addresses::several, at_least_two_blocks(signature, short_calls), 4);
  launch("neighbours", Addresses::adjacent, at_least_two_blocks(signature, short_calls / 2), 8);
  if (signature.is_plain() || (run.request.level != Level::quick && !signature.is_pinned())) {
    // On one address, a 16-bit sum soon rounds its terms away, and these others soon settle.
    const bool keeps_changing =
        rule.format.width > 16 &&
        (rule.is_sum() || !commutes(rule) || rule.operation == AtomicOperation::bit_xor);
    launch("long run", keeps_changing ? Addresses::one : Addresses::several, long_calls,
           keeps_changing ? 16 : 4);
  }
  for (const AtomicCase& given : signature.cases) {
    if (std::optional<ContentionPlan> plan = case_plan(signature, given)) {
      ContendedLaunch(run, *std::move(plan)).check();
    }
  }
  if (signature.scope == "system") contend_with_host(run);
}

}  // namespace hipsweep
