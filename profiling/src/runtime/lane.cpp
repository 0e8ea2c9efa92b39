#include <fmt/format.h>

#include <laptime/profiling/profiler.hpp>

#include "model/figures.hpp"
#include "runtime/regions.hpp"
#include "runtime/this_thread.hpp"

namespace laptime {
namespace detail {

/// What the copies of one Lane share.
class LaneHandle {
 public:
  LaneHandle(std::shared_ptr<ProfilerState> owner, std::string lane_name,
             std::unique_ptr<DeviceClock> clock)
      : profiler(std::move(owner)),
        name(std::move(lane_name)),
        wait_name(std::string(wait_prefix) + name),
        stream(profiler->add_lane(name, std::move(clock))) {}
  LaneHandle(const LaneHandle&) = delete;
  LaneHandle& operator=(const LaneHandle&) = delete;

  /// Does not wait. The pending spans are read later, if the runtime can do that without the
  /// stream.
  ~LaneHandle() {
    if (!stream->is_retired.exchange(true)) stream->forget();
  }

  OpenRegion open(std::string_view region, Work work, RegionKind kind) const {
    return announce_and_open(region, kind, [&](const Ticket& ticket) {
      Recorder& recorder = this_thread::recorder(profiler);
      return OpenRegion{&recorder, recorder.open_on_lane(stream, region, work, kind, ticket)};
    });
  }

  const std::shared_ptr<ProfilerState> profiler;
  const std::string name;
  const std::string wait_name;
  const std::shared_ptr<DeviceStream> stream;
};

}  // namespace detail

Lane Profiler::lane(std::string name, std::unique_ptr<DeviceClock> clock) {
  if (clock == nullptr) throw InputError("a lane needs a clock, but got null");
  if (name.empty()) throw InputError("a lane needs a name");
  name.resize(detail::shortened(name).size());
  detail::Runtime::instance().saver().note_device();
  const detail::Runtime::Change no_fork;
  return Lane(std::make_shared<detail::LaneHandle>(state_, std::move(name), std::move(clock)));
}

void Profiler::wait_for(const Lane& lane) {
  const detail::LaneHandle& handle = *lane.handle_;
  if (handle.profiler != state_) {
    throw InputError(fmt::format("the lane \"{}\" belongs to another executor", handle.name));
  }
  const auto fail = [&](const std::string& why) {
    throw DeviceError(fmt::format("cannot wait for the lane \"{}\": {}", handle.name, why));
  };
  if (!state_->is_asynchronous()) fail("the executor has no stream that could wait");
  const std::shared_ptr<detail::DeviceStream> own = state_->own_stream();
  if (own == nullptr || handle.stream->is_retired) {
    fail("it or its executor has been closed, or belongs to the process that forked this one");
  }
  const ScopedRegion timed = region(handle.wait_name);
  const ClockStatus status = own->clock->order_after(*handle.stream->clock);
  if (status.ok()) return;
  // An empty span would read as a lane that was wholly hidden.
  if (timed.region_.recorder != nullptr) timed.region_.recorder->leave_device_untimed();
  fail(status.code == ClockStatus::Code::failed ? detail::describe_failure(status) : status.reason);
}

const std::string& Lane::name() const noexcept { return handle_->name; }

ScopedRegion Lane::region(RegionName name, Work work) const {
  if (!handle_->profiler->is_enabled) return {nullptr, 0};
  const detail::OpenRegion opened = handle_->open(name.text(), work, detail::RegionKind::scoped);
  return {opened.recorder, opened.token};
}

void Lane::push_region(RegionName name, Work work) const {
  if (handle_->profiler->is_enabled) {
    handle_->open(name.text(), work, detail::RegionKind::pushed);
  } else {
    detail::push_while_off(*handle_->profiler);
  }
}

void Lane::pop_region() const noexcept { detail::pop_in_full(handle_->profiler); }

void Lane::close() const {
  if (detail::is_reentered()) return;
  const detail::Ticks waited = handle_->profiler->close_lane(*handle_->stream);
  detail::this_thread::count_as_waiting(*handle_->profiler, waited);
}

}  // namespace laptime
