#include "model/diff/pairs.hpp"

#include <fmt/format.h>

#include <random>

#include "model/diff/compare.hpp"
#include "model/diff/estimate.hpp"

namespace laptime::detail {
namespace {

// Every look at the runs is a chance to be fooled by noise. The last look takes half of the risk
// that a single test would, and the early ones 1/4, 1/12, 1/24 and so on, which sum to the rest.
constexpr double last_share_of_risk = 0.5;

double early_share_of_risk(int look) { return (1 - last_share_of_risk) / (look * (look + 1)); }

/// Frees what no comparison reads, and counts the regions.
std::size_t lighten(Profile& profile) {
  profile.residuals = std::vector<ResidualSample>();
  std::vector<Region*> waiting;
  for (ExecutorProfile& executor : profile.executors) {
    executor.timeline = Timeline();
    for (Region& region : executor.regions) waiting.push_back(&region);
    for (Region& span : executor.spans) waiting.push_back(&span);
  }
  std::size_t regions = 0;
  for (; !waiting.empty(); ++regions) {
    Region& region = *waiting.back();
    waiting.pop_back();
    region.history = History();
    region.host.histogram = std::vector<HistogramBin>();
    if (region.device) region.device->histogram = std::vector<HistogramBin>();
    for (Region& child : region.children) waiting.push_back(&child);
  }
  return regions;
}

class Pairs {
 public:
  /// A coin decides the order, so that whatever favours the first or the second run is only noise.
  /// Every second pair reverses the one before, or a streak of the coin would look like a change.
  void add(const PairPlan& plan, std::mt19937& coin) {
    first_ = size() % 2 == 0 ? coin() % 2 : 1 - first_;
    for (const std::size_t side : {first_, 1 - first_}) {
      TimedRun run = plan.run(side);
      regions_ += 1 + lighten(run.profile);
      profiles_[side].push_back(std::move(run.profile));
      wall_ms_[side].push_back(run.wall_ms);
    }
  }

  std::size_t size() const { return profiles_[0].size(); }

  /// Bounds the memory at some hundreds of megabytes.
  bool is_full() const { return regions_ > 400'000 && size() >= least_pairs_to_trim; }

  Comparison compare(const DiffOptions& options, double share_of_risk) const {
    return compare_runs({&profiles_[0], &profiles_[1]}, options, {true, share_of_risk}, &wall_ms_);
  }

 private:
  Sides<std::vector<Profile>> profiles_;
  RunTimes wall_ms_;
  std::size_t regions_ = 0;
  std::size_t first_ = 0;  ///< The side that began the last pair.
};

}  // namespace

Diff compare_in_pairs(const PairPlan& plan, const DiffOptions& options) {
  check_diff_options(options);
  std::mt19937 coin(plan.seed);
  Pairs pairs;
  pairs.add(plan, coin);
  // This also refuses a filter that matches nothing before more time is spent.
  Diff diff = pairs.compare(options, last_share_of_risk).diff;
  const double warm_up_seconds = plan.seconds_passed();
  if (warm_up_seconds >= plan.max_seconds) {
    diff.warnings.emplace_back("The warm-up took all the time, so its runs are shown.");
    return diff;
  }

  pairs = {};
  int looks = 0;
  std::size_t next_look = least_pairs_to_trim;
  for (bool fits = true; fits && !pairs.is_full();) {
    pairs.add(plan, coin);
    const bool is_look = pairs.size() == next_look;
    if (is_look) {
      Comparison so_far = pairs.compare(options, early_share_of_risk(++looks));
      if (so_far.is_settled) return std::move(so_far.diff);
      diff = std::move(so_far.diff);
      next_look += next_look / 2;
    }
    if (plan.on_progress) plan.on_progress(pairs.size(), is_look ? &diff : nullptr);
    const double seconds = plan.seconds_passed();
    const double seconds_each = (seconds - warm_up_seconds) / static_cast<double>(pairs.size());
    fits = seconds + seconds_each <= plan.max_seconds;
  }
  diff = pairs.compare(options, last_share_of_risk).diff;
  if (diff.verdict == DiffVerdict::inconclusive) {
    diff.warnings.push_back(
        fmt::format(pairs.is_full() ? "No more than {} pairs of such profiles are kept in memory."
                                    : "Time was up after {} pair(s).",
                    pairs.size()));
  }
  return diff;
}

}  // namespace laptime::detail
