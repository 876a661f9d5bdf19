#include "kinds/measured/meter.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "kinds/measured/formulas.hpp"
#include "runner/shares.hpp"

namespace hipsweep {
namespace {

// JSON has no infinity, so a figure may be text.
double figure(const Json& json) {
  return json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
}

Piece piece_of(const Json& piece) {
  const std::string gauge = piece.at("abs_of");
  return {.within = interval_of(piece.at("within")),
          .coordinate = piece.at("of"),
          .per_order = piece.at("per_order"),
          .allowed = {figure(piece.at("ulp")), figure(piece.at("abs")), figure(piece.at("rel"))},
          .ulp_per_unit = figure(piece.at("ulp_per_unit")),
          .absolute_per_unit = figure(piece.at("abs_per_unit")),
          .growing = piece.at("per"),
          .gauge = gauge == "angle"       ? Gauge::angle
                   : gauge == "amplitude" ? Gauge::amplitude
                                          : Gauge::result,
          .is_borrowed = piece.at("borrowed")};
}

// isa runs a cell once for each chip, so the exact values of one function are kept for a while.
Measure measure_by_mpfr(const Ruler& ruler, const Point& point, u64 got) {
  const auto same_function = [](const Ruler& a, const Ruler& b) {
    return a.reference == b.reference && a.result == b.result &&
           std::ranges::equal(a.operand, b.operand);
  };
  using Values = std::map<std::array<u64, max_coordinates>, Exact>;
  static Kept<Ruler, Values, decltype(same_function)> functions(1);
  Values& kept = functions.of(ruler, 1, [] { return Values(); });
  if (kept.size() > 1U << 15) kept.clear();
  const auto key = std::to_array(point.at);
  auto found = kept.find(key);
  if (found == kept.end()) found = kept.emplace(key, exact_value(ruler, point)).first;
  return measure_against(ruler.result, got, found->second);
}

}  // namespace

Interval interval_of(const Json& ends) { return {figure(ends.at(0)), figure(ends.at(1))}; }

Point point_of(const Batch& batch, u32 call) {
  Point point{};
  u64* coordinate = point.at;
  for (std::size_t k = 0; k < batch.operands.size(); ++k) {
    coordinate = std::ranges::copy(batch.operand(call, k), coordinate).out;
  }
  return point;
}

Signature measured_signature(const Job& job) {
  Signature signature = signature_of(job);
  const Json& row = job.cell.descriptor;
  Ruler& ruler = signature.ruler.emplace();
  ruler.reference = signature.rule.reference;
  ruler.result = signature.result.format;
  ruler.relaxed = job.session.relaxed();
  ruler.holds_zeros = ruler.reference != Reference::own && !is_complex(ruler.reference);
  ruler.has_domain = row.contains("domain");
  for (std::size_t k = 0; k < signature.operands.size(); ++k) {
    for (int lane = 0; lane < signature.operands[k].lanes; ++lane) {
      if (ruler.has_domain) ruler.domain[ruler.coordinates] = interval_of(row.at("domain").at(k));
      ruler.operand[ruler.coordinates++] = signature.operands[k].format;
    }
  }
  const Json& bounds = row.at("bounds");
  const bool is_fast = (ruler.relaxed & (relaxed::approximates | relaxed::reassociates)) != 0 ||
                       ((ruler.relaxed & relaxed::divides) != 0 && ruler.result == binary32());
  const Json& bound = (is_fast ? bounds.at("fast") : bounds)
                          .at(job.session.toolchain().at("platform").get<std::string>());
  signature.formula = bound.at("text");
  for (const Json& piece : bound.at("pieces")) ruler.piece[ruler.pieces++] = piece_of(piece);
  return signature;
}

Meter::Meter(const Job& job, const Signature& signature)
    : Caller(job, "kinds/measured"), ruler(signature.ruler.value()), signature_(signature) {
  if (ruler.reference != Reference::own) return;
  // Flags must not reach a reference, so the probe builds its unit once more without them.
  reference_kernel = job.kernel("_reference", job.session.relaxed() != 0 ? ".plain" : "");
}

Batch Meter::batch_of(std::span<const Point> points) const {
  Batch batch(signature_, points.size());
  const Calls calls = batch.calls();
  for (u32 call = 0; call < batch.count(); ++call) {
    const u64* coordinate = points[call].at;
    for (const Buffer& operand : std::span(calls.operand, calls.operands)) {
      for (int lane = 0; lane < operand.lanes; ++lane) operand.store(call, lane, *coordinate++);
    }
  }
  return batch;
}

std::vector<u64> Meter::call(void* entry, int result_bytes, std::span<const Point> points) {
  std::vector<u64> results;
  for_tiles({0, points.size()}, capacity(), [&](u64 first, u32 count) {
    const Batch batch = batch_of(points.subspan(first, count));
    std::ranges::copy(results_of(entry, batch, result_bytes), std::back_inserter(results));
  });
  return results;
}

std::vector<u64> Meter::results_at(std::span<const Point> points) {
  std::vector<u64> results = call(kernel, ruler.result.bytes(), points);
  for (std::size_t i = 0; planted && i < points.size(); ++i) {
    if (std::ranges::equal(points[i].at, planted->first.at)) results[i] = planted->second;
  }
  return results;
}

std::vector<Reading> Meter::measured(std::span<const Point> points, std::span<const u64> results) {
  std::vector<u64> given;
  if (reference_kernel != nullptr) given = call(reference_kernel, sizeof(double), points);
  constexpr u32 least_share = 256;
  const auto count = static_cast<u32>(points.size());
  const u32 threads = job.session.host_threads(count / least_share);
  std::vector<Reading> readings(count);
  in_shares(count, threads, [&](u32 begin, u32 end) {
    for (u32 i = begin; i < end; ++i) {
      Reading& reading =
          readings[i] = {points[i], results[i], {not_judged(), false, 0, 0, 0}, {}, -1};
      if (is_in_domain(ruler, reading.point)) {
        reading.measure =
            !given.empty() ? measure_against(ruler.result, reading.got, same_bits<double>(given[i]))
            : threads > 1
                ? measure_against(ruler.result, reading.got, exact_value(ruler, points[i]))
                : measure_by_mpfr(ruler, reading.point, reading.got);
      }
      reading.outcome = assess(ruler, reading.point, reading.got, reading.measure);
    }
    return end;
  });
  return readings;
}

std::vector<Reading> Meter::read(std::span<const Point> points, std::span<const u64> results) {
  std::vector<Reading> readings = measured(points, results);
  if (excuses.empty()) return readings;
  // A recurrence starts from the function's own results, which must themselves be right.
  const auto starts_of = [&](const Reading& reading) {
    return reading.outcome.wrong ? starting_points(ruler, reading.point) : std::vector<Point>();
  };
  std::vector<Point> origins;
  for (const Reading& reading : readings) {
    std::ranges::copy(starts_of(reading), std::back_inserter(origins));
  }
  const std::vector<Reading> starts = measured(origins, results_at(origins));
  auto start = starts.begin();
  for (Reading& reading : readings) {
    if (!reading.outcome.wrong) continue;
    std::vector<u64> right_starts;
    for (std::size_t left = starts_of(reading).size(); left != 0; --left, ++start) {
      if (!start->outcome.wrong) right_starts.push_back(start->got);
    }
    u64 followed = 0;
    for (std::size_t which = 0; which < excuses.size(); ++which) {
      if (follows(excuses[which], ruler, reading.point, right_starts, reading.got)) {
        followed |= u64{1} << which;
      }
    }
    reading.model = covering_excuse(excuses.data(), static_cast<int>(excuses.size()), followed,
                                    ruler, reading.point, reading.got, reading.measure);
  }
  return readings;
}

void Meter::enter(Batch& batch, u32 call, const Reading& reading) const {
  signature_.result.buffer(batch.results.data()).store(call, 0, reading.got);
  batch.judgements[call] = {reading.outcome.judged ? reading.measure.expected : not_judged(),
                            reading.outcome.wrong, reading.outcome.diverges, reading.model,
                            impact_of(ruler, reading.point, reading.got, reading.measure)};
  batch.errors.resize(batch.count());
  batch.errors[call] = reading.outcome.finite ? reading.measure.ulp : NAN;
}

void Meter::evaluate(Batch& batch) {
  std::vector<Point> points(batch.count());
  for (u32 call = 0; call < batch.count(); ++call) points[call] = point_of(batch, call);
  u32 call = 0;
  for (const Reading& reading : read(points)) enter(batch, call++, reading);
}

Batch Meter::shown(const Reading& reading) const {
  Batch batch = batch_of({&reading.point, 1});
  enter(batch, 0, reading);
  return batch;
}

}  // namespace hipsweep
