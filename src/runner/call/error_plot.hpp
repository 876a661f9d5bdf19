// The points of a function's plot of error by input: the worst one in each band of inputs.
// docs/formats.md defines the bands, under `error_by_input`.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "runner/record.hpp"

namespace hipsweep {

class ErrorPlot {
 public:
  // Zero has no place on the plot's logarithmic axis.
  void offer(double input, double ulp) {
    if (!std::isfinite(input) || input == 0 || !std::isfinite(ulp)) return;
    const auto beyond = std::ranges::upper_bound(starts, std::abs(input)) - starts.begin();
    const int band = first_band - 1 + static_cast<int>(beyond);
    std::optional<Sample>& kept = worst_[end_band + (input < 0 ? -band : band)];
    if (!kept || ulp > kept->ulp) kept = {input, ulp};
  }

  void enter(Record& record) const {
    for (int band = -end_band; band < end_band; ++band) {
      const std::optional<Sample>& kept = worst_[end_band + band];
      if (!kept) continue;
      record.details["error_by_input"][std::to_string(band)] = {brief(kept->input),
                                                                brief(kept->ulp)};
    }
  }

 private:
  struct Sample {
    double input;
    double ulp;
  };

  // Six digits keep a result file small.
  static double brief(double value) {
    char text[16];
    std::snprintf(text, sizeof text, "%.6g", value);
    return std::strtod(text, nullptr);
  }

  // These bands hold every positive double.
  static constexpr int first_band = 36, end_band = 164;
  static inline const auto starts = [] {
    std::array<double, end_band - first_band> all{};
    for (int band = first_band; band < end_band; ++band) {
      all.at(band - first_band) = std::exp2(4 * std::sinh((band - 100) / 10.0));
    }
    return all;
  }();

  std::array<std::optional<Sample>, 2 * end_band> worst_;
};

}  // namespace hipsweep
