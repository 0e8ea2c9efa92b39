#pragma once

#include <laptime/profiling/timeline.hpp>
#include <unordered_map>

namespace laptime::detail {

/// Joins the timelines of one process's executors, in bounded memory.
class TimelineMerger {
 public:
  /// Drops all of `more` if, with what was added before, there would be over `limit` entries.
  void add(const Timeline& more, std::size_t limit);

  /// The entries that add() dropped.
  std::uint64_t dropped() const noexcept { return dropped_; }

  /// Threads of different executors share a number, unless they overlap in time: the spans of one
  /// thread must nest, and theirs might not.
  Timeline merged() &&;

 private:
  struct Interval {
    std::int64_t begin_ns = INT64_MAX;
    std::int64_t end_ns = 0;

    void include(std::int64_t from_ns, std::int64_t to_ns);
  };

  /// One thread of one executor.
  struct Track {
    Interval host;
    Interval device;
  };

  std::vector<std::uint32_t> threads_of_tracks() const;

  Timeline timeline_;  ///< Its `thread` members index `tracks_`.
  std::vector<Track> tracks_;
  std::unordered_map<std::string, std::uint32_t> name_numbers_;
  std::unordered_map<std::string, std::uint32_t> lane_numbers_;
  std::size_t timelines_ = 0;
  std::size_t entries_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace laptime::detail
