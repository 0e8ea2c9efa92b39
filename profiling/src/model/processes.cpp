#include "model/processes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace laptime::detail {

std::vector<IdRange> ranges_of(const std::set<std::int64_t>& ids) {
  std::vector<IdRange> ranges;
  for (const std::int64_t id : ids) {
    if (ranges.empty() || id - 1 != ranges.back().last) ranges.push_back({id, id});
    ranges.back().last = id;
  }
  return ranges;
}

std::string describe_ranges(const char* noun, const std::vector<IdRange>& ranges) {
  constexpr std::size_t most_ranges = 6;
  std::string text = noun;
  if (ranges.size() > 1 || (!ranges.empty() && ranges[0].last > ranges[0].first)) text += 's';
  std::int64_t left_out = 0;
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const auto [first, last] = ranges[index];
    if (index >= most_ranges) {
      left_out += last - first + 1;
      continue;
    }
    text += fmt::format("{} {}", index > 0 ? "," : "", first);
    if (last > first) text += fmt::format("-{}", last);
  }
  return left_out > 0 ? fmt::format("{} and {} more", text, left_out) : text;
}

ProcessNames::ProcessNames(const Profile& profile)
    : are_ranks_(std::any_of(profile.executors.begin(), profile.executors.end(),
                             [&](const ExecutorProfile& executor) {
                               return !executor.run || executor.rank != profile.executors[0].rank;
                             })) {
  for (const ExecutorProfile& executor : profile.executors) all_.insert(id_of(executor));
}

std::int64_t ProcessNames::id_of(const ExecutorProfile& executor) const {
  return are_ranks_ || !executor.run ? executor.rank : executor.run->pid;
}

std::string ProcessNames::describe(const Ids& ids) const {
  return describe_ranges(are_ranks_ ? "rank" : "pid", ranges_of(ids));
}

}  // namespace laptime::detail
