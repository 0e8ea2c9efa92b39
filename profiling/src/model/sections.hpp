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

/// Some of a section's rows, and the totals that their shares are of.
struct ThreadGroup {
  enum class Threads { all, main, workers };

  Threads threads = Threads::all;
  std::size_t first_row = 0;
  std::size_t end_row = 0;
  Total total;  ///< On the section's clock.
  Total host_total;
  RankSpread spread;  ///< Of `total`, over the ranks that have a time on that clock.
};

struct Section {
  ExecutorProfile summary;  ///< Without regions or timeline entries.
  std::vector<const ExecutorProfile*>
      executors;  ///< In order of rank. They point into the profile.
  std::size_t ranks = 0;
  bool on_device = false;  ///< Whether shares, rates and spreads are of device or of host time.
  std::vector<Row> rows;   ///< Depth first.
  ThreadGroup all;
  /// Only `all`, or else the main thread's regions and then those that worker threads ran. Workers
  /// run at the same time as the main thread, so the sum of both would be no base for shares.
  std::vector<ThreadGroup> groups;
  RankSpread timer_spread;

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
  /// The same in quotes and of bounded length, for use in a sentence.
  std::string quoted_path(const Row& row) const;
  /// The names in the path, outermost first.
  std::vector<std::string> names(const Row& row) const;
};

/// `profile` must outlive the sections.
std::vector<Section> make_sections(const Profile& profile);

/// The heading of a section: label, device, host and ranks.
std::string describe(const Section& section);

/// Such as "host time" or "worker-thread device time".
std::string describe_time(const ThreadGroup& group, const char* clock);

}  // namespace laptime::detail
