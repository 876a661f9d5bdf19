// Runs a warp cell: each warp makes one call, and the host judges every lane that took part.
#include <algorithm>

#include "kinds/warp/cases.hpp"
#include "kinds/warp/group.hpp"
#include "oracle/exact/whole_reference.hpp"
#include "rule/named.hpp"
#include "runner/call/caller.hpp"
#include "runner/call/operand_text.hpp"
#include "runner/kind.hpp"
#include "runner/shares.hpp"

namespace hipsweep {
namespace {

constexpr u32 least_share = 128;  // of warps, for a thread

// A warp, and the result that each of its lanes must get, if any.
struct Case : Warp {
  std::vector<std::optional<u64>> want;
};

Lanes unpacked(const Parameter& parameter, u64 packed) {
  Lanes lanes(parameter.lanes);
  for (int lane = 0; lane < parameter.lanes; ++lane) {
    lanes[lane] = lane_of(parameter.format, packed, lane);
  }
  return lanes;
}

std::optional<Group> group_of(const Json& row) {
  if (!row.contains("tile")) return std::nullopt;
  return Group{row.at("tile"), row.value("scan", "")};
}

class WarpRun : Caller {
 public:
  explicit WarpRun(const Job& job) : Caller(job) {
    if (size_ != 32 && size_ != 64) throw DeviceError("warpSize is " + std::to_string(size_));
  }

  Record run() {
    const u64 total = first_added_ + added_warps(reference_, size_);
    if (job.flip) planted_ = job.flip->index % (total * size_);
    const u64 at_once = workspace.buffer_bytes / (size_ * sizeof(u64));
    for_tiles({0, total}, at_once, [&](u64 first, u32 count) {
      std::vector<Case> warps(count);
      in_shares(count, job.session.host_threads(count / least_share), [&](u32 begin, u32 end) {
        for (u32 i = begin; i < end; ++i) warps[i] = case_at(first + i);
        return end;
      });
      const std::vector<u64> results = call(warps);
      for (u64 i = 0; i < results.size(); ++i) {
        judge(warps[i / size_], first * size_ + i, results[i]);
      }
      if (job.level != Level::quick) job.progress(first, total);
    });
    record_.verdict = record_.wrong == 0                               ? "pass"
                      : signature_.rule.contract == Contract::standard ? "fail"
                                                                       : "diverges";
    for (const Finding& finding : job.findings) {
      if (!finding.witness.is_null() && record_.wrong == 0 && job.session.relaxed() == 0) {
        record_.right_witnesses.insert(finding.id);
      }
    }
    record_.details.update({{"undefined", undefined_},
                            {"warp_size", size_},
                            {"rule", rule()},
                            {"digest", hex(digest_, 16)},
                            {"added_digest", hex(added_digest_, 16)}});
    return std::move(record_);
  }

 private:
  std::string rule() const {
    const std::string lanes = !group_                       ? "the lanes in the mask"
                              : group_->scan.empty()        ? "the group's members, by rank"
                              : group_->scan == "inclusive" ? "the members up to this one"
                                                            : "the members before this one";
    return "'" + std::string(name_of(reference_)) + "' over " + lanes + ", bit for bit";
  }

  Case case_at(u64 index) const {
    const Parameter& operand = signature_.operands[0];
    const Format& format = signature_.rule.operand[0];
    Case warp{index < first_added_
                  ? warp_case(reference_, operand, size_, job.seed, index)
                  : added_warp(reference_, operand, size_, job.seed, index - first_added_),
              std::vector<std::optional<u64>>(size_)};
    if (group_) warp.mask = group_->admitted(warp.mask, size_);
    for (int lane = 0; lane < size_; ++lane) {
      if (!warp.has(lane)) continue;
      warp.want[lane] = group_ ? group_->result(reference_, format, warp, lane)
                               : warp_reference(reference_, format, warp, lane);
    }
    return warp;
  }

  std::vector<u64> call(const std::vector<Case>& warps) {
    Batch batch(signature_, warps.size() * size_);
    const auto buffer = [&](int k) {
      return signature_.operands[k].buffer(batch.operands[k].data());
    };
    const Buffer value = buffer(0), argument = buffer(1), width = buffer(2), mask = buffer(3);
    for (u32 i = 0; i < batch.count(); ++i) {
      const Warp& warp = warps[i / size_];
      for (int lane = 0; lane < value.lanes; ++lane) {
        value.store(i, lane, lane_of(signature_.operands[0].format, warp.value[i % size_], lane));
      }
      argument.store(i, 0, static_cast<u32>(warp.argument[i % size_]));
      width.store(i, 0, warp.width);
      mask.store(i, 0, warp.mask);
    }
    return results_of(kernel, batch, static_cast<int>(signature_.result.bytes()));
  }

