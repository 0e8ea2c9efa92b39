#include "model/processes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace laptime::detail {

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
  constexpr int most_ranges = 6;
  std::string text = are_ranks_ ? "rank" : "pid";
  if (ids.size() > 1) text += 's';
  auto next = ids.begin();
  for (int range = 0; range < most_ranges && next != ids.end(); ++range) {
    const std::int64_t first = *next++;
    std::int64_t last = first;
    while (next != ids.end() && *next - 1 == last) last = *next++;
    text += fmt::format("{} {}", range > 0 ? "," : "", first);
    if (last > first) text += fmt::format("-{}", last);
  }
  if (next != ids.end()) text += fmt::format(" and {} more", std::distance(next, ids.end()));
  return text;
}

}  // namespace laptime::detail
