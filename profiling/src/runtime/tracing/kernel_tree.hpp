#pragma once

#include <deque>
#include <laptime/profiling/activity.hpp>
#include <laptime/profiling/profile.hpp>
#include <set>

#include "model/intervals.hpp"

namespace laptime::detail {

/// The device work of one profiler, by the path of the region that launched it.
class KernelTree {
 public:
  using Stream = std::pair<std::uint32_t, std::uint32_t>;  ///< The tracer's device and stream.

  struct Site {
    Site* parent = nullptr;  ///< Null for an outermost one: the root has only what is outside all.
    std::string lane;
    std::map<std::pair<std::string, std::string>, Site*> children;  ///< By lane and name.
    std::uint32_t tag = 0;
    std::uint64_t openings = 0;
    std::vector<KernelTimes> kernels;
    IntervalUnion busy;              ///< Its descendants' work included, like all below.
    IntervalUnion busy_in_children;  ///< Only without spans.
    std::optional<Stream> stream;    ///< That of the first work in `busy`.
    bool has_several_streams = false;
    std::set<Stream> streams_of_other_lanes;
    bool has_loss = false;
    bool held_other_profiler = false;  ///< Whose regions took the kernels meanwhile.

    /// Work on one stream overlaps only within one launch of a graph, whose records come together.
    bool may_count_twice() const noexcept {
      return has_several_streams && (busy.may_count_twice() || busy_in_children.may_count_twice());
    }
  };

  /// Without `has_spans`, regions on no lane take their device time from their kernels, and work
  /// outside all regions is kept too.
  explicit KernelTree(bool has_spans) : has_spans_(has_spans) {}

  Site& root() noexcept { return sites_.front(); }
  bool has_spans() const noexcept { return has_spans_; }

  /// Finds or adds a child. Past the limit on regions it gives `parent`.
  Site& child(Site& parent, const std::string& lane, const std::string& name);

  void add(Site& site, const ActivityRecord& work) noexcept;
  /// Call it for all of the process's work, whoever launched it.
  void note_launcher(const ActivityRecord& work) noexcept;
  /// For a thread that is inside a region, but has no tag or one of a site that clear() removed.
  void note_missed_thread() noexcept { has_missed_thread_ = true; }
  void count_lost(std::uint64_t records) noexcept { lost_anywhere_ += records; }

  void clear() noexcept {
    sites_.resize(1);
    root() = {};
    lost_in_sites_ = lost_anywhere_ = 0;
    has_missed_thread_ = false;
    launchers_.clear();
  }

  /// `is_current` says that the tracer has just delivered all that it had.
  void add_to(ExecutorProfile& executor, bool is_current) const;

 private:
  void lose(Site& site) noexcept;
  bool has_stream_to_itself(const Site& site) const;
  void describe(Region& region, const Site& site, bool is_complete) const;

  bool has_spans_;
  std::deque<Site> sites_{1};
  std::uint64_t lost_in_sites_ = 0;
  std::uint64_t lost_anywhere_ = 0;
  bool has_missed_thread_ = false;
  /// The one thread that launched on each stream; empty if several did.
  std::map<Stream, std::optional<std::uint32_t>> launchers_;
};

}  // namespace laptime::detail
