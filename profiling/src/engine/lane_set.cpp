#include "engine/lane_set.hpp"

#include <algorithm>
#include <laptime/profiling/options.hpp>

#include "engine/lock.hpp"

namespace laptime::detail {

LaneSet::LaneSet(std::shared_ptr<DeviceStream> own) {
  if (own != nullptr) own_ = &lanes_.emplace_back(std::move(own));
}

DeviceLane* LaneSet::find(const DeviceStream& stream) noexcept {
  for (DeviceLane& lane : lanes_) {
    if (lane.stream().get() == &stream) return &lane;
  }
  return nullptr;
}

DeviceLane& LaneSet::add(const std::shared_ptr<DeviceStream>& stream, SpanReceiver& receiver,
                         std::uint64_t skipped_calls) {
  for (auto next = lanes_.begin(); next != lanes_.end();) {
    DeviceLane& lane = *next++;
    if (!lane.stream()->is_retired || lane.has_open_calls() || lane.is_pinned()) continue;
    const ClockStatus status = lane.collect_all(receiver, true);
    const bool is_hopeless =
        status.code == ClockStatus::Code::declined || lanes_.size() > 4 * limits::lanes;
    if (lane.pending() == 0 || is_hopeless) remove(lane, skipped_calls);
    // Newer lanes are unlikely to be done if this one is not, and asking each would be slow.
    if (status.code == ClockStatus::Code::pending && !is_hopeless) break;
  }
  for (const DeviceLane& lane : lanes_)
    may_exceed_host_time_ |= lane.stream()->lane == stream->lane;
  const Reshaping reshaping;
  return lanes_.emplace_back(stream);
}

void LaneSet::remove(DeviceLane& lane, std::uint64_t skipped_calls) noexcept {
  std::rotate(removed_ends_.rbegin(), removed_ends_.rbegin() + 1, removed_ends_.rend());
  removed_ends_[0] = lane.known_end(skipped_calls);
  may_exceed_host_time_ |= !removed_ends_[0];
  removed_losses_.merge(lane.losses());
  if (lane.unread() > 0) {
    removed_losses_.note(lane.last_read());
    removed_losses_.note({ClockStatus::Code::declined, "",
                          &lane == own_
                              ? "the executor was closed before their events could be read"
                              : "their lane was closed before their events could be read"});
  }
  const Reshaping reshaping;
  if (&lane == own_) own_ = nullptr;
  lanes_.remove_if([&](const DeviceLane& one) { return &one == &lane; });
}

void LaneSet::list_ends(std::vector<std::optional<StreamTime>>& ends,
                        std::uint64_t skipped_calls) const {
  ends.clear();
  for (const DeviceLane& lane : lanes_) ends.push_back(lane.known_end(skipped_calls));
  for (const std::optional<StreamTime>& end : removed_ends_) {
    if (end) ends.push_back(end);
  }
  if (may_exceed_host_time_) ends.emplace_back();
}

SpanLosses LaneSet::losses() const noexcept {
  SpanLosses all = removed_losses_;
  for (const DeviceLane& lane : lanes_) all.merge(lane.losses());
  return all;
}

void LaneSet::reset() noexcept {
  removed_losses_ = {};
  removed_ends_ = {};
  may_exceed_host_time_ = lanes_.size() > 1 && may_exceed_host_time_;
  for (DeviceLane& lane : lanes_) lane.reset();
}

}  // namespace laptime::detail
