#pragma once

#include <algorithm>
#include <laptime/profiling/profile.hpp>
#include <set>

#include "model/figures.hpp"
#include "model/roofline.hpp"
#include "model/short_names.hpp"
#include "model/slow_calls.hpp"
#include "model/whole_run.hpp"

/// What every report shows, worked out once: a section for each executor label, a row for each
/// path.
namespace laptime::detail {

/// What one executor spent in a region.
struct RankTime {
  int rank = 0;
  std::optional<double> ms;  ///< On the row's clock; empty if it has no time there.
  double error_ms = 0;
  double host_ms = 0;
  double wait_ms = 0;
};

/// A region's total on each rank. A rank that never ran it counts as 0.
struct RankSpread {
  std::size_t ranks = 0;  ///< Those that have a time for it.
  double min_ms = 0;
  double mean_ms = 0;
  double max_ms = 0;
  int slowest_rank = 0;
  double error_ms = 0;   ///< The largest bound on any rank's total.
  int fastest_rank = 0;  ///< Of those that have a time.

  /// 0.5 if the slowest rank takes 50% longer than the mean.
  double imbalance() const noexcept { return mean_ms > 0 ? max_ms / mean_ms - 1 : 0; }
};

/// The time in all outermost regions. If one has no time on the clock, its children count instead.
struct Total {
  double ms = 0;
  double error_ms = 0;
  bool estimated = false;

  void add(const Times& times, double weight = 1) {
    ms += weight * times.total_ms;
    error_ms += weight * times.error_ms;
    estimated |= times.estimated;
  }
  /// A weight between 0 and 1 is the main thread's part of the region's host time. For device time
  /// that is only a guess: the main thread may have queued all of the work, or none.
  void add_device(const Times& times, double weight) {
    add(times, weight);
    if (!is_split_between_threads(weight)) return;
    error_ms += std::max(weight, 1 - weight) * times.total_ms;
    estimated = true;
  }
  void add(const Total& more) {
    ms += more.ms;
    error_ms += more.error_ms;
    estimated |= more.estimated;
  }
};

/// One counter of a row.
struct Count {
  std::string name;
  double amount = 0;
  double on_lane = 0;             ///< Without what was counted on other lanes inside the region.
  bool is_inherited = false;      ///< All of it comes from one child, whose row says the same.
  std::optional<double> ms_each;  ///< The row's time over `on_lane`, where a rate would be true.
};

struct Row {
  static constexpr std::size_t no_parent = ~std::size_t{0};

  Region region;  ///< Summed over the section's executors; without children.
  std::size_t depth = 0;
  std::size_t parent = no_parent;
  std::size_t parent_on_lane = no_parent;  ///< The nearest ancestor on the same lane.
  /// Whether the row's share, rates and spread are of device time. That is as for the section,
  /// except that a lane keeps its device times in a section of host times.
  bool on_device = false;
  std::optional<Total> device_sum;  ///< The descendants' device time, if the row has none itself.
  std::optional<Rates> rates;
  std::vector<Count> counts;
  bool near_resolution = false;  ///< A typical call is under ten steps of the clock.
  /// One for each executor that has the region, or may have lost it.
  std::vector<RankTime> by_rank;
  RankSpread spread;
  ColdStarts cold;
  Outlier outlier;

  /// Such a row's time is no part of its group's total.
  bool is_timed_on_lane() const noexcept { return on_device && !region.lane.empty(); }

  /// The median call on its clock, or else the mean.
  double typical_ms() const noexcept;

  /// Its times on its clock; null where it has none.
  const Times* times() const noexcept {
    if (!on_device) return &region.host;
    return region.device ? &*region.device : nullptr;
  }
};

/// Some of a section's rows, and the totals that their shares are of.
struct ThreadGroup {
  enum class Threads { all, main, workers };

  Threads threads = Threads::all;
  std::size_t first_row = 0;
  std::size_t end_row = 0;
  Total total;  ///< On the section's clock. A device time is that of the executor's own stream.
  Total host_total;
  RankSpread spread;  ///< Of `total`, over the ranks that have a time on that clock.
  std::map<std::string, Total> lane_totals{};  ///< Of the lanes that have device times.

  /// What the share of one of the group's rows is of.
  Total base(const Row& row) const {
    if (!row.is_timed_on_lane()) return total;
    const auto lane = lane_totals.find(row.region.lane);
    return lane == lane_totals.end() ? Total{} : lane->second;
  }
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
  /// run at the same time as the main thread, so the two are kept apart wherever that is possible.
  std::vector<ThreadGroup> groups;
  RankSpread timer_spread;
  ShortNames short_names;          ///< Of the rows, their kernels and the spans.
  std::size_t missing_ranks = 0;   ///< Of the job, which left no profile.
  std::optional<Outside> outside;  ///< Of the whole profile, so only the first section has it.
  bool is_alone = false;           ///< The profile has no other section with regions.

  std::size_t ranks_of_profile = 0;  ///< Missing ones included; 0 if the profile holds only one.
  std::set<int> earlier_ranks;       ///< Those of its ranks that may be left from an earlier run.

  /// Whether worker threads' time is in the section's only group.
  bool sums_threads() const {
    const auto is_workers = [](const Row& row) { return row.region.worker_ms > 0; };
    return groups.size() == 1 && std::any_of(rows.begin(), rows.end(), is_workers);
  }

  const char* executors_in_words() const {
    return is_process_profiler(summary) ? "processes" : "executors";
  }

  std::size_t job_ranks() const noexcept { return ranks + missing_ranks; }

  /// Whether the executor's own rows are in host time, beside lanes' rows in device time.
  bool has_both_clocks() const noexcept { return !on_device && !all.lane_totals.empty(); }

  bool is_empty() const noexcept { return rows.empty() && !summary.timer && summary.spans.empty(); }

  const char* clock() const noexcept { return on_device ? "device" : "host"; }

  /// The host time of a lane or an asynchronous executor is that of queueing the work.
  bool clock_sees_work(const Row& row) const {
    return row.on_device || (row.region.lane.empty() && !is_asynchronous(summary));
  }

  /// Such as "solve > iteration > pack @halo".
  std::string path(const Row& row) const;
  /// The same with short names and of bounded length, and that in quotes for use in a sentence.
  std::string brief_path(const Row& row) const;
  std::string quoted_path(const Row& row) const;
  /// The region's short name with its lane, and that in quotes.
  std::string brief_name(const Region& region) const;
  std::string quoted_name(const Region& region) const;
  /// The regions in the path, outermost first.
  std::vector<const Region*> lineage(const Row& row) const;
};

inline bool has_kernels(const Section& section) {
  return std::any_of(section.rows.begin(), section.rows.end(),
                     [](const Row& row) { return !row.region.kernels.empty(); });
}

/// `profile` must outlive the sections.
std::vector<Section> make_sections(const Profile& profile);

/// Such as "12.0 ms", with "~" before an estimate and "?" after one that has no bound.
std::string format_total(const Total& total);

/// `ms`, which is part of `times`, in percent of `base`. It has "~" if either is an estimate, and
/// is "-" if the base is empty.
std::string share_cell(const Times& times, double ms, const Total& base);

/// What a report does with the ranks' times.
enum class Ranks { summed, compared };

/// The heading of a section: label, device, host and ranks.
std::string describe(const Section& section, Ranks ranks = Ranks::summed);

/// "host", "device" or "host; lanes: device".
std::string describe_clocks(const Section& section);

/// Such as "host time" or "worker-thread device time".
std::string describe_time(const ThreadGroup& group, const char* clock);

}  // namespace laptime::detail
