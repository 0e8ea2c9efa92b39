#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/thread_copy.hpp"
#include "engine/untimed_calls.hpp"

namespace laptime::detail {

/// The call trees of several threads, merged by path and still in whole numbers.
class Tally {
 public:
  struct Clock {
    DurationSums sums;
    UntimedCalls untimed;  ///< Those of the threads for which there is an estimate with a bound.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> bins;  ///< Value and count, unsorted.
    Ticks first_at = 0;

    void add(const Durations& durations, Ticks first_opened_at, const HistogramStore& histograms);
  };

  struct Entry {
    std::string name;
    LaneId lane = 0;
    std::size_t parent = 0;
    std::size_t parent_on_lane = 0;  ///< The nearest ancestor on the same lane, or the root.
    std::uint64_t calls = 0;
    std::uint64_t captured_calls = 0;
    std::uint64_t open_calls = 0;
    std::uint64_t open_skipped_calls = 0;
    std::uint64_t threads = 0;
    double bytes = 0;
    double flops = 0;
    std::map<std::string, double> counters;
    Ticks waited = 0;
    Ticks open_for = 0;  ///< For the root: since each thread's first call.
    Ticks longest_open = 0;
    std::uint64_t open_device_ns = 0;  ///< What has finished inside the open calls.
    /// Rough milliseconds on the main thread and on all others, to share out the total.
    double on_main_thread = 0;
    double on_workers = 0;
    Ticks waited_in_skipped_calls = 0;
    bool meant_for_device = false;
    Clock host;
    Clock device;
    History history;
  };

  void add(const ThreadCopy& thread);

  /// The first is the root, which has no name. Each comes after its parent.
  std::deque<Entry>& entries() noexcept { return entries_; }

  /// Whether calls were skipped, and all of them are known to have finished on the devices.
  bool has_device_ends() const noexcept { return has_skipped_calls_ && !lacks_a_stream_end_; }

 private:
  std::size_t child(std::size_t parent, const Node& node);
  void add_open_calls(const ThreadCopy& thread, const std::vector<std::size_t>& entry_of_node);

  std::deque<Entry> entries_{1};
  bool has_skipped_calls_ = false;
  bool lacks_a_stream_end_ = false;
  std::unordered_map<std::string, std::size_t> by_parent_and_name_;
};

}  // namespace laptime::detail
