#include "model/job_ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "model/processes.hpp"

namespace laptime::detail {
namespace {

/// From the start of a rank's first process to the last profile of any.
struct Lifetime {
  double start_ms = 0;
  double end_ms = 0;
  const RunInfo* run = nullptr;
  std::string_view hostname;
};

std::map<int, Lifetime> lifetimes(const Profile& profile) {
  std::map<int, Lifetime> by_rank;
  for (const ExecutorProfile& executor : profile.executors) {
    if (!executor.run || executor.run->wall_ms <= 0) continue;
    const std::optional<double> start = start_ms(*executor.run);
    if (!start) continue;
    const Lifetime own{*start, *start + executor.run->wall_ms, &*executor.run, executor.hostname};
    Lifetime& known = by_rank.try_emplace(executor.rank, own).first->second;
    known.start_ms = std::min(known.start_ms, own.start_ms);
    known.end_ms = std::max(known.end_ms, own.end_ms);
  }
  return by_rank;
}

bool are_of_different_jobs(const RunInfo& one, const RunInfo& other) {
  return (one.ranks > 0 && other.ranks > 0 && one.ranks != other.ranks) ||
         (!one.job.empty() && !other.job.empty() && one.job != other.job);
}

}  // namespace

std::optional<double> start_ms(const RunInfo& run) {
  std::tm time{};
  const char* rest = strptime(run.started.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (rest == nullptr || run.started.back() != 'Z') return std::nullopt;
  double ms = 1e3 * static_cast<double>(timegm(&time));
  // By hand, because strtod() obeys the locale of the program that is measured.
  if (*rest != '.') return ms;
  for (double unit = 100; *++rest >= '0' && *rest <= '9'; unit /= 10) ms += unit * (*rest - '0');
  return ms;
}

std::string describe_ranks(const std::set<int>& ranks) {
  return describe_ranges("rank", ranges_of({ranks.begin(), ranks.end()}));
}

MissingRanks missing_ranks(const Profile& profile) {
  std::set<std::int64_t> ranks;
  std::int64_t size = 0;
  for (const ExecutorProfile& executor : profile.executors) {
    if (executor.rank < 0) return {};
    ranks.insert(executor.rank);
    size = std::max<std::int64_t>(
        {size, executor.rank + std::int64_t{1}, executor.run ? executor.run->ranks : 0});
  }
  MissingRanks missing{static_cast<std::size_t>(size) - ranks.size(), ranks.size(), ""};
  if (missing.count == 0) return missing;
  std::vector<IdRange> gaps;
  std::int64_t next = 0;
  ranks.insert(size);
  for (const std::int64_t rank : ranks) {
    if (rank > next) gaps.push_back({next, rank - 1});
    next = rank + 1;
  }
  missing.sentence = fmt::format("{} {} missing, so the figures cover {} of {} ranks.",
                                 describe_ranges("rank", gaps), missing.count > 1 ? "are" : "is",
                                 missing.present, size);
  return missing;
}

EarlierRanks earlier_ranks(const Profile& profile) {
  constexpr double rounding_ms = 1;
  constexpr double skew_between_hosts_ms = 5000;
  const std::map<int, Lifetime> by_rank = lifetimes(profile);
  EarlierRanks earlier;
  if (by_rank.empty()) return earlier;
  const auto& [last_rank, last] =
      *std::max_element(by_rank.begin(), by_rank.end(), [](const auto& left, const auto& right) {
        return left.second.start_ms < right.second.start_ms;
      });
  earlier.last_rank = last_rank;
  for (const auto& [rank, life] : by_rank) {
    const bool is_other_job = are_of_different_jobs(*life.run, *last.run);
    const bool clocks_may_mislead = !is_other_job && life.hostname != last.hostname;
    if (life.end_ms + (clocks_may_mislead ? skew_between_hosts_ms : rounding_ms) >= last.start_ms) {
      continue;
    }
    earlier.all.insert(rank);
    if (is_other_job) earlier.of_another_job.insert(rank);
  }
  return earlier;
}

std::vector<std::string> rank_warnings(const Profile& profile) {
  std::vector<std::string> warnings;
  const MissingRanks missing = missing_ranks(profile);
  if (missing.present < 2) return warnings;
  if (missing.count > 0) warnings.push_back(missing.sentence);
  if (const EarlierRanks earlier = earlier_ranks(profile); !earlier.all.empty()) {
    warnings.push_back(fmt::format(
        "{} ended before rank {} started, and may be left from an earlier run. All ranks are "
        "merged here.",
        describe_ranks(earlier.all), earlier.last_rank));
  }
  for (std::string& warning : warnings) warning[0] = 'R';
  const auto is_of_other_job = [&](const ExecutorProfile& one) {
    const std::optional<RunInfo>& first = profile.executors.front().run;
    return one.run && first && are_of_different_jobs(*one.run, *first);
  };
  if (std::any_of(profile.executors.begin(), profile.executors.end(), is_of_other_job)) {
    warnings.emplace_back("The ranks are of different runs: their jobs differ in id or in size.");
  }
  return warnings;
}

}  // namespace laptime::detail
