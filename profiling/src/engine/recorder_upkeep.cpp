// What happens to a recorder between its calls: reading, resetting and handing over.

#include "engine/forks.hpp"
#include "engine/recorder.hpp"

namespace laptime::detail {

Recorder::Recorder(std::shared_ptr<DeviceStream> stream, std::shared_ptr<TimelineQuota> quota,
                   const ThreadRole& role)
    : role_(role),
      tree_(role.main_thread_time != nullptr),
      stack_(tree_.root()),
      lanes_(std::move(stream)),
      timeline_(std::move(quota)) {
  lock_.favour_this_thread();
  tree_.set_run_start(role.run_start);
}

void Recorder::configure(const ProfilingOptions& options, const OwnCost& cost) {
  const std::lock_guard lock(lock_);
  times_on_device_ = options.device_time;
  uses_own_lane_ = times_on_device_ && lanes_.own() != nullptr;
  timeline_.switch_on(options.timeline);
  sampler_.configure(options.overhead_budget, cost, usage_, tree_);
  fast_path_ = options.timeline ? FastPath::host_with_timeline : FastPath::host;
  if (uses_own_lane_ || sampler_.active()) fast_path_ = FastPath::none;
}

Ticks Recorder::read_pending(const Patience& patience, const DeviceStream* only) noexcept {
  if (!lock_.try_lock_within(patience)) return 0;
  std::unique_lock lock(lock_, std::adopt_lock);
  const bool recorded_here = !vacant_ && on_own_thread();
  Ticks waited = 0;
  // While the lock is free the thread may add and remove other lanes, but a pinned one stays.
  for (DeviceLane& lane : lanes_) {
    if (only != nullptr && lane.stream().get() != only) continue;
    // Another thread's record could fall into a capture that this one is just beginning.
    if (recorded_here) lane.mark_end(usage_.skipped_calls);
    DeviceClock::Event newest = lane.pin_newest();
    if (newest == nullptr) continue;
    lock.unlock();
    const Ticks before = host_clock::now();
    const ClockStatus status = lane.wait_for(newest, recorded_here);
    waited += host_clock::between(before, host_clock::now());
    lock.lock();
    lane.unpin();
    lane.collect_all(*this, recorded_here);
    if (status.code == ClockStatus::Code::failed) lane.losses().note(status);
  }
  return waited;
}

bool Recorder::copy_to(ThreadCopy& copy, Timeline* timeline, std::uint32_t thread,
                       const Patience& patience) {
  if (copy.taken_at == 0 && !on_own_thread()) {
    CallTree::Figures::Sizes sizes{};
    if (const Lock::Reading reading{lock_, patience}) sizes = tree_.figures().sizes();
    copy.tree.make_room(sizes);
  }
  std::optional<Lock::Reading> reading(std::in_place, lock_, patience);
  if (!*reading) return false;
  const Ticks now = host_clock::now();
  copy.taken_at = 0;  // In case memory runs out half way.
  copy.tree = tree_.figures();
  copy.open_calls.clear();
  for (const Frame& frame : stack_) {
    if (!frame.recorded()) continue;
    copy.open_calls.push_back(
        {frame.node->id, frame.timed() ? std::optional(frame.begin) : std::nullopt});
    if (frame.timed() && timeline != nullptr) timeline_.close(frame.slot, frame.begin, now);
  }
  copy.is_main_thread = role_.main_thread_time != nullptr;
  copy.usage = usage_;
  copy.incidents = incidents_;
  copy.span_losses = lanes_.losses();
  copy.unread_spans = 0;
  lanes_.list_ends(copy.stream_ends, usage_.skipped_calls);
  for (const DeviceLane& lane : lanes_) {
    copy.unread_spans += lane.unread();
    if (lane.unread() > 0) copy.unread_because = lane.last_read();
  }
  copy.taken_at = std::max<Ticks>(now, 1);
  if (timeline == nullptr) return true;
  const TimelineLog log = timeline_;
  reading.reset();
  log.copy_to(*timeline, thread, copy.tree);
  return true;
}

void Recorder::reset() {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  for (Frame& frame : stack_) {
    if (!frame.recorded() || frame.timing == Frame::Timing::captured) continue;
    DeviceLane* const lane = frame.node->lane == 0 ? lanes_.own() : frame.its_lane();
    leave_lane(frame);
    frame.lane = lane != nullptr && !lane->stream()->is_retired ? lane : nullptr;
    if (frame.node->is_outermost_on_main_thread) {
      note_outermost_end(frame, frame.timing == Frame::Timing::skipped, host_clock::now());
    }
  }
  lanes_.reset();
  tree_.reset();
  timeline_.clear();
  sampler_.reset();
  incidents_ = {};
  usage_ = {};
  for (Frame& frame : stack_) {
    if (!frame.recorded()) continue;
    tree_.reopen(*frame.node);
    frame.slot = TimelineLog::no_slot;
    frame.work = {};  // Part of it was done before the reset.
    if (frame.timing == Frame::Timing::captured) continue;
    incidents_.open_at_reset.note(*frame.node);
    if (frame.exit != Frame::Exit::tell_listeners) frame.exit = Frame::Exit::full;
    start(frame, frame.lane);
    if (frame.lane != nullptr && frame.lane->is_per_thread() && !on_own_thread()) leave_lane(frame);
  }
}

void Recorder::release_device(const DeviceStream* only) noexcept {
  const std::lock_guard lock(lock_);
  for (auto next = lanes_.begin(); next != lanes_.end();) {
    DeviceLane& lane = *next++;
    if (only != nullptr && lane.stream().get() != only) continue;
    for (Frame& frame : stack_) {
      if (frame.its_lane() == &lane) leave_lane(frame);
    }
    lanes_.remove(lane, usage_.skipped_calls);
  }
  if (only != nullptr) return;
  uses_own_lane_ = false;
  // Only the full form of a call notices that the profiler is gone.
  fast_path_ = FastPath::none;
}

bool Recorder::has_guards() noexcept {
  const std::lock_guard lock(lock_);
  return stack_.has_guards();
}

void Recorder::vacate() noexcept {
  const std::lock_guard lock(lock_);
  // The vendor's and the listeners' state for this thread may be gone, so neither is called.
  while (stack_.top().kind == RegionKind::pushed) {
    Frame& frame = stack_.top();
    if (frame.recorded()) incidents_.missing_pops.note(*frame.node);
    leave_lane(frame);
    finish(frame);
  }
  owner_ = pthread_t{};
  vacant_ = true;
  lock_.favour_nobody();
}

bool Recorder::adopt() noexcept {
  // Taking a living thread's lock would interrupt the whole process.
  if (!vacant_ || role_.main_thread_time != nullptr) return false;
  const std::lock_guard lock(lock_);
  if (!stack_.empty() || stack_.has_guards()) return false;
  for (DeviceLane& lane : lanes_) {
    if (!lane.is_per_thread()) continue;
    // The queue relies on one stream's order, and the new thread has another stream.
    const ClockStatus status = lane.collect_all(*this, false);
    if (status.code != ClockStatus::Code::declined && lane.pending() > 0) return false;
    lane.losses().note(status);
    lane.drop_pending();
  }
  tree_.for_each_node([](Node& node) {
    if (node.called_by_current_thread()) ++node.earlier_threads;
    node.earlier_calls = node.calls + node.captured_calls;
  });
  owner_ = pthread_self();
  vacant_ = false;
  lock_.favour_this_thread();
  return true;
}

void Recorder::restart_in_child(std::shared_ptr<TimelineQuota> quota, const ThreadRole& role) {
  role_ = role;
  abandon(lock_);
  lock_.favour_this_thread();
  abandon(tree_, role.main_thread_time != nullptr);
  tree_.set_run_start(role.run_start);
  stack_.disown(tree_.root());
  abandon(lanes_);
  abandon(timeline_, std::move(quota));
  sampler_ = {};
  incidents_ = {};
  usage_ = {};
}

}  // namespace laptime::detail
