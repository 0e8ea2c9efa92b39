#include <fmt/format.h>

#include <laptime/profiling/profiler.hpp>

#include "engine/recorder_shortcuts.hpp"
#include "runtime/environment.hpp"
#include "runtime/this_thread.hpp"

namespace laptime {

using detail::RegionKind;
namespace host_clock = detail::host_clock;
namespace markers = detail::markers;
namespace this_thread = detail::this_thread;

namespace {

/// A mark outside every region goes to the profiler that last asked for a timeline.
class LatestTimeline {
 public:
  static LatestTimeline& instance() {
    static auto* const latest = new LatestTimeline;  // Static objects may mark after main.
    return *latest;
  }

  void update(const std::shared_ptr<detail::ProfilerState>& profiler, bool keeps_timeline) {
    const std::lock_guard lock(mutex_);
    if (keeps_timeline) {
      profiler_ = profiler;
    } else if (profiler_.lock() == profiler) {
      profiler_.reset();
    }
    exists_ = !profiler_.expired();
  }

  std::shared_ptr<detail::ProfilerState> profiler() {
    if (!exists_) return nullptr;
    const std::lock_guard lock(mutex_);
    return profiler_.lock();
  }

 private:
  std::atomic<bool> exists_{false};
  std::mutex mutex_;
  std::weak_ptr<detail::ProfilerState> profiler_;
};

[[gnu::noinline]] detail::OpenRegion open_in_full(detail::ProfilerState& profiler,
                                                  std::string_view name, Work work,
                                                  RegionKind kind) {
  detail::Recorder& recorder = this_thread::recorder(profiler);
  return {&recorder, recorder.open(name, work, kind)};
}

[[gnu::always_inline]] inline detail::OpenRegion open_region(detail::ProfilerState& profiler,
                                                             std::string_view name,
                                                             detail::NameEnds ends, Work work,
                                                             RegionKind kind,
                                                             detail::ThreadState& thread) {
  if (LAPTIME_LIKELY(thread.last_profiler_id == profiler.id() && !markers::anyone_listens())) {
    detail::Recorder* recorder = thread.last_recorder;
    const std::uint64_t token = recorder->open_quickly(name, ends, work, kind, thread);
    if (LAPTIME_LIKELY(token != 0)) return {recorder, token};
  }
  return open_in_full(profiler, name, work, kind);
}

}  // namespace

Profiler::Profiler(Identity identity, std::unique_ptr<DeviceClock> clock, Environment environment)
    : state_(std::make_shared<detail::ProfilerState>(std::move(identity), std::move(clock))),
      reports_at_exit_(environment == Environment::obeyed && detail::environment::enlist(state_)) {
  if (reports_at_exit_) enable();
}

Profiler::~Profiler() {
  state_->forget_stream();
  if (reports_at_exit_) detail::environment::retire(*state_);
  state_->shut_down();
}

void Profiler::enable(const ProfilingOptions& options) {
  if (!(options.overhead_budget >= 0 && options.overhead_budget <= 1)) {
    throw InputError(fmt::format("overhead_budget is {}, but must be a fraction from 0 to 1",
                                 options.overhead_budget));
  }
  const ProfilingOptions used = reports_at_exit_ ? detail::environment::extend(options) : options;
  state_->configure(used);
  LatestTimeline::instance().update(state_, used.timeline);
  if (!enabled()) state_->timer().clear();
  mode_ = used.operations ? Mode::operations : Mode::regions;
}

void Profiler::disable() {
  if (mode() == Mode::never_enabled) return;
  mode_ = Mode::disabled;
  LatestTimeline::instance().update(state_, false);
}

void Profiler::start_enabled_timer() noexcept { state_->timer().start(); }

void Profiler::stop_enabled_timer() noexcept { state_->timer().stop(); }

std::optional<double> Profiler::read_timer(bool wait) {
  if (!enabled()) throw ProfilingDisabled("profiling is off: call enable_profiling() first");
  return state_->timer().read(wait);
}

double Profiler::get_time_ms() {
  const Wait waiting(*this);
  return *read_timer(true);
}

std::optional<double> Profiler::try_get_time_ms() { return read_timer(false); }

detail::OpenRegion Profiler::open(std::string_view name, detail::NameEnds ends, Work work,
                                  detail::ThreadState& thread) {
  return open_region(*state_, name, ends, work, RegionKind::scoped, thread);
}

detail::OpenRegion Profiler::open_uncapturable(std::string_view name, detail::NameEnds ends,
                                               Work work, detail::ThreadState& thread) {
  return open_region(*state_, name, ends, work, RegionKind::scoped_uncapturable, thread);
}

void Profiler::push(std::string_view name, Work work) {
  if (enabled()) {
    open_region(*state_, name, detail::NameEnds(name), work, RegionKind::pushed,
                detail::thread_state);
    return;
  }
  detail::Recorder* recorder = this_thread::find_recorder(*state_);
  if (recorder == nullptr || !recorder->push_unrecorded()) ++detail::unrecorded_pushes;
}

void Profiler::pop() noexcept {
  detail::Recorder* recorder = this_thread::find_recorder(*state_);
  if (recorder != nullptr && recorder->pop()) return;
  if (detail::unrecorded_pushes > 0) {
    --detail::unrecorded_pushes;
    return;
  }
  try {
    if (enabled()) this_thread::recorder(*state_).note_stray_pop();
  } catch (const std::bad_alloc&) {
    // Only a warning is lost.
  }
}

Profiler::Wait::Wait(Profiler& profiler) noexcept
    : recorder_(profiler.mode() == Mode::never_enabled
                    ? nullptr
                    : this_thread::find_recorder(*profiler.state_)),
      begin_(recorder_ != nullptr ? host_clock::now() : 0) {}

Profiler::Wait::~Wait() {
  if (recorder_ != nullptr) recorder_->add_wait(host_clock::between(begin_, host_clock::now()));
}

void Profiler::add_to_timeline(RegionName name, std::uint32_t stream, std::int64_t begin_ns,
                               std::int64_t end_ns) {
  if (enabled())
    this_thread::recorder(*state_).add_activity(name.text(), {0, stream, begin_ns, end_ns});
}

Profile Profiler::profile() {
  Profile profile;
  profile.executors.push_back(state_->snapshot());
  return profile;
}

void Profiler::reset() { state_->reset(); }

void Profiler::close() { state_->close(); }

void Profiler::set_label(std::string label) { state_->set_label(std::move(label)); }

Identity Profiler::identity() const { return state_->identity(); }

void Profiler::set_hardware(const HardwareLimits& hardware) { state_->set_hardware(hardware); }

HardwareLimits Profiler::hardware() const { return state_->hardware(); }

detail::OpenRegion detail::open_unowned_region(std::string_view name) {
  if (Recorder* recorder = this_thread::innermost_recorder()) {
    return {recorder, recorder->open(name, {}, RegionKind::scoped)};
  }
  if (!markers::anyone_listens()) return {};
  Recorder& recorder = this_thread::unowned_recorder();
  return {&recorder, recorder.open_unrecorded(markers::push(name))};
}

void detail::close_region(OpenRegion region, const ThreadState& thread) noexcept {
  if (!region.recorder->close_quickly(region.token, thread)) region.recorder->close(region.token);
}

void mark(RegionName name) {
  if (markers::anyone_listens()) markers::mark(name.text());
  const std::shared_ptr<detail::ProfilerState> latest = LatestTimeline::instance().profiler();
  detail::Recorder* innermost = this_thread::innermost_recorder();
  if (innermost != nullptr && innermost->add_mark(name.text())) return;
  if (latest != nullptr) this_thread::recorder(*latest).add_mark(name.text());
}

}  // namespace laptime
