#include "engine/profiler_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/forks.hpp"

namespace laptime::detail {

ProfilerState::ProfilerState(Identity identity, std::unique_ptr<DeviceClock> clock)
    : stream_(clock != nullptr ? std::make_shared<DeviceStream>(std::move(clock), 0) : nullptr),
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
      is_new ? std::make_shared<Recorder>(streams_are_retired_ ? nullptr : stream_, quota_, role)
             : *vacant;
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

std::shared_ptr<DeviceStream> ProfilerState::add_lane(const std::string& name,
                                                      std::unique_ptr<DeviceClock> clock) {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  auto known = std::find(lane_names_.begin(), lane_names_.end(), name);
  if (known == lane_names_.end()) {
    if (lane_names_.size() == limits::lanes) {
      throw InputError(
          fmt::format("a profiler can have {} lane names; lanes may share one", limits::lanes));
    }
    known = lane_names_.insert(known, name);
  }
  const auto id = static_cast<LaneId>(known - lane_names_.begin() + 1);
  auto stream = std::make_shared<DeviceStream>(std::move(clock), id);
  stream->resolution_ms = settings_.hardware.resolution_ms;
  stream->is_retired = streams_are_retired_;
  lane_streams_.erase(std::remove_if(lane_streams_.begin(), lane_streams_.end(),
                                     [](const auto& one) { return one.expired(); }),
                      lane_streams_.end());
  lane_streams_.push_back(stream);
  return stream;
}

std::string ProfilerState::lane_name(LaneId lane) const {
  if (lane == 0) return {};
  const std::lock_guard lock(lock_);
  return lane_names_[lane - 1];
}

std::shared_ptr<SpanTable> ProfilerState::span_table() const {
  const std::lock_guard lock(lock_);
  return spans_;
}

std::shared_ptr<SpanTable> ProfilerState::make_span_table(Ticks run_start) {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  if (spans_ == nullptr) spans_ = std::make_shared<SpanTable>(run_start);
  return spans_;
}

Ticks ProfilerState::close_lane(DeviceStream& stream) {
  const std::lock_guard reading(reading_lock_);
  stream.is_retired = true;
  Ticks waited = 0;
  for (const auto& recorder : recorders()) {
    waited += recorder->read_pending({}, &stream);
    recorder->release_device(&stream);
  }
  return waited;
}

std::shared_ptr<DeviceStream> ProfilerState::own_stream() const {
  const std::lock_guard lock(lock_);
  return streams_are_retired_ ? nullptr : stream_;
}

void ProfilerState::retire_streams() noexcept {
  const std::lock_guard claiming(claiming_lock_);
  const std::lock_guard lock(lock_);
  streams_are_retired_ = true;
  for (const auto& lane : lane_streams_) {
    if (const std::shared_ptr<DeviceStream> stream = lane.lock()) stream->is_retired = true;
  }
}

Ticks ProfilerState::read_pending_locked(const Patience& patience) {
  Ticks waited = 0;
  for (const auto& recorder : recorders()) waited += recorder->read_pending(patience);
  return waited;
}

Ticks ProfilerState::read_pending(const Patience& patience) {
  if (!reading_lock_.try_lock_within(patience)) return 0;
  const std::lock_guard reading(reading_lock_, std::adopt_lock);
  return read_pending_locked(patience);
}

ExecutorProfile ProfilerState::snapshot(const SnapshotRequest& request) {
  ProfilerSettings settings;
  std::vector<std::shared_ptr<Recorder>> threads;
  std::shared_ptr<SpanTable> spans;
  {
    const Lock::Reading reading(lock_, request.patience);
    if (!reading) throw Error("a profiler stayed locked");
    settings = settings_;
    threads = recorders_;
    spans = spans_;
  }
  const auto lane_names = [&] {
    const Lock::Reading reading(lock_, request.patience);
    if (!reading) throw Error("a profiler stayed locked");
    return lane_names_;
  };
  ExecutorProfile profile = take_snapshot(settings, threads, timer_, lane_names, request);
  if (spans != nullptr) add_spans(profile, *spans, request.patience);
  profile.warnings.insert(profile.warnings.end(), settings.warnings.begin(),
                          settings.warnings.end());
  const Lock::Reading reading(lock_, request.patience);
  if (!reading) throw Error("a profiler stayed locked");
  add_precisions(profile.regions);
  add_precisions(profile.spans);
  return profile;
}

void ProfilerState::add_precisions(std::vector<Region>& outermost) const {
  if (precisions_.empty()) return;
  std::vector<std::vector<Region>*> lists{&outermost};
  while (!lists.empty()) {
    std::vector<Region>& regions = *lists.back();
    lists.pop_back();
    for (Region& region : regions) {
      const auto stated = precisions_.find(region.name);
      if (stated != precisions_.end()) region.precision = stated->second;
      lists.push_back(&region.children);
    }
  }
}

void ProfilerState::reset() {
  const std::lock_guard reading(reading_lock_);
  quota_->refill();
  timer_.forget_spans();
  if (const std::shared_ptr<SpanTable> spans = span_table()) spans->reset();
  for (const auto& recorder : recorders()) recorder->reset();
  const std::lock_guard lock(lock_);
  ++settings_.resets;
}

Ticks ProfilerState::close() {
  const std::lock_guard reading(reading_lock_);
  retire_streams();
  timer_.close(true);
  const Ticks waited = read_pending_locked({});
  for (const auto& recorder : recorders()) recorder->release_device();
  return waited;
}

void ProfilerState::forget_stream() noexcept {
  const std::lock_guard lock(lock_);
  if (stream_ != nullptr) stream_->forget();
  for (const auto& lane : lane_streams_) {
    if (const std::shared_ptr<DeviceStream> stream = lane.lock()) stream->forget();
  }
}

void ProfilerState::shut_down() noexcept {
  const std::lock_guard reading(reading_lock_);
  timer_.close(false);
  retire_streams();
  const std::lock_guard claiming(claiming_lock_);
  for (const auto& recorder : recorders_) recorder->release_device();
  is_enabled = false;
  is_shut_down_ = true;
  std::shared_ptr<DeviceStream> last;  // Destroys the clock once the lock is free.
  const std::lock_guard lock(lock_);
  last.swap(stream_);
}

void ProfilerState::restart_in_child(const std::shared_ptr<Recorder>& own, const ThreadRole& role) {
  for (Lock* lock : {&reading_lock_, &lock_, &claiming_lock_}) new (lock) Lock;
  if (stream_ != nullptr) abandon(stream_);
  for (const auto& lane : lane_streams_) {
    std::shared_ptr<DeviceStream> stream = lane.lock();
    if (stream == nullptr) continue;
    stream->is_retired = true;
    abandon(stream);  // This reference keeps the parent's clock from ever being destroyed here.
  }
  lane_streams_.clear();
  if (!recorders_.empty()) abandon(recorders_);
  if (spans_ != nullptr) abandon(spans_);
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

void ProfilerState::add_warning(std::string warning) {
  const std::lock_guard lock(lock_);
  settings_.warnings.push_back(std::move(warning));
}

void ProfilerState::set_hardware(const HardwareLimits& hardware) {
  const std::lock_guard lock(lock_);
  settings_.hardware = hardware;
  timer_.set_resolution(hardware.resolution_ms);
  if (stream_ != nullptr) stream_->resolution_ms = hardware.resolution_ms;
}

void ProfilerState::set_precision(std::string_view name, const char* precision) {
  std::string key(name);
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  precisions_.insert_or_assign(std::move(key), precision);
}

}  // namespace laptime::detail
