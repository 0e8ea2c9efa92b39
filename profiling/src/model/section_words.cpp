// How reports name a section, its rows and its totals.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/lanes.hpp"
#include "model/sections.hpp"
#include "model/text.hpp"

namespace laptime::detail {

std::vector<const Region*> Section::lineage(const Row& row) const {
  std::vector<const Region*> regions(row.depth + 1);
  for (const Row* link = &row;; link = &rows[link->parent]) {
    regions[link->depth] = &link->region;
    if (link->depth == 0) return regions;
  }
}

std::string Section::path(const Row& row) const {
  std::string path;
  const char* separator = "";
  for (const Region* region : lineage(row)) {
    path.append(std::exchange(separator, " > ")).append(name_with_lane(*region));
  }
  return path;
}

std::string Section::brief_path(const Row& row) const {
  std::vector<std::string> names;
  for (const Region* region : lineage(row)) names.push_back(brief_name(*region));
  return short_path(names);
}

std::string Section::quoted_path(const Row& row) const { return '"' + brief_path(row) + '"'; }

std::string Section::brief_name(const Region& region) const {
  const std::string name = valid_utf8(short_names.of(region.name));
  return region.lane.empty() ? name : fmt::format("{} @{:.40}", name, valid_utf8(region.lane));
}

std::string Section::quoted_name(const Region& region) const {
  return '"' + brief_name(region) + '"';
}

std::string share_cell(const Times& times, double ms, const Total& base) {
  if (base.ms <= 0) return "-";
  return fmt::format("{}{:.1f}%", estimate_mark(times.estimated || base.estimated),
                     std::min(100 * ms / base.ms, 100.0));
}

std::string format_total(const Total& total) {
  return fmt::format("{}{}{}", estimate_mark(total.estimated), format_duration(total.ms),
                     std::isinf(total.error_ms) ? "?" : "");
}

std::string describe(const Section& section, Ranks ranks) {
  const ExecutorProfile& summary = section.summary;
  std::string text = summary.label;
  if (!summary.device.empty()) text += fmt::format(" ({})", summary.device);
  if (!summary.hostname.empty()) text += " on " + summary.hostname;
  const std::string of_all = section.ranks_of_profile > section.ranks
                                 ? fmt::format(" of {}", section.ranks_of_profile)
                                 : "";
  if (section.ranks > 1) {
    return fmt::format("{}, {}{}{} ranks", text, ranks == Ranks::summed ? "summed over " : "",
                       section.ranks, of_all);
  }
  if (summary.rank != 0 || !of_all.empty())
    text += fmt::format(", rank {}{}", summary.rank, of_all);
  const std::size_t executors = section.executors.size();
  if (executors > 1)
    text += fmt::format(", summed over {} {}", executors, section.executors_in_words());
  return text;
}

std::string describe_clocks(const Section& section) {
  return section.has_both_clocks() ? "host; lanes: device" : section.clock();
}

std::string describe_time(const ThreadGroup& group, const char* clock) {
  const char* whose = group.threads == ThreadGroup::Threads::main      ? "main-thread "
                      : group.threads == ThreadGroup::Threads::workers ? "worker-thread "
                                                                       : "";
  return fmt::format("{}{} time", whose, clock);
}

}  // namespace laptime::detail
