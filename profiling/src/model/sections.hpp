#pragma once

#include <laptime/profiling/profile.hpp>

#include "model/figures.hpp"

/// What every report shows, worked out once: a section for each executor label, a row for each
/// path.
namespace laptime::detail {

/// A region's total on each of the ranks that ran it.
struct RankSpread {
  std::size_t ranks = 0;
  double min_ms = 0;
  double mean_ms = 0;
  double max_ms = 0;
  int slowest_rank = 0;
  double error_ms = 0;  ///< The largest bound on any rank's total.

  /// 0.5 if the slowest rank takes 50% longer than the mean.
  double imbalance() const noexcept { return mean_ms > 0 ? max_ms / mean_ms - 1 : 0; }
};

struct Rates {
  enum class Limit {
    unknown,     ///< No bandwidth was measured, or the region moves no bytes.
    per_thread,  ///< The rates are one thread's among several, whereas the peak is the machine's.
    memory,      ///< `peak_share` holds.
    above_peak   ///< Faster than memory: from cache, or the declared work is too high.
  };

  double gbs = 0;
  double gflops = 0;
  Limit limit = Limit::unknown;
  double peak_share = 0;
  /// One call's data is no larger than the cache. Whether the next call uses the same is not known.
  bool may_fit_cache = false;
};

/// The time in all outermost regions. If one has no time on the clock, its children count instead.
struct Total {
  double ms = 0;
  double error_ms = 0;
  bool estimated = false;
};

/// The first calls that took far longer than the later ones on their executor.
struct ColdStarts {
  std::size_t executors = 0;
  double first_ms = 0;  ///< Summed over those executors, like median_ms.
  double median_ms = 0;
};

struct Row {
  static constexpr std::size_t no_parent = ~std::size_t{0};

  Region region;  ///< Summed over the section's executors; without children.
  std::size_t depth = 0;
  std::size_t parent = no_parent;
  std::optional<Rates> rates;
  bool near_resolution = false;  ///< A typical call is under ten steps of the clock.
  RankSpread spread;
  ColdStarts cold;
};

struct Section {
  ExecutorProfile summary;  ///< Without regions or timeline entries.
  std::size_t executors = 0;
  std::size_t ranks = 0;
  bool on_device = false;  ///< Whether shares, rates and spreads are of device or of host time.
  Total total;             ///< On that clock; the base of every share.
  Total host_total;
  RankSpread spread;      ///< Of that total, over the ranks that have a time on the clock.
  std::vector<Row> rows;  ///< Depth first.

  /// The row's times on the section's clock; null where it has none.
  const Times* times(const Row& row) const noexcept {
    if (!on_device) return &row.region.host;
    return row.region.device ? &*row.region.device : nullptr;
  }

  const char* clock() const noexcept { return on_device ? "device" : "host"; }

  /// The host time of an asynchronous executor is that of queueing the work, not of doing it.
  bool clock_sees_work() const { return on_device || !is_asynchronous(summary); }

  /// Such as "solve > iteration > dot".
  std::string path(const Row& row) const;
};

std::vector<Section> make_sections(const Profile& profile);

/// The heading of a section: label, device, host and ranks.
std::string describe(const Section& section);

}  // namespace laptime::detail
