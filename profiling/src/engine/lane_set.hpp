#pragma once

#include <array>
#include <list>

#include "engine/device_lane.hpp"

namespace laptime::detail {

/// One thread's lanes: that of the profiler's own stream, and one for each further stream on which
/// the thread has opened a region. The recorder's lock guards it.
class LaneSet {
 public:
  /// `own` is null where the profiler has no device.
  explicit LaneSet(std::shared_ptr<DeviceStream> own = nullptr);

  DeviceLane* own() const noexcept { return own_; }
  std::list<DeviceLane>::iterator begin() noexcept { return lanes_.begin(); }
  std::list<DeviceLane>::iterator end() noexcept { return lanes_.end(); }

  DeviceLane* find(const DeviceStream& stream) noexcept;

  /// Also frees the lanes of retired streams, so that streams that come and go take bounded memory.
  DeviceLane& add(const std::shared_ptr<DeviceStream>& stream, SpanReceiver& receiver,
                  std::uint64_t skipped_calls);

  /// Frees a lane on which no call is open, and gives up on its pending spans.
  void remove(DeviceLane& lane, std::uint64_t skipped_calls) noexcept;

  /// When each stream had finished all the thread's calls, removed streams too. An empty entry
  /// says that the lanes' totals need not fit into the host's time so far.
  void list_ends(std::vector<std::optional<StreamTime>>& ends, std::uint64_t skipped_calls) const;

  /// Of all lanes, removed ones too.
  SpanLosses losses() const noexcept;
  void reset() noexcept;

 private:
  DeviceLane* own_ = nullptr;
  std::list<DeviceLane> lanes_;
  SpanLosses removed_losses_;
  std::array<std::optional<StreamTime>, 16> removed_ends_;  ///< The latest, newest first.
  /// A removed stream's end is not known, or two streams have worked side by side under one name.
  bool may_exceed_host_time_ = false;
};

}  // namespace laptime::detail
