#include "model/timeline_merge.hpp"

#include <algorithm>
#include <numeric>

namespace laptime::detail {
namespace {

/// Appends those of `more` that `all` lacks, and gives the index in `all` of each.
std::vector<std::uint32_t> add_names(std::vector<std::string>& all,
                                     std::unordered_map<std::string, std::uint32_t>& numbers,
                                     const std::vector<std::string>& more) {
  std::vector<std::uint32_t> indices;
  for (const std::string& name : more) {
    const auto [known, is_new] = numbers.try_emplace(name, static_cast<std::uint32_t>(all.size()));
    if (is_new) all.push_back(name);
    indices.push_back(known->second);
  }
  return indices;
}

}  // namespace

void TimelineMerger::Interval::include(std::int64_t from_ns, std::int64_t to_ns) {
  begin_ns = std::min(begin_ns, from_ns);
  end_ns = std::max(end_ns, to_ns);
}

void TimelineMerger::add(const Timeline& more, std::size_t limit) {
  timeline_.dropped += more.dropped;
  timeline_.stream_per_thread |= more.stream_per_thread;
  if (more.empty()) return;
  const std::size_t entries = more.spans.size() + more.marks.size() + more.activity.size();
  if (entries_ > 0 && entries_ + entries > limit) {
    dropped_ += entries;
    return;
  }
  entries_ += entries;
  ++timelines_;

  const std::vector<std::uint32_t> names = add_names(timeline_.names, name_numbers_, more.names);
  const std::vector<std::uint32_t> lanes = add_names(timeline_.lanes, lane_numbers_, more.lanes);
  const auto first_track = static_cast<std::uint32_t>(tracks_.size());
  const auto renumber = [&](auto& entry) -> Track& {
    entry.name = names[entry.name];
    entry.thread += first_track;
    if (entry.thread >= tracks_.size()) tracks_.resize(std::size_t{entry.thread} + 1);
    return tracks_[entry.thread];
  };
  for (Timeline::Span span : more.spans) {
    Track& track = renumber(span);
    if (span.lane != 0) span.lane = lanes[span.lane - 1] + 1;
    track.host.include(span.host_begin_ns, span.host_end_ns);
    if (span.on_device()) track.device.include(span.device_begin_ns, span.device_end_ns);
    timeline_.spans.push_back(span);
  }
  for (Timeline::Mark mark : more.marks) {
    renumber(mark).host.include(mark.time_ns, mark.time_ns);
    timeline_.marks.push_back(mark);
  }
  for (Timeline::DeviceWork work : more.activity) {
    work.name = names[work.name];
    timeline_.activity.push_back(work);
  }
}

/// In order of their starts, each track takes the first thread that is free by then.
std::vector<std::uint32_t> TimelineMerger::threads_of_tracks() const {
  std::vector<std::size_t> order(tracks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return tracks_[left].host.begin_ns < tracks_[right].host.begin_ns;
  });
  std::vector<Track> threads;
  std::vector<std::uint32_t> numbers(tracks_.size());
  for (const std::size_t index : order) {
    const Track& track = tracks_[index];
    auto thread = std::find_if(threads.begin(), threads.end(), [&](const Track& used) {
      return used.host.end_ns <= track.host.begin_ns && used.device.end_ns <= track.device.begin_ns;
    });
    if (thread == threads.end()) thread = threads.emplace(thread);
    thread->host.include(track.host.begin_ns, track.host.end_ns);
    thread->device.include(track.device.begin_ns, track.device.end_ns);
    numbers[index] = static_cast<std::uint32_t>(thread - threads.begin());
  }
  return numbers;
}

Timeline TimelineMerger::merged() && {
  timeline_.dropped += dropped_;
  if (timelines_ < 2) return std::move(timeline_);
  const std::vector<std::uint32_t> threads = threads_of_tracks();
  for (Timeline::Mark& mark : timeline_.marks) mark.thread = threads[mark.thread];
  for (Timeline::Span& span : timeline_.spans) {
    span.thread = threads[span.thread];
    timeline_.stream_per_thread |= span.thread > 0 && span.on_device() && span.lane == 0;
  }
  std::stable_sort(
      timeline_.spans.begin(), timeline_.spans.end(),
      [](const auto& left, const auto& right) { return left.host_begin_ns < right.host_begin_ns; });
  return std::move(timeline_);
}

}  // namespace laptime::detail
