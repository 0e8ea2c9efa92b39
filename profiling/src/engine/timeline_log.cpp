#include "engine/timeline_log.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "engine/device_placement.hpp"

namespace laptime::detail {
namespace {

/// Faults on small pages would cost a span more than all else. The first stretch keeps them, so
/// that a short timeline stays small.
void prefer_huge_pages(void* memory, std::size_t bytes) noexcept {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t first_stretch = std::size_t{64} << 10;
  if (bytes < huge_page) return;
  memory = static_cast<char*>(memory) + first_stretch;
  bytes -= first_stretch;
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);  // Mere advice: a refusal is fine.
}

void drop_spans_before(std::size_t first, TimelineLog::Track& track) {
  auto& spans = track.spans;
  spans.erase(std::remove_if(spans.begin(), spans.end(),
                             [&](const auto& device) { return device.span < first; }),
              spans.end());
  if (spans.empty()) return;
  const std::uint32_t first_epoch = spans.front().epoch;
  track.epoch_gaps_ns.erase(track.epoch_gaps_ns.begin(), track.epoch_gaps_ns.begin() + first_epoch);
  for (TimelineLog::DeviceSpan& device : spans) {
    device.span -= static_cast<std::uint32_t>(first);
    device.epoch -= first_epoch;
  }
}

}  // namespace

std::size_t TimelineQuota::take(std::size_t wanted) noexcept {
  std::size_t taken = taken_.load();
  for (;;) {
    const std::size_t limit = limit_.load();
    if (taken >= limit) return 0;
    const std::size_t granted = std::min(wanted, limit - taken);
    if (taken_.compare_exchange_weak(taken, taken + granted)) return granted;
  }
}

bool TimelineLog::make_room() noexcept {
  const Reshaping reshaping;
  constexpr std::size_t most_spans = std::size_t{1} << 31;
  const std::size_t limit = std::min(quota_->limit(), most_spans);
  // To keep the newest, each thread holds up to twice the limit, and a snapshot cuts the rest.
  const bool keeps_newest = quota_->keeps_newest() && limit > 0;
  if (keeps_newest) drop_oldest(limit);
  // Blocks grow with use, so that a quiet thread holds back little.
  std::size_t granted = std::clamp<std::size_t>(span_count_ / 16, 1, 1024);
  if (!keeps_newest) granted = span_count_ < most_spans ? quota_->take(granted) : 0;
  try {
    if (is_out_of_memory_) granted = 0;
    if (span_count_ + granted > spans_.capacity()) {
      // Untouched pages cost nothing, whereas growing copies the log inside a region.
      constexpr std::size_t first_reserve = std::size_t{1} << 20;
      spans_.reserve(std::min(keeps_newest ? 2 * limit + 1024 : limit,
                              std::max(first_reserve, 2 * spans_.capacity())));
      prefer_huge_pages(spans_.data(), spans_.capacity() * sizeof(HostSpan));
    }
    spans_.resize(span_count_ + granted);
  } catch (const std::bad_alloc&) {
    is_out_of_memory_ = true;
    granted = 0;
  }
  if (granted == 0) ++dropped_;
  granted_ = granted;
  return granted > 0;
}

/// Waits until there is twice as much as is kept, so that each entry is moved once at most.
void TimelineLog::drop_oldest(std::size_t kept) {
  const auto drop_front = [&](auto& entries, std::size_t size) {
    const std::size_t count = size >= 2 * kept ? size - kept : 0;
    entries.erase(entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(count));
    dropped_ += count;
    return count;
  };
  drop_front(marks_, marks_.size());
  drop_front(activity_, activity_.size());
  const std::size_t gone = drop_front(spans_, span_count_);
  if (gone == 0) return;
  span_count_ -= gone;
  first_slot_ += gone;
  for (auto track = tracks_.begin(); track != tracks_.end();) {
    drop_spans_before(gone, track->second);
    track = track->second.spans.empty() ? tracks_.erase(track) : std::next(track);
  }
}

std::uint32_t TimelineLog::number_of(std::string_view name) {
  const auto next = static_cast<std::uint32_t>(names_.size());
  return names_.try_emplace(std::string(shortened(name)), next).first->second;
}

void TimelineLog::add_mark(std::string_view name) {
  const Reshaping reshaping;
  if (take_entry()) marks_.push_back({number_of(name), host_clock::now()});
}

