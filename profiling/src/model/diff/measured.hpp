#pragma once

#include <algorithm>
#include <laptime/profiling/diff.hpp>

#include "model/diff/estimate.hpp"
#include "model/diff/matching.hpp"
#include "model/diff/student.hpp"

namespace laptime::detail {

bool has_time(const std::vector<Sample>& samples);

/// A region's figures, from the runs that have a time for it.
struct Measured {
  const Match* match;
  RunTimes times;
  RunPlaces runs;  ///< Which run each of the times is from.
  ChangeEstimate estimate;
  std::optional<ChangeEstimate> of_fastest;

  Measured(const Match& region, bool paired);

  /// Takes the figures of the fastest runs if only they show a slowdown, and says whether it did.
  /// They never help a region to pass, since they hide a slowdown that spares some runs.
  bool look_at_fastest(CriticalT& alarm_t, double threshold_percent);

  double larger_ms() const { return std::max(estimate.ms[0], estimate.ms[1]); }

  /// Over the runs that were kept, or over all if none has a time.
  template <class Item>
  double mean(const Sides<std::vector<Item>>& items, std::size_t side, double Item::*figure) const {
    const std::vector<std::size_t>& kept = estimate.kept[side];
    const std::size_t count = kept.empty() ? items[side].size() : kept.size();
    double sum = 0;
    for (std::size_t index = 0; index < count; ++index)
      sum += items[side][kept.empty() ? index : runs[side][kept[index]]].*figure;
    return sum / static_cast<double>(count);
  }

  /// The sum of both sides' usual error bounds.
  double error_ms() const;

  std::vector<CounterChange> counter_changes() const;
};

}  // namespace laptime::detail
