#pragma once

#include <functional>
#include <laptime/profiling/profile.hpp>
#include <set>
#include <unordered_map>

namespace laptime::detail {

/// Sums executors' regions by path, in time linear in what is added.
class Merger {
 public:
  using Visit = std::function<void(std::size_t entry, const Region& added)>;

  /// Takes all but the timeline's entries. `visit`, if set, sees where each region went.
  void add(const ExecutorProfile& executor, const Visit& visit = {});

  /// The sum of all that was added.
  ExecutorProfile merged() const;

  /// The entry of a merged region's child. Entry 0 is the parent of the outermost regions.
  std::size_t child(std::size_t entry, std::size_t position) const {
    return entries_[entry].children[position];
  }

 private:
  /// What executors without a device time for the region added to it.
  struct OffDevice {
    std::uint64_t calls = 0;
    std::uint64_t timed_calls = 0;
    double bytes = 0;
    double flops = 0;
  };

  struct Entry {
    Region region;  ///< Without children.
    std::vector<std::size_t> children;
    OffDevice off_device;
    bool is_sum = false;
  };

  void add_regions(std::size_t parent, const std::vector<Region>& regions, const Visit& visit);
  std::vector<Region> children_of(std::size_t parent) const;
  double scale_device_times(const Entry& entry, Region& region, double most_ms) const;

  ExecutorProfile summary_;
  std::size_t added_ = 0;
  std::size_t with_bandwidth_ = 0;
  std::set<std::string> warnings_seen_;
  std::vector<Entry> entries_{1};
  std::unordered_map<std::string, std::size_t> by_parent_and_name_;
};

}  // namespace laptime::detail
