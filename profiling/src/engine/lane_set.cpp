#include "engine/lane_set.hpp"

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

DeviceLane& LaneSet::add(const std::shared_ptr<DeviceStream>& stream, SpanReceiver& receiver) {
  for (auto next = lanes_.begin(); next != lanes_.end();) {
    DeviceLane& lane = *next++;
    if (!lane.stream()->is_retired || lane.has_open_calls() || lane.is_pinned()) continue;
    const ClockStatus status = lane.collect_all(receiver, true);
    const bool is_hopeless =
        status.code == ClockStatus::Code::declined || lanes_.size() > 4 * limits::lanes;
    if (lane.pending() == 0 || is_hopeless) remove(lane);
    if (status.code == ClockStatus::Code::pending && !is_hopeless)
      break;  // The later ones will be too.
  }
  const Reshaping reshaping;
  return lanes_.emplace_back(stream);
}

void LaneSet::remove(DeviceLane& lane) noexcept {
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

SpanLosses LaneSet::losses() const noexcept {
  SpanLosses all = removed_losses_;
  for (const DeviceLane& lane : lanes_) all.merge(lane.losses());
  return all;
}

void LaneSet::reset() noexcept {
  removed_losses_ = {};
  for (DeviceLane& lane : lanes_) lane.reset();
}

}  // namespace laptime::detail
