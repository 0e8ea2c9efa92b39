#include "model/rates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/figures.hpp"

namespace laptime::detail {
namespace {

constexpr double fewest_clock_steps = 10;
// The probe is itself a measurement, and reading alone can beat its copy by a little.
constexpr double highest_credible_share = 1.1;

/// The most bytes that any single operation in each row moves in one call. A loop over a small
/// vector moves many bytes in all, but they are the same ones.
std::vector<double> footprints(const Section& section) {
  const std::vector<Row>& rows = section.rows;
  std::vector<double> children_bytes(rows.size(), 0);
  std::vector<double> largest(rows.size(), 0);
  for (std::size_t index = rows.size(); index-- > 0;) {
    const Row& row = rows[index];
    const auto calls = static_cast<double>(std::max<std::uint64_t>(row.region.calls, 1));
    largest[index] = std::max(largest[index], (row.region.bytes - children_bytes[index]) / calls);
    if (row.parent == Row::no_parent) continue;
    children_bytes[row.parent] += row.region.bytes;
    largest[row.parent] = std::max(largest[row.parent], largest[index]);
  }
  return largest;
}

/// `surrounding` is the parent's footprint. It counts because a larger operation next to this one
/// pushes this one's data out of the cache.
Rates rates_of(const Region& region, double ms, double footprint, double surrounding,
               const HardwareLimits& hardware, bool threads_may_overlap) {
  Rates rates;
  rates.gbs = region.bytes / ms * 1e-6;
  rates.gflops = region.flops / ms * 1e-6;
  if (threads_may_overlap && region.threads > 1) {
    rates.limit = Rates::Limit::per_thread;
    return rates;
  }
  if (region.bytes <= 0 || hardware.bandwidth_gbs <= 0) return rates;
  const double share = rates.gbs / hardware.bandwidth_gbs;
  rates.may_fit_cache =
      (share > highest_credible_share ? footprint : surrounding) <= hardware.cache_bytes;
  if (share > highest_credible_share) {
    rates.limit = Rates::Limit::above_peak;
  } else {
    rates.limit = Rates::Limit::memory;
    rates.peak_share = share;
  }
  return rates;
}

}  // namespace

void add_rates(Section& section) {
  const ExecutorProfile& summary = section.summary;
  const bool clock_sees_work = section.clock_sees_work();
  const bool threads_may_overlap = !section.on_device || summary.timeline.stream_per_thread;
  const std::vector<double> footprint = footprints(section);
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    Row& row = section.rows[index];
    const Region& region = row.region;
    const Times* times = section.times(row);
    if (times == nullptr || region.timed_calls == 0 || !clock_sees_work) continue;
    const double typical_ms = is_known(*times, times->median_ms)
                                  ? times->median_ms
                                  : times->total_ms / static_cast<double>(region.calls);
    row.near_resolution = typical_ms < fewest_clock_steps * summary.hardware.resolution_ms;
    const bool has_work = region.bytes > 0 || region.flops > 0;
    constexpr double picosecond_ms = 1e-9;
    if (has_work && times->total_ms > picosecond_ms && region.open_calls == 0 &&
        !summary.shared_stream) {
      row.rates = rates_of(region, times->total_ms, footprint[index],
                           footprint[row.parent == Row::no_parent ? index : row.parent],
                           summary.hardware, threads_may_overlap);
    }
  }
}

std::string describe_limit(const Rates& rates) {
  switch (rates.limit) {
    case Rates::Limit::memory:
      return fmt::format("{:.0f}%{}", 100 * rates.peak_share, rates.may_fit_cache ? " c" : "");
    case Rates::Limit::above_peak:
      return rates.may_fit_cache ? ">peak c" : ">peak";
    case Rates::Limit::per_thread:
      return "/thread";
    case Rates::Limit::unknown:
      break;
  }
  return "";
}

}  // namespace laptime::detail