void TimelineLog::add_activity(std::string_view name, Timeline::DeviceWork work) {
  const Reshaping reshaping;
  if (!take_entry()) return;
  work.name = number_of(name);
  activity_.push_back(work);
}

void TimelineLog::add_device_span(const FinishedSpan& span) {
  const Reshaping reshaping;
  const Slot slot = span.owner.timeline_slot;
  if (!holds(slot) && tracks_.count(span.stream) == 0) return;
  Track& track = tracks_[span.stream];
  const std::optional<std::int64_t> gap_ns = span.position->anchor_gap_ns;
  if (gap_ns || track.epoch_gaps_ns.empty()) track.epoch_gaps_ns.push_back(gap_ns.value_or(-1));
  if (!holds(slot)) return;
  track.spans.push_back({static_cast<std::uint32_t>(slot - first_slot_),
                         static_cast<std::uint32_t>(track.epoch_gaps_ns.size() - 1),
                         span.position->since_anchor_ns, span.duration_ns});
}

void TimelineLog::copy_to(Timeline& timeline, std::uint32_t thread,
                          const CallTree::Figures& tree) const {
  timeline.dropped += dropped_;
  std::unordered_map<NodeId, std::uint32_t> names;
  std::vector<Timeline::Span> spans;
  std::vector<std::uint32_t> depths;
  spans.reserve(span_count_);
  depths.reserve(span_count_);
  for (std::size_t slot = 0; slot < span_count_; ++slot) {
    const HostSpan& span = spans_[slot];
    const Node& node = tree.nodes[span.node];
    const auto [entry, is_new] =
        names.try_emplace(span.node, static_cast<std::uint32_t>(timeline.names.size()));
    if (is_new) timeline.names.push_back(node.name);
    const Ticks end = std::max(span.begin, span.end == no_end ? 0 : span.end);
    spans.push_back({entry->second, thread, host_clock::to_unix_ns(span.begin),
                     host_clock::to_unix_ns(end), 0, 0, node.lane});
    depths.push_back(node.depth);
  }
  for (const auto& [stream, track] : tracks_) place_on_host_clock(track, depths, spans);
  for (std::size_t slot = 0; slot < spans.size(); ++slot) {
    if (spans_[slot].end != no_end) timeline.spans.push_back(spans[slot]);
  }

  const auto first_name = static_cast<std::uint32_t>(timeline.names.size());
  timeline.names.resize(first_name + names_.size());
  for (const auto& [name, index] : names_) timeline.names[first_name + index] = name;
  for (const Mark& mark : marks_) {
    timeline.marks.push_back({first_name + mark.name, thread, host_clock::to_unix_ns(mark.time)});
  }
  for (Timeline::DeviceWork work : activity_) {
    work.name += first_name;
    timeline.activity.push_back(work);
  }
}

void TimelineLog::clear() noexcept {
  granted_ = 0;
  dropped_ = 0;
  span_count_ = 0;
  first_slot_ = 0;
  is_out_of_memory_ = false;
  spans_.clear();
  tracks_.clear();
  marks_.clear();
  names_.clear();
  activity_.clear();
}

void keep_newest(Timeline& timeline, std::size_t limit) {
  std::vector<std::int64_t> begins;
  for (const Timeline::Span& span : timeline.spans) begins.push_back(span.host_begin_ns);
  for (const Timeline::Mark& mark : timeline.marks) begins.push_back(mark.time_ns);
  for (const Timeline::DeviceWork& work : timeline.activity) begins.push_back(work.begin_ns);
  if (begins.size() <= limit) return;
  const std::size_t excess = begins.size() - limit;
  timeline.dropped += excess;
  const auto last = begins.begin() + static_cast<std::ptrdiff_t>(excess) - 1;
  std::nth_element(begins.begin(), last, begins.end());
  // Of the entries that began together with the last one to go, only so many go too.
  auto ties = std::count(begins.begin(), last + 1, *last);
  const auto drop = [&](auto& entries, auto begin) {
    const auto is_old = [&](const auto& entry) {
      return entry.*begin < *last || (entry.*begin == *last && ties-- > 0);
    };
    entries.erase(std::remove_if(entries.begin(), entries.end(), is_old), entries.end());
  };
  drop(timeline.spans, &Timeline::Span::host_begin_ns);
  drop(timeline.marks, &Timeline::Mark::time_ns);
  drop(timeline.activity, &Timeline::DeviceWork::begin_ns);
}

}  // namespace laptime::detail
