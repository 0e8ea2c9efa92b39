#include "formats/html/title.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/rank_spread.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail::page {
namespace {

std::string as_element_text(std::string_view any) {
  std::string escaped;
  for (const char byte : printable(any)) {
    if (byte == '<' || byte == '&') {
      escaped += byte == '<' ? "&lt;" : "&amp;";
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

/// The matrix of a solve, or else the program, or else the longest region. It may be empty.
std::string what_ran(const Profile& profile, const std::vector<Section>& sections,
                     const RunInfo& run) {
  const auto matrix = profile.metadata.find("matrix");
  if (matrix != profile.metadata.end()) {
    const std::string path = matrix->second.text();
    return path.substr(path.rfind('/') + 1);
  }
  if (!run.program.empty() || sections.empty() || sections[0].rows.empty()) return run.program;
  const std::vector<Row>& rows = sections[0].rows;
  const auto total_ms = [](const Row& row) {
    return row.times() != nullptr ? row.times()->total_ms : 0;
  };
  const auto longest = std::max_element(rows.begin(), rows.end(), [&](auto& left, auto& right) {
    return total_ms(left) < total_ms(right);
  });
  return sections[0].brief_name(longest->region);
}

std::string where_it_ran(const std::vector<Section>& sections) {
  if (sections.size() > 1) return fmt::format("{} executors", sections.size());
  if (sections.empty()) return "";
  const Section& section = sections[0];
  if (section.ranks == 1) return section.summary.label;
  return fmt::format("{} ranks of {}", section.ranks, section.summary.label);
}

std::string how_long_it_ran(const std::vector<Section>& sections, const RunInfo& run) {
  if (run.wall_ms > 0) return format_duration(run.wall_ms);
  Total longest;
  for (const Section& section : sections) {
    const ThreadGroup& group = section.groups.front();
    const double ms = group.spread.max_ms;
    if (ms > longest.ms) longest = {ms, group.total.error_ms, group.total.estimated};
    if (!section.on_device) continue;
    const double host_ms =
        spread_over_ranks(section, outermost_rows(section, group), RankFigure::host).max_ms;
    if (host_ms > longest.ms)
      longest = {host_ms, group.host_total.error_ms, group.host_total.estimated};
  }
  return longest.ms > 0 ? format_total(longest) : "";
}

/// The first executor's start: "2026-03-01 12:30 UTC" for "2026-03-01T12:30:00.250Z".
std::string when_it_ran(const Profile& profile) {
  if (profile.executors.empty()) return "";
  std::string started = profile.executors[0].run.value_or(RunInfo{}).started;
  const std::size_t time = started.find('T');
  if (time == std::string::npos || started.back() != 'Z') return started;
  return fmt::format("{} {} UTC", started.substr(0, time), started.substr(time + 1, 5));
}

}  // namespace

std::string title_of(const Profile& profile, const std::vector<Section>& sections) {
  const RunInfo run = whole_run(profile).value_or(WholeRun{}).most;
  std::vector<std::string> parts;
  for (const std::string& part : {what_ran(profile, sections, run), where_it_ran(sections),
                                  how_long_it_ran(sections, run), when_it_ran(profile)}) {
    if (!part.empty()) parts.push_back(as_element_text(fmt::format("{:.80}", valid_utf8(part))));
  }
  return parts.empty() ? "Empty profile" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace laptime::detail::page
