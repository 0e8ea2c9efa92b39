#pragma once

#include <deque>
#include <laptime/profiling/activity.hpp>
#include <laptime/profiling/profile.hpp>

#include "model/intervals.hpp"

namespace laptime::detail {

/// The device work of one profiler, by the path of the region that launched it.
class KernelTree {
 public:
  struct Site {
    Site* parent = nullptr;  ///< Null for an outermost one: the root has only what is outside all.
    std::string lane;
    std::map<std::pair<std::string, std::string>, Site*> children;  ///< By lane and name.
    std::uint32_t tag = 0;
    std::uint64_t openings = 0;
    std::vector<KernelTimes> kernels;
    IntervalUnion busy;  ///< Its descendants' work included, like the next.
    bool has_loss = false;
  };

  /// Without `has_spans`, regions on no lane take their device time from their kernels, and work
  /// outside all regions is kept too.
  explicit KernelTree(bool has_spans) : has_spans_(has_spans) {}

  Site& root() noexcept { return sites_.front(); }
  const std::deque<Site>& sites() const noexcept { return sites_; }
  bool has_spans() const noexcept { return has_spans_; }

  /// Finds or adds a child. Past the limit on regions it gives `parent`.
  Site& child(Site& parent, const std::string& lane, const std::string& name);

  void add(Site& site, const ActivityRecord& work) noexcept;
  void count_lost(std::uint64_t records) noexcept { lost_anywhere_ += records; }

  void clear() noexcept {
    sites_.resize(1);
    root() = {};
    lost_in_sites_ = lost_anywhere_ = 0;
  }

  /// `is_current` says that the tracer has just delivered all that it had.
  void add_to(ExecutorProfile& executor, bool is_current) const;

 private:
  void lose(Site& site) noexcept;
  void describe(Region& region, const Site& site, bool is_complete) const;

  bool has_spans_;
  std::deque<Site> sites_{1};
  std::uint64_t lost_in_sites_ = 0;
  std::uint64_t lost_anywhere_ = 0;
};

}  // namespace laptime::detail
