#pragma once

#include <laptime/profiling/profile.hpp>
#include <set>

/// Whether the ranks in a profile make up one whole job.
namespace laptime::detail {

/// The ranks that a profile lacks, going by the job's size or else by the highest rank.
struct MissingRanks {
  std::size_t count = 0;
  std::size_t present = 0;
  std::string sentence;  ///< Names them; empty if there are none.
};

LAPTIME_EXPORT MissingRanks missing_ranks(const Profile& profile);

/// The ranks that had ended before the last one started, as when an earlier run left their files.
struct EarlierRanks {
  std::set<int> of_another_job;  ///< Their job's id or size differs too, which leaves no doubt.
  std::set<int> all;
  int last_rank = 0;
};

LAPTIME_EXPORT EarlierRanks earlier_ranks(const Profile& profile);

/// Sentences on both kinds of fault. One rank alone is no fault, since each may write a report.
LAPTIME_EXPORT std::vector<std::string> rank_warnings(const Profile& profile);

/// Such as "rank 3" or "ranks 0-2, 5".
LAPTIME_EXPORT std::string describe_ranks(const std::set<int>& ranks);

/// When the process started, in milliseconds since the Unix epoch.
LAPTIME_EXPORT std::optional<double> start_ms(const RunInfo& run);

}  // namespace laptime::detail
