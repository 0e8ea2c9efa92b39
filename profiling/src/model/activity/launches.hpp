#pragma once

#include <laptime/profiling/activity.hpp>
#include <limits>
#include <unordered_map>

namespace laptime::detail {

/// The call that put some work on a device.
struct LaunchCall {
  static constexpr std::int64_t not_seen = std::numeric_limits<std::int64_t>::min();

  /// A range may begin and end almost with the call, so its middle is the safest time to test.
  std::int64_t middle_ns = not_seen;
  std::uint32_t thread = 0;
  std::uint32_t tag = 0;

  bool is_seen() const noexcept { return middle_ns != not_seen; }
};

/// Finds the call behind device work, by the ID that the two share. The vendor numbers a process's
/// calls in order, so they are kept in a ring of pages, where new ones replace the oldest. A thread
/// that makes few calls delivers its records long after that, so those are kept apart.
class Launches {
 public:
  explicit Launches(std::uint32_t most_calls = std::numeric_limits<std::uint32_t>::max())
      : most_pages_((most_calls - 1) / calls_per_page + 1) {}

  /// A runtime call and the driver calls inside it have one ID. The first to be noted counts.
  const LaunchCall& note_call(const ActivityRecord& call) {
    LaunchCall& launch = place_of(call.id);
    if (launch.is_seen()) return launch;
    launch.middle_ns = call.start_ns + (call.end_ns - call.start_ns) / 2;
    launch.thread = call.thread;
    return launch;
  }

  void note_tag(std::uint32_t id, std::uint32_t tag) { place_of(id).tag = tag; }

  /// Null until the call has been noted, and once it has been replaced.
  const LaunchCall* find(std::uint32_t id) const noexcept {
    const LaunchCall* launch = nullptr;
    const auto page = pages_.find(id / calls_per_page % most_pages_);
    if (page != pages_.end() && id - page->second.first_id < page->second.calls.size()) {
      launch = &page->second.calls[id % calls_per_page];
    } else if (const auto late = late_.find(id); late != late_.end()) {
      launch = &late->second;
    }
    return launch != nullptr && launch->is_seen() ? launch : nullptr;
  }

  /// Call it between buffers. Tags whose calls are still to come are kept.
  void limit_late_calls(std::size_t most) noexcept {
    if (late_.size() <= most) return;
    for (auto late = late_.begin(); late != late_.end();) {
      late = late->second.is_seen() ? late_.erase(late) : std::next(late);
    }
    if (late_.size() > most) late_.clear();  // Only dropped calls leave so many tags behind.
  }

 private:
  static constexpr std::uint32_t calls_per_page = 4096;

  struct Page {
    std::uint32_t first_id = 0;
    std::vector<LaunchCall> calls;
  };

  LaunchCall& place_of(std::uint32_t id) {
    Page& page = pages_[id / calls_per_page % most_pages_];
    const std::uint32_t first_id = id - id % calls_per_page;
    // The difference stays right when the IDs wrap around.
    if (page.calls.empty() || static_cast<std::int32_t>(first_id - page.first_id) > 0) {
      for (std::uint32_t place = 0; place < page.calls.size(); ++place) {
        const LaunchCall& old = page.calls[place];
        if (old.tag != 0 && !old.is_seen()) late_[page.first_id + place] = old;
      }
      page = {first_id, std::vector<LaunchCall>(calls_per_page)};
    }
    return page.first_id == first_id ? page.calls[id - first_id] : late_[id];
  }

  std::uint32_t most_pages_;
  std::unordered_map<std::uint32_t, Page> pages_;
  std::unordered_map<std::uint32_t, LaunchCall> late_;
};

}  // namespace laptime::detail
