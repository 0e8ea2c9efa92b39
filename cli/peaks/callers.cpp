#include "peaks/callers.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/job_ranks.hpp"

namespace laptime::cli {
namespace {

/// Threads that ran different regions show only in the sum of their times.
int calling_threads(const ExecutorProfile& executor) {
  constexpr double most = 1e6;
  double threads = 1;
  double working_ms = 0;
  for (const Region& region : executor.regions) {
    if (region.flops <= 0 || !region.lane.empty()) continue;
    threads = std::max(threads, static_cast<double>(region.threads));
    working_ms += region.host.total_ms - std::min(region.host.error_ms, region.host.total_ms);
  }
  if (executor.run && executor.run->wall_ms > 0) {
    threads = std::max(threads, std::ceil(working_ms / executor.run->wall_ms));
  }
  return static_cast<int>(std::min(threads, most));
}

/// A process whose start is not known counts as alive throughout.
int most_at_once(const std::vector<const ExecutorProfile*>& processes) {
  std::vector<std::pair<double, int>> changes;
  for (const ExecutorProfile* process : processes) {
    const int threads = calling_threads(*process);
    const std::optional<double> start =
        process->run ? detail::start_ms(*process->run) : std::nullopt;
    // The system rounds a start down, so a process seems to overlap the one before it.
    constexpr double tick_ms = 10;
    changes.emplace_back(start ? *start + std::min(tick_ms, process->run->wall_ms / 2) : 0,
                         threads);
    if (start) changes.emplace_back(*start + process->run->wall_ms, -threads);
  }
  std::sort(changes.begin(), changes.end());
  int now = 0;
  int most = 1;
  for (const auto& change : changes) most = std::max(most, now += change.second);
  return most;
}

}  // namespace

Callers count_callers(const std::vector<ExecutorProfile*>& executors, const Profile& all) {
  std::map<int, std::vector<const ExecutorProfile*>> by_rank;
  for (const ExecutorProfile* executor : executors) by_rank[executor->rank].push_back(executor);
  Callers callers{static_cast<int>(by_rank.size()), 1};
  for (const auto& rank : by_rank) {
    callers.in_each_rank = std::max(callers.in_each_rank, most_at_once(rank.second));
  }
  std::set<int> ranks_seen;
  for (const ExecutorProfile& executor : all.executors) ranks_seen.insert(executor.rank);
  for (const ExecutorProfile* executor : executors) {
    if (executor->run && executor->run->ranks > static_cast<int>(ranks_seen.size()))
      callers.ranks = 0;
  }
  return callers;
}

}  // namespace laptime::cli
