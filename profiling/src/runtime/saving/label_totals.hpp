#pragma once

#include <map>

#include "model/merge.hpp"
#include "model/timeline_merge.hpp"

namespace laptime::detail {

/// Any number of executors, summed by label in bounded memory.
class LabelTotals {
 public:
  void add(const ExecutorProfile& executor);
  bool has_timeline() const noexcept { return !timelines_.empty(); }

  /// A copy, with or without the timelines.
  LabelTotals copy(bool with_timelines) const;

  std::vector<ExecutorProfile> merged() &&;

 private:
  std::map<std::string, Merger> regions_;
  std::map<std::string, TimelineMerger> timelines_;
};

}  // namespace laptime::detail
