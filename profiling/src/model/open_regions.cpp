#include "model/open_regions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/processes.hpp"
#include "model/text.hpp"
#include "model/tree_walk.hpp"

namespace laptime::detail {
namespace {

/// The shortest and the longest of some durations, of which 0 means unknown.
struct DurationRange {
  double least_ms = 0;
  double most_ms = 0;

  void include(double ms) {
    if (ms <= 0) return;
    least_ms = least_ms > 0 ? std::min(least_ms, ms) : ms;
    most_ms = std::max(most_ms, ms);
  }

  std::string text() const {
    const std::string least = format_duration(least_ms);
    const std::string most = format_duration(most_ms);
    return least == most ? most : least + " to " + most;
  }
};

/// A path that is the innermost open one for some threads.
struct OpenPlace {
  const Section* section = nullptr;
  std::vector<std::string> path;
  ProcessNames::Ids processes;
  std::uint64_t threads = 0;
  DurationRange innermost;
  DurationRange outermost;
  bool is_span = false;
};

/// The open calls of the region that have no open call inside them.
std::uint64_t innermost_calls(const Region& region) {
  std::uint64_t calls = region.open_calls;
  for (const Region& child : region.children) calls -= std::min(calls, child.open_calls);
  return calls;
}

void add_open_places(std::vector<OpenPlace>& places, const Section& section,
                     const ProcessNames& names) {
  std::map<std::vector<std::string>, std::size_t> positions;
  std::vector<std::string> path;
  const Region* outermost = nullptr;
  for (const ExecutorProfile* executor : section.executors) {
    walk_regions(executor->regions, std::size_t{0}, [&](const Region& region, std::size_t depth) {
      path.resize(depth);
      path.push_back(section.brief_name(region));
      if (depth == 0) outermost = &region;
      if (const std::uint64_t threads = innermost_calls(region)) {
        const auto [position, is_new] = positions.try_emplace(path, places.size());
        if (is_new) places.push_back({&section, path, {}, 0, {}, {}});
        OpenPlace& place = places[position->second];
        place.processes.insert(names.id_of(*executor));
        place.threads += threads;
        place.innermost.include(region.open_ms);
        if (depth > 0) place.outermost.include(outermost->open_ms);
      }
      return depth + 1;
    });
  }
}

void add_open_spans(std::vector<OpenPlace>& places, const Section& section,
                    const ProcessNames& names) {
  std::map<std::string_view, std::size_t> positions;
  for (const ExecutorProfile* executor : section.executors) {
    for (const Region& span : executor->spans) {
      if (span.open_calls == 0) continue;
      const auto [position, is_new] = positions.try_emplace(span.name, places.size());
      if (is_new) places.push_back({&section, {section.brief_name(span)}, {}, 0, {}, {}, true});
      OpenPlace& place = places[position->second];
      place.processes.insert(names.id_of(*executor));
      place.innermost.include(span.open_ms);
    }
  }
}

std::string open_path(const std::vector<std::string>& path) {
  constexpr std::size_t inner_names = 5;
  std::string text = path.front();
  const std::size_t left_out = path.size() > inner_names + 2 ? path.size() - inner_names - 1 : 0;
  if (left_out > 0) text += fmt::format(" > ({} more)", left_out);
  for (std::size_t index = 1 + left_out; index < path.size(); ++index) {
    text += " > " + path[index];
  }
  return text;
}

std::string describe_place(const OpenPlace& place, const ProcessNames& names, bool with_label) {
  std::string text;
  if (names.all().size() > 1) text = names.describe(place.processes) + ": ";
  text += open_path(place.path);
  if (place.is_span) text += " (span)";
  if (with_label) text += fmt::format(" [{:.80}]", valid_utf8(place.section->summary.label));
  if (place.threads > place.processes.size()) text += fmt::format(", {} threads", place.threads);
  if (place.innermost.most_ms > 0) text += ", open for " + place.innermost.text();
  if (place.outermost.most_ms > 0) {
    text += fmt::format(" ({} for {})", place.path.front(), place.outermost.text());
  }
  return text;
}

std::vector<std::string> describe_places(std::vector<OpenPlace>& places, const ProcessNames& names,
                                         bool with_label) {
  if (places.empty()) return {};
  // The commonest place comes first. After it the rarest matter most: in a deadlock, that is where
  // the rank is that the others wait for.
  const auto fewer_processes = [](const OpenPlace& left, const OpenPlace& right) {
    return std::pair(left.processes.size(), right.innermost.most_ms) <
           std::pair(right.processes.size(), left.innermost.most_ms);
  };
  std::stable_sort(places.begin(), places.end(), fewer_processes);
  const auto commonest = std::find_if(places.begin(), places.end(), [&](const OpenPlace& place) {
    return place.processes.size() == places.back().processes.size();
  });
  std::rotate(places.begin(), commonest, commonest + 1);

  constexpr std::size_t most_places = 10;
  std::vector<std::string> lines;
  ProcessNames::Ids in_no_region = names.all();
  for (const OpenPlace& place : places) {
    for (const std::int64_t id : place.processes) in_no_region.erase(id);
    if (lines.size() < most_places) {
      lines.push_back(describe_place(place, names, with_label));
    }
  }
  if (places.size() > most_places) {
    lines.push_back(
        fmt::format("{} more, which the tables mark as open", places.size() - most_places));
  }
  if (!in_no_region.empty() && !places.front().is_span) {
    lines.push_back(names.describe(in_no_region) + ": no region is open");
  }
  return lines;
}

}  // namespace

std::vector<std::string> open_regions(const Profile& profile,
                                      const std::vector<Section>& sections) {
  const ProcessNames names(profile);
  std::vector<OpenPlace> places;
  for (const Section& section : sections) add_open_places(places, section, names);
  std::vector<OpenPlace> spans;
  for (const Section& section : sections) add_open_spans(spans, section, names);
  std::vector<std::string> lines = describe_places(places, names, sections.size() > 1);
  for (std::string& line : describe_places(spans, names, sections.size() > 1)) {
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace laptime::detail
