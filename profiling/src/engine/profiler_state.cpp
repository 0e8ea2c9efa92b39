#include "engine/profiler_state.hpp"

#include <algorithm>

#include "engine/forks.hpp"

namespace laptime::detail {

ProfilerState::ProfilerState(Identity identity, std::unique_ptr<DeviceClock> clock)
    : stream_(clock != nullptr ? std::make_shared<DeviceStream>(std::move(clock)) : nullptr),
      quota_(std::make_shared<TimelineQuota>()),
      timer_(stream_ != nullptr ? stream_->clock.get() : nullptr) {
  settings_.identity = std::move(identity);
  settings_.is_asynchronous = stream_ != nullptr;
  settings_.stream_per_thread = stream_ != nullptr && stream_->is_per_thread;
}

void ProfilerState::configure(const ProfilingOptions& options) {
  host_clock::start();
  const OwnCost cost = options.overhead_budget > 0 ? own_cost() : OwnCost{};
  const std::lock_guard claiming(claiming_lock_);
  {
    const std::lock_guard lock(lock_);
    settings_.options = options;
    cost_ = cost;
  }
  if (options.timeline) has_kept_timeline_ = true;
  quota_->configure(options);
  for (const auto& recorder : recorders_) recorder->configure(options, cost);
}

std::shared_ptr<Recorder> ProfilerState::claim_recorder(const ThreadRole& role) {
  const std::lock_guard claiming(claiming_lock_);
  const auto vacant = std::find_if(recorders_.begin(), recorders_.end(), [&](const auto& recorder) {
    return role.main_thread_time == nullptr && recorder->adopt();
  });
  const bool is_new = vacant == recorders_.end();
  std::shared_ptr<Recorder> claimed =
      is_new ? std::make_shared<Recorder>(closed_ ? nullptr : stream_, quota_, role) : *vacant;
  claimed->configure(settings_.options, cost_);
  if (is_new) {
    const std::lock_guard lock(lock_);
    const Reshaping reshaping;
    recorders_.push_back(claimed);
  }
  return claimed;
}

std::vector<std::shared_ptr<Recorder>> ProfilerState::recorders() const {
  const std::lock_guard lock(lock_);
  return recorders_;
}

Ticks ProfilerState::read_pending_locked(const Patience& patience) {
  Ticks waited = 0;
  for (const auto& recorder : recorders()) waited += recorder->read_pending(patience);
  return waited;
}

Ticks ProfilerState::read_pending(const Patience& patience) {
  if (!is_asynchronous() || !reading_lock_.try_lock_within(patience)) return 0;
  const std::lock_guard reading(reading_lock_, std::adopt_lock);
  return read_pending_locked(patience);
}

ExecutorProfile ProfilerState::snapshot(const SnapshotRequest& request) {
  ProfilerSettings settings;
  std::vector<std::shared_ptr<Recorder>> threads;
  bool is_shared = false;
  {
    const Lock::Reading reading(lock_, request.patience);
    if (!reading) throw Error("a profiler stayed locked");
    settings = settings_;
    threads = recorders_;
    is_shared = settings.stream_was_shared || (stream_ != nullptr && stream_->is_shared);
  }
  settings.stream_was_shared = is_shared;
  return take_snapshot(settings, threads, timer_, request);
}

void ProfilerState::reset() {
  const std::lock_guard reading(reading_lock_);
  quota_->refill();
  timer_.forget_spans();
  for (const auto& recorder : recorders()) recorder->reset();
  const std::lock_guard lock(lock_);
  ++settings_.resets;
  if (stream_ != nullptr) stream_->is_shared = stream_->threads_in_regions > 1;
}

Ticks ProfilerState::close() {
  const std::lock_guard reading(reading_lock_);
  {
    const std::lock_guard claiming(claiming_lock_);
    closed_ = true;
  }
  timer_.close(true);
  const Ticks waited = read_pending_locked({});
  for (const auto& recorder : recorders()) recorder->release_device();
  return waited;
}

void ProfilerState::forget_stream() noexcept {
  const std::lock_guard lock(lock_);
  if (stream_ != nullptr) stream_->clock->forget_stream();
}

void ProfilerState::shut_down() noexcept {
  const std::lock_guard reading(reading_lock_);
  timer_.close(false);
  const std::lock_guard claiming(claiming_lock_);
  closed_ = true;
  for (const auto& recorder : recorders_) recorder->release_device();
  is_shut_down_ = true;
  std::shared_ptr<DeviceStream> last;  // Destroys the clock once the lock is free.
  const std::lock_guard lock(lock_);
  last.swap(stream_);
  settings_.stream_was_shared = last != nullptr && last->is_shared;
}

void ProfilerState::restart_in_child(const std::shared_ptr<Recorder>& own, const ThreadRole& role) {
  for (Lock* lock : {&reading_lock_, &lock_, &claiming_lock_}) new (lock) Lock;
  if (stream_ != nullptr) abandon(stream_);
  if (!recorders_.empty()) abandon(recorders_);
  timer_.restart_in_child();
  quota_->refill();
  if (own == nullptr) return;
  own->restart_in_child(quota_, role);
  own->configure(settings_.options, cost_);
  recorders_.push_back(own);
}

Identity ProfilerState::identity() const {
  const std::lock_guard lock(lock_);
  return settings_.identity;
}

void ProfilerState::set_label(std::string label) {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  settings_.identity.label.swap(label);
}

HardwareLimits ProfilerState::hardware() const {
  const std::lock_guard lock(lock_);
  return settings_.hardware;
}

void ProfilerState::set_hardware(const HardwareLimits& hardware) {
  const std::lock_guard lock(lock_);
  settings_.hardware = hardware;
}

}  // namespace laptime::detail
