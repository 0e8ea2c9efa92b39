#include "engine/profiler_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/estimate.hpp"
#include "runtime/process.hpp"
#include "runtime/this_thread.hpp"

namespace laptime::detail {
namespace {

std::atomic<std::uint64_t> last_id{0};

/// Events enter a stream in host order, so threads' spans overlap only if their host times do.
bool device_spans_overlap(std::vector<Recorder::Usage> threads) {
  std::sort(threads.begin(), threads.end(), [](const auto& left, const auto& right) {
    return left.first_device_span < right.first_device_span;
  });
  Ticks busy_until = 0;
  for (const Recorder::Usage& thread : threads) {
    if (thread.last_device_span == 0) continue;
    if (thread.first_device_span < busy_until) return true;
    busy_until = std::max(busy_until, thread.last_device_span);
  }
  return false;
}

double overhead_ticks(const std::vector<Recorder::Usage>& threads, const Timeline& timeline) {
  if (threads.empty()) return 0;
  const OwnCost& cost = own_cost();
  double ticks =
      static_cast<double>(timeline.spans.size()) * (cost.timed_with_timeline - cost.timed);
  for (const Recorder::Usage& thread : threads) {
    ticks += static_cast<double>(thread.timed_calls) * cost.timed +
             static_cast<double>(thread.sampled_calls) * (cost.sampled() - cost.timed) +
             static_cast<double>(thread.skipped_calls) * cost.skipped +
             static_cast<double>(thread.in_device_calls);
  }
  return std::max(ticks, 0.0);
}

void warn_if_over_budget(ExecutorProfile& profile, const std::vector<Recorder::Usage>& threads,
                         double budget) {
  constexpr double accuracy_of_own_cost = 1.5;
  double run_ms = 0;
  for (const Recorder::Usage& thread : threads) {
    run_ms +=
        static_cast<double>(thread.since_first_call) * host_clock::nanoseconds_per_tick() * 1e-6;
  }
  if (budget == 0 || profile.overhead_ms <= accuracy_of_own_cost * budget * run_ms) return;
  profile.warnings.push_back(
      fmt::format("Profiling took about {:.1f}% of the host's time, more than the budget of {:g}%: "
                  "first calls are always timed, and every call is counted.",
                  100 * std::min(profile.overhead_ms / run_ms, 1.0), 100 * budget));
}

}  // namespace

ProfilerState::ProfilerState(Identity identity, std::unique_ptr<DeviceClock> clock)
    : id_(++last_id),
      clock_(std::move(clock)),
      timer_(clock_.get()),
      identity_(std::move(identity)),
      quota_(std::make_shared<TimelineQuota>()) {}

void ProfilerState::configure(const ProfilingOptions& options) {
  host_clock::start();
  const OwnCost cost = options.overhead_budget > 0 ? own_cost() : OwnCost{};
  const std::lock_guard lock(mutex_);
  options_ = options;
  cost_ = cost;
  quota_->set_limit(options.timeline_limit);
  for (const auto& recorder : recorders_) recorder->configure(options_, cost_);
}

std::shared_ptr<Recorder> ProfilerState::claim_recorder() {
  const std::lock_guard lock(mutex_);
  auto claimed = std::find_if(recorders_.begin(), recorders_.end(),
                              [](const auto& recorder) { return recorder->adopt(); });
  if (claimed == recorders_.end()) {
    claimed = recorders_.insert(
        claimed, std::make_shared<Recorder>(closed_ ? nullptr : clock_.get(), quota_));
  }
  (*claimed)->configure(options_, cost_);
  return *claimed;
}

std::vector<std::shared_ptr<Recorder>> ProfilerState::recorders() const {
  const std::lock_guard lock(mutex_);
  return recorders_;
}

void ProfilerState::read_pending() {
  if (clock_ == nullptr) return;
  Ticks waited = 0;
  for (const auto& recorder : recorders()) waited += recorder->read_pending();
  if (Recorder* own = this_thread::find_recorder(*this)) own->add_wait(waited);
}

ExecutorProfile ProfilerState::snapshot() {
  ExecutorProfile profile;
  Tally tally;
  IncidentReport incidents;
  std::vector<Recorder::Usage> threads;
  {
    const std::lock_guard reading(reading_mutex_);
    read_pending();
    for (const auto& recorder : recorders()) {
      const auto thread = static_cast<std::uint32_t>(threads.size());
      threads.push_back(recorder->add_to(tally, {&incidents, &profile.timeline, thread}));
    }
  }
  const Identity names = identity();
  profile.label = names.label;
  profile.kind = names.kind;
  profile.device = names.device;
  profile.hostname = hostname();
  profile.rank = launcher_rank().value_or(0);
  profile.hardware = hardware();
  profile.warnings = incidents.warnings();
  if (threads.empty()) return profile;

  const double ms_per_tick = host_clock::nanoseconds_per_tick() * 1e-6;
  profile.regions = estimate_regions(tally, ms_per_tick);
  profile.overhead_ms = overhead_ticks(threads, profile.timeline) * ms_per_tick;
  if (clock_ == nullptr) {
    profile.hardware.resolution_ms = std::max(own_cost().empty_span, 1.0) * ms_per_tick;
  }
  profile.timeline.stream_per_thread = clock_ != nullptr && clock_->stream_per_thread();
  profile.shared_stream = !profile.timeline.stream_per_thread && device_spans_overlap(threads);
  if (profile.shared_stream) {
    profile.warnings.emplace_back(
        "Several threads share the stream, so their device spans overlap and include each "
        "other's work. No rates are shown.");
  }
  warn_if_over_budget(profile, threads, budget());
  if (profile.timeline.dropped > 0) {
    profile.warnings.push_back(
        fmt::format("The timeline is full at its limit of {}: {} later entries were dropped.",
                    quota_->limit(), profile.timeline.dropped));
  }
  return profile;
}

void ProfilerState::reset() {
  const std::lock_guard reading(reading_mutex_);
  quota_->refill();
  for (const auto& recorder : recorders()) recorder->reset();
}

void ProfilerState::close() {
  const std::lock_guard reading(reading_mutex_);
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  timer_.close(true);
  read_pending();
  for (const auto& recorder : recorders()) recorder->release_device();
}

void ProfilerState::forget_stream() noexcept {
  if (clock_ != nullptr) clock_->forget_stream();
}

void ProfilerState::shut_down() noexcept {
  const std::lock_guard reading(reading_mutex_);
  timer_.close(false);
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& recorder : recorders_) {
    recorder->release_device();
    recorder->orphan();
  }
}

double ProfilerState::budget() const {
  const std::lock_guard lock(mutex_);
  return options_.overhead_budget;
}

Identity ProfilerState::identity() const {
  const std::lock_guard lock(mutex_);
  return identity_;
}

void ProfilerState::set_label(std::string label) {
  const std::lock_guard lock(mutex_);
  identity_.label = std::move(label);
}

HardwareLimits ProfilerState::hardware() const {
  const std::lock_guard lock(mutex_);
  return hardware_;
}

void ProfilerState::set_hardware(const HardwareLimits& hardware) {
  const std::lock_guard lock(mutex_);
  hardware_ = hardware;
}

}  // namespace laptime::detail
