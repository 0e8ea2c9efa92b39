#pragma once

#include <optional>
#include <vector>

#include "engine/call_tree.hpp"
#include "engine/incidents.hpp"

namespace laptime::detail {

/// What a thread has done that costs it time, beyond its timed calls.
struct Usage {
  std::uint64_t skipped_calls = 0;
  std::uint64_t sampled_calls = 0;
  Ticks in_device_calls = 0;
  Ticks waited = 0;  ///< For a device. This is the program's own time, and no overhead.

  HostMoment at(Ticks now) const noexcept { return {now, waited, in_device_calls}; }
};

/// One recorder at one moment.
struct ThreadCopy {
  struct OpenCall {
    NodeId node;
    std::optional<Ticks> begin;  ///< Empty if the call is not being timed.
  };

  Ticks taken_at = 0;  ///< 0 until it has been filled.
  bool is_main_thread = false;
  CallTree::Figures tree;
  std::vector<OpenCall> open_calls;  ///< Outermost first.
  Usage usage;
  Incidents incidents;
  SpanLosses span_losses;
  std::size_t unread_spans = 0;
  ClockStatus unread_because;
  /// For each stream, a point that follows all of the thread's calls, if one is known.
  std::vector<std::optional<StreamTime>> stream_ends;

  Ticks since_first_call() const noexcept {
    if (tree.in_use.size() < 2) return 0;
    return host_clock::between(tree.nodes[tree.in_use[1]].first_opened_at, taken_at);
  }
};

}  // namespace laptime::detail
