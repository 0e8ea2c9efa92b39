#include "model/slow_calls.hpp"

#include <algorithm>

#include "model/figures.hpp"

namespace laptime::detail {
namespace {

/// What the rare calls that take ten times the median lost, apart from the first.
double lost_by_rare_calls_ms(const Region& region, const Times& times, double lost_by_all_ms) {
  double lost_ms = 0;
  for (const auto& [ms, calls] : times.histogram) {
    if (ms >= 10 * times.median_ms) lost_ms += static_cast<double>(calls) * (ms - times.median_ms);
  }
  if (times.histogram.empty() && times.p99_ms > 0) {
    lost_ms = lost_by_all_ms - static_cast<double>(region.calls) * (times.p99_ms - times.median_ms);
  }
  return std::min(lost_ms, lost_by_all_ms) - std::max(times.first_ms - times.median_ms, 0.0);
}

}  // namespace

void ColdStarts::add(const Region& region, const Times& times) {
  if (region.timed_calls >= 5 && is_known(times, times.median_ms) &&
      times.first_ms >= 10 * times.median_ms && times.first_ms >= 0.3 * times.total_ms) {
    ++executors;
    first_ms += times.first_ms;
    median_ms += times.median_ms;
  }
}

Outlier late_outlier_of(const Region& region, const Times& times, int rank) {
  constexpr std::uint64_t fewest_calls = 10;
  constexpr double most = 0.6;
  if (region.timed_calls < fewest_calls || !is_known(times, times.median_ms) ||
      times.max_ms < 10 * times.median_ms || times.first_ms <= 0 ||
      times.max_ms < 2 * times.first_ms) {
    return {};
  }
  const double lost_by_all_ms =
      times.total_ms - static_cast<double>(region.calls) * times.median_ms;
  const double excess_ms = times.max_ms - times.median_ms;
  if (excess_ms > most * lost_by_all_ms) return {times.max_ms, times.median_ms, rank, excess_ms};
  const double lost_ms = lost_by_rare_calls_ms(region, times, lost_by_all_ms);
  if (lost_ms <= most * lost_by_all_ms || excess_ms < 0.3 * lost_ms) return {};
  return {times.max_ms, times.median_ms, rank, lost_ms, false};
}

}  // namespace laptime::detail
