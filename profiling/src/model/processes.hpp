#pragma once

#include <laptime/profiling/profile.hpp>
#include <set>

namespace laptime::detail {

struct IdRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

std::vector<IdRange> ranges_of(const std::set<std::int64_t>& ids);

/// Such as "rank 3" or "ranks 0-2, 5". A long list is cut short and says how many it leaves out.
std::string describe_ranges(const char* noun, const std::vector<IdRange>& ranges);

/// How a report tells the processes of a profile apart: by rank, or by pid if all have one rank.
class ProcessNames {
 public:
  using Ids = std::set<std::int64_t>;

  explicit ProcessNames(const Profile& profile);

  std::int64_t id_of(const ExecutorProfile& executor) const;
  const Ids& all() const noexcept { return all_; }

  std::string describe(const Ids& ids) const;

 private:
  bool are_ranks_;
  Ids all_;
};

}  // namespace laptime::detail
