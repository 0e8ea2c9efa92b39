#pragma once

#include <atomic>
#include <laptime/profiling/device_clock.hpp>
#include <memory>

namespace laptime::detail {

/// Numbers the lane names of one profiler from 1. Its own stream is 0.
using LaneId = std::uint8_t;

/// One in-order stream, as all threads of a profiler share it.
struct DeviceStream {
  DeviceStream(std::unique_ptr<DeviceClock> owned, LaneId its_lane)
      : clock(std::move(owned)), is_per_thread(clock->stream_per_thread()), lane(its_lane) {}

  /// Its owner may have destroyed it, so reading its events must not queue anything on it.
  void forget() noexcept {
    is_forgotten = true;
    clock->forget_stream();
  }

  const std::unique_ptr<DeviceClock> clock;
  const bool is_per_thread;
  const LaneId lane;
  std::atomic<double> resolution_ms{0};
  /// No new call is timed on it, so each thread frees its events once they have been read.
  std::atomic<bool> is_retired{false};
  std::atomic<bool> is_forgotten{false};
  std::atomic<int> threads_in_regions{0};
};

}  // namespace laptime::detail
