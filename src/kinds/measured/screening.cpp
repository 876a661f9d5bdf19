// Runs a math function of one operand on every encoding. The filter judges on the device, and MPFR
// takes the close calls and checks the filter on a seeded sample.
#include <algorithm>
#include <cmath>

#include "kinds/measured/cases.hpp"
#include "kinds/measured/meter.hpp"
#include "kinds/measured/screen.hpp"
#include "rule/named.hpp"
#include "runner/call/compiled.hpp"

namespace hipsweep {
namespace {

constexpr int checked_estimates = 64;
constexpr u64 tiles_at_once = 32;
constexpr u64 most_at_once = 1U << 30;  // operands

void check_filter(Meter& meter, Random random) {
  const Ruler& ruler = meter.ruler;
  std::vector<Point> points;
  std::vector<double> x;
  for (int i = 0; i < checked_estimates; ++i) {
    const Point point = draw_point(random, ruler);
    if (is_landmark(number(ruler.operand[0], point.at[0]))) continue;
    points.push_back(point);
    x.push_back(number(ruler.operand[0], point.at[0]));
  }
  const device::Array<double> operands{std::span<const double>(x)};
  const device::Array<Estimate> made(x.size());
  meter.launch_shared("filter", {1, 1}, ruler.reference, operands.data(),
                      static_cast<u32>(x.size()), made.data());
  const std::vector<Estimate> estimates = made.read(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isnan(x[i])) continue;
    if (estimates[i].holds(mpfr_get_d(exact_value(ruler, points[i]).value.get(), MPFR_RNDN)))
      continue;
    throw InternalFault("the filter's " + std::string(name_of(ruler.reference)) + " of " +
                        hex(points[i].at[0], 1) + " is not MPFR's");
  }
}

// A call's number is its operand.
Space every_operand(const Ruler& ruler) {
  const int bits = ruler.operand[0].width;
  return {.columns = 1,
          .enumerated = true,
          .digit = {{0, bits}},
          .index_bits = bits,
          .lane_bits = bits,
          .lanes = 1};
}

std::optional<KernelSource> screen_source(const Ruler& ruler) {
  if (ruler.reference == Reference::own) return std::nullopt;
  return kernel_source(
      "kinds/measured/screen_kernel.hpp", "HIPSWEEP_SCREEN",
      std::string(name_of(ruler.reference)) + ", " + std::to_string(ruler.result.bytes()));
}

// The terms that grow with an operand only add to it.
Allowance least_allowed(const Ruler& ruler) {
  Allowance least{unbounded, unbounded, unbounded};
  for (const Piece& piece : std::span(ruler.piece, ruler.pieces)) {
    const double absolute = piece.gauge == Gauge::amplitude ? 0 : piece.allowed.absolute;
    least = {std::min(least.ulp, piece.allowed.ulp), std::min(least.absolute, absolute),
             std::min(least.relative, piece.allowed.relative)};
  }
  return least;
}

struct Screening {
  Meter& meter;
  Range whole;
  Workspace& workspace = meter.workspace;
  device::Array<Excuse> excuses{std::span<const Excuse>(meter.excuses)};
  device::Array<CloseCalls> close{1};
  u8* given = meter.reference_kernel != nullptr ? workspace.operands[1].data() : nullptr;
  Space space = every_operand(meter.ruler);
  Calls calls = meter.placed(meter.signature().calls);
  Feed feed{meter,
            space,
            calls,
            whole,
            workspace.buffer_bytes / (given != nullptr ? 8 : std::max(calls.result.bytes, 4)),
            [this] { return screen_source(meter.ruler); },
            false};
  Screen screen{meter.ruler,
                calls.result,
                reinterpret_cast<const double*>(given),
                excuses.data(),
                static_cast<int>(meter.excuses.size()),
                least_allowed(meter.ruler),
                {}};
  Tally& total = screen.records;

  void launch(u64 first, u32 count) {
    const Tile tile = feed.next(first, count);
    if (!tile.is_streamed) {
      meter.spoil_results(std::size_t{count} * calls.result.bytes);
      meter.launch(meter.kernel, count);
    }
    if (given != nullptr) meter.launch(meter.reference_kernel, count, given);
    const device::Shape shape = feed.shape(count);
    device::launch(feed.judge() != nullptr ? feed.judge() : meter.shared_kernel("screen"), shape,
                   screen, tile, workspace.tallies.of(shape), close.data());
  }

  // A range with more close calls than their list holds is done again in halves.
  void settle(Range range, const std::function<void()>& show_life) {
    device::fill(close.data(), 0, sizeof(CloseCalls::count));
    for_tiles(range, feed.tile_size(), [&](u64 first, u32 count) { launch(first, count); });
    const Tally tally = meter.collect_tallies();
    show_life();
    u64 count = 0;
    device::copy_to_host(&count, close.data(), sizeof count);
    if (count > CloseCalls::capacity) {
      const u64 middle = range.begin + range.size() / 2 / tile_grain * tile_grain;
      settle({range.begin, middle}, show_life);
      settle({middle, range.end}, show_life);
      return;
    }
    total.merge(tally);
    std::vector<CloseCall> listed(count);
    if (count != 0)
      device::copy_to_host(listed.data(), close.data()->call, count * sizeof(CloseCall));
    for (const CloseCall& call : listed) {
      const Reading reading = meter.read_one({{call.operand}}, call.got);
      tally_measure(total, meter.ruler, reading.point, call.operand, call.got, reading.measure,
                    reading.outcome, reading.model);
    }
  }
};

}  // namespace

bool is_screened(const Ruler& ruler, Level level) {
  const Format& operand = ruler.operand[0];
  const auto fits_float = [](const Format& format) {
    return format.precision() <= 24 && format.min_exponent >= -126 && format.max_exponent() <= 127;
  };
  const bool has_filter = is_math(ruler.reference) && operand.is_floating() &&
                          fits_float(operand) &&
                          (!ruler.result.is_floating() || fits_float(ruler.result));
  return ruler.coordinates == 1 && operand.width <= (level == Level::quick ? 16 : 32) &&
         (has_filter || ruler.reference == Reference::own);
}

std::vector<KernelSource> screening_sources(const Job& job, const Signature& signature) {
  const Ruler& ruler = signature.ruler.value();
  const Space space = every_operand(ruler);
  if (!is_screened(ruler, job.level) || !repays_compiling(space)) return {};
  const KernelSource feed = feed_source(job, space, signature.calls);
  if (const auto judge = screen_source(ruler)) return {feed, *judge};
  return job.session.on_gpu() ? std::vector<KernelSource>() : std::vector{feed};
}

Tally screen_range(Meter& meter, Range range) {
  if (meter.reference_kernel == nullptr) check_filter(meter, Random(meter.job.seed, range.begin));
  Screening screening{meter, range};
  if (screening.feed.judge() != nullptr) meter.way = screening.feed.way();
  const u64 at_once = std::min(tiles_at_once * screening.feed.tile_size(), most_at_once);
  for_tiles(range, at_once, [&](u64 first, u32 count) {
    screening.settle({first, first + count},
                     [&] { meter.job.progress(first - range.begin, range.size()); });
  });
  meter.require_accounted(screening.total, range.size());
  return screening.total;
}

}  // namespace hipsweep
