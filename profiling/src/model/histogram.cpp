#include "model/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace laptime::detail {
namespace {

double to_three_digits(double value) {
  if (value < 1e-12) return 0;
  const double decimals = 2 - std::floor(std::log10(value));
  const double scale = std::pow(10.0, std::abs(decimals));
  return decimals > 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

/// The nearest-rank percentile.
double percentile(const Times& times, double percent) {
  double calls = 0;
  for (const HistogramBin& bin : times.histogram) calls += static_cast<double>(bin.count);
  double rank = std::ceil(calls * percent / 100);
  if (rank >= calls) return times.max_ms;
  if (rank <= 1) return times.min_ms;
  for (const HistogramBin& bin : times.histogram) {
    rank -= static_cast<double>(bin.count);
    if (rank <= 0) return std::max(times.min_ms, std::min(bin.ms, times.max_ms));
  }
  return times.max_ms;
}

}  // namespace

void normalize(std::vector<HistogramBin>& histogram) {
  std::sort(histogram.begin(), histogram.end(),
            [](const HistogramBin& left, const HistogramBin& right) { return left.ms < right.ms; });
  std::size_t kept = 0;
  for (HistogramBin bin : histogram) {
    bin.ms = to_three_digits(bin.ms);
    if (kept > 0 && histogram[kept - 1].ms == bin.ms) {
      histogram[kept - 1].count += bin.count;
    } else {
      histogram[kept++] = bin;
    }
  }
  histogram.resize(kept);
}

void add_bins(std::vector<HistogramBin>& histogram, const std::vector<HistogramBin>& more) {
  const auto place_of = [&](double ms) {
    return std::lower_bound(histogram.begin(), histogram.end(), ms,
                            [](const HistogramBin& bin, double value) { return bin.ms < value; });
  };
  for (HistogramBin bin : more) {
    auto place = place_of(bin.ms);
    // Rounding is slow and most bins are rounded already, so the exact value is looked up first.
    if (place == histogram.end() || place->ms != bin.ms) {
      bin.ms = to_three_digits(bin.ms);
      place = place_of(bin.ms);
      if (place == histogram.end() || place->ms != bin.ms)
        place = histogram.insert(place, {bin.ms, 0});
    }
    place->count += bin.count;
  }
}

void set_percentiles(Times& times) {
  times.median_ms = percentile(times, 50);
  times.p99_ms = percentile(times, 99);
}

}  // namespace laptime::detail
