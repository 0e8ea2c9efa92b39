#pragma once

#include <string>
#include <vector>

#include "engine/call_tree.hpp"
#include "engine/device_lane.hpp"

namespace laptime::detail {

struct ThreadCopy;

/// What went amiss on one thread, kept without formatting until a snapshot is taken.
struct Incidents {
  /// How often, and the first region concerned.
  struct Count {
    std::uint64_t times = 0;
    NodeId first = 0;

    void note(const Node& node) noexcept {
      if (times++ == 0) first = node.id;
    }
  };

  Count stray_pops;  ///< With the region that was open, if any.
  Count missing_pops;
  Count cut_short;  ///< Scoped regions whose guards outlived the region around them.
  Count open_at_reset;
  std::uint64_t homeless_work = 0;  ///< Calls of add_work and count outside any region.
};

/// Gathers the incidents of all threads into one sentence for each kind.
class IncidentReport {
 public:
  void add(const ThreadCopy& thread);

  bool stream_was_shared() const noexcept { return spans_.stream_was_shared; }

  /// `has_read_device` is false for a snapshot that did not ask for the pending spans.
  std::vector<std::string> warnings(bool has_read_device) const;

 private:
  struct NamedCount {
    std::uint64_t times = 0;
    std::string first;

    void add(const Incidents::Count& count, const CallTree::Figures& tree);
  };

  NamedCount stray_pops_;
  NamedCount missing_pops_;
  NamedCount cut_short_;
  NamedCount open_at_reset_;
  std::uint64_t homeless_work_ = 0;
  SpanLosses spans_;
  CallTree::LimitsPassed limits_;
  std::size_t unread_ = 0;
  ClockStatus unread_because_;
};

}  // namespace laptime::detail