  const Finding* explanation(const Warp& warp, int lane, u64 got) const {
    for (const Finding& finding : job.findings) {
      if (finding.model.is_null() || group_) continue;
      const auto fault = named<WarpFault>(finding.model.value("gives", ""));
      if (fault &&
          warp_reference(reference_, signature_.rule.operand[0], warp, lane, fault) == got) {
        return &finding;
      }
    }
    return nullptr;
  }

  // A reduction that the flags leave open is one that meets a value they assume away, or flush.
  bool is_left_open(const Warp& warp) const {
    const Format& format = signature_.rule.operand[0];
    const bool computes =
        reference_ == Reference::reduce_min || reference_ == Reference::reduce_max;
    return computes && std::ranges::any_of(warp.value, [&](u64 bits) {
             return is_assumed_away(job.session.relaxed(), format, bits) ||
                    may_flush(job.session.relaxed(), format, bits);
           });
  }

  void judge(const Case& warp, u64 index, u64 got) {
    const int lane = static_cast<int>(index % size_);
    const std::optional<u64>& want = warp.want[lane];
    if (index == planted_) {
      record_.details["planted"] = job.flip->apply(signature_.result.format.mask(), [&](u64 bits) {
        got ^= bits;
        return Flip::Seen{got, want && got != want, hex(got, 1)};
      });
    }
    if (!want || (got != *want && is_left_open(warp))) {
      ++undefined_;
      return;
    }
    ++record_.checked;
    if (got == *want) return;
    (index / size_ < first_added_ ? digest_ : added_digest_) += digest_of(index, got);
    const Finding* const finding = explanation(warp, lane, got);
    // Equal values have equal bits, but for NaNs and zeros.
    const bool is_special =
        finding != nullptr && finding->model.at("gives") == name_of(WarpFault::matches_by_value);
    record_.count_wrong(finding, is_special ? Impact::special : Impact::ordinary_value);
    if (record_.wants_example(finding)) record_.show(example(warp, index, got, *want), finding);
  }

  // `in` has the values of the lanes that took part.
  Json example(const Warp& warp, u64 index, u64 got, u64 want) const {
    const auto text = [](const Parameter& parameter, u64 packed) {
      return bits_text(parameter, unpacked(parameter, packed));
    };
    std::vector<std::string> values;
    for (int lane = 0; lane < size_; ++lane) {
      if (warp.has(lane)) values.push_back(text(signature_.operands[0], warp.value[lane]));
    }
    const int lane = static_cast<int>(index % size_);
    const Parameter& result = signature_.result;
    const std::string shuffle = !shuffles(reference_)
                                    ? ""
                                    : ", argument " + std::to_string(warp.argument[lane]) +
                                          ", width " + std::to_string(warp.width);
    return {{"in", values},
            {"got", text(result, got)},
            {"want", text(result, want)},
            {"index", index},
            {"lane", lane},
            {"argument", warp.argument[lane]},
            {"width", warp.width},
            {"mask", hex(warp.mask, size_ / 4)},
            {"text", "lane " + std::to_string(lane) + " of mask " + hex(warp.mask, size_ / 4) +
                         ", with " + text(signature_.operands[0], warp.value[lane]) + shuffle +
                         ", gave " + text(result, got) + ", want " + text(result, want) +
                         "; rule: " + rule()}};
  }

  Signature signature_ = signature_of(job);
  Reference reference_ = signature_.rule.reference;
  std::optional<Group> group_ = group_of(job.cell.descriptor);
  int size_ = static_cast<int>(ask(job.session.unit_kernel(job.cell, "warp_size"), 1).value_or(0));
  u64 first_added_ =
      ordered_warps(reference_, size_) + (job.level == Level::quick ? 1U << 8 : 1U << 13);
  Record record_{job.cell.id};
  u64 undefined_ = 0;
  u64 digest_ = 0;
  u64 added_digest_ = 0;
  std::optional<u64> planted_;
};

const Registration warp_kind("warp", {[](const Job& job) { return WarpRun(job).run(); }});

}  // namespace
}  // namespace hipsweep
