#pragma once

#include <functional>
#include <laptime/profiling/profile.hpp>
#include <set>
#include <unordered_map>

#include "model/hardware_mean.hpp"

namespace laptime::detail {

/// A sum keeps at most this many counters for each region, and warns of the rest.
inline constexpr std::size_t most_counters = 256;

/// Sums the calls, times and work of regions, whatever their names. Counters and children are left
/// out.
class RegionSum {
 public:
  void add(const Region& region);
  Region sum() const;

 private:
  Region sum_;
  std::size_t added_ = 0;
};

/// Sums executors' regions by path and lane, and their spans by name, in time linear in what is
/// added.
class Merger {
 public:
  using Visit = std::function<void(std::size_t entry, const Region& added)>;

  /// Adds everything but the timeline's entries. `visit`, if set, is called for each region with
  /// the number of the entry that it was added to.
  void add(const ExecutorProfile& executor, const Visit& visit = {});

  /// The sum of all that was added, with the `run` that has the longest wall time.
  ExecutorProfile merged() const;

  /// The same in parts, for callers that need no tree: all but the regions, and each entry's region
  /// without its children. Entry 0 is the parent of the outermost regions.
  const ExecutorProfile& summary() const noexcept { return summary_; }
  std::vector<Region> regions_by_entry() const;
  const std::vector<std::size_t>& children(std::size_t entry) const {
    return entries_[entry].children;
  }
  /// The nearest entry above on the same lane, or 0.
  std::size_t parent_on_lane(std::size_t entry) const { return entries_[entry].parent_on_lane; }

 private:
  /// What executors without a device time for the region added to it.
  struct OffDevice {
    std::uint64_t calls = 0;
    std::uint64_t timed_calls = 0;
    double bytes = 0;
    double flops = 0;
  };

  /// An entry always comes after its parent.
  struct Entry {
    Region region;  ///< Without children.
    std::size_t parent = 0;
    std::size_t parent_on_lane = 0;
    std::vector<std::size_t> children;
    OffDevice off_device;
    bool is_sum = false;  ///< More than one region was added to it.
    bool holds_other_lanes = false;
    /// Part of the sum is from an executor that may not have recorded its kernels.
    bool has_part_without_records = false;
  };

  void add_to_summary(const ExecutorProfile& executor);
  void add_warning(const std::string& warning);
  void add_span(const Region& span);
  void add_counters(Region& sum, const Region& more);
  void add_entry(std::size_t parent, const Region& region);
  std::size_t add_to_entry(std::size_t parent, const Region& region);
  void scale_device_totals(std::vector<Region>& regions) const;
  void correct_device_self_times(std::vector<Region>& regions) const;

  ExecutorProfile summary_;
  std::size_t added_ = 0;
  bool has_kernels_ = false;
  bool may_lack_kernels_outside_ = false;
  HardwareMean hardware_;
  std::set<std::string> warnings_seen_;
  std::vector<Entry> entries_{1};
  std::unordered_map<std::string, std::size_t> entries_by_key_;
  std::unordered_map<std::string, std::size_t> spans_by_name_;
};

}  // namespace laptime::detail
