// The calls of a Profiler other than those for regions, which are in regions.cpp.

#include <fmt/format.h>

#include <laptime/profiling/profiler.hpp>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "model/text.hpp"
#include "runtime/c_interface.hpp"
#include "runtime/environment.hpp"
#include "runtime/process_profiler.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/handler_exit.hpp"
#include "runtime/this_thread.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime {

using detail::is_reentered;
using detail::KeptCallerState;
using detail::Runtime;
namespace host_clock = detail::host_clock;
namespace kernel_sums = detail::kernel_sums;
namespace this_thread = detail::this_thread;

namespace {

Profile profile_of(detail::ProfilerState& profiler, const detail::SnapshotRequest& request) {
  Profile profile;
  profile.executors.push_back(kernel_sums::snapshot(profiler, request));
  Runtime::instance().describe_process(profile, detail::Launch::from_environment(), "running");
  return profile;
}

}  // namespace

Profiler::Profiler(Identity identity, std::unique_ptr<DeviceClock> clock, Environment environment)
    : state_(std::make_shared<detail::ProfilerState>(std::move(identity), std::move(clock))) {
  const KeptCallerState kept;
  Runtime& runtime = Runtime::instance();
  runtime.add(*state_);
  try {
    obeys_environment_ = environment == Environment::obeyed && detail::environment::enlist(state_);
    if (obeys_environment_) enable();
  } catch (...) {
    runtime.remove(*state_);
    throw;
  }
}

Profiler::~Profiler() {
  // Locks may be held for good, so the state is left as it is for the report at exit.
  if (is_reentered() || detail::handler_exit::is_under_way()) {
    detail::abandon(state_);
    return;
  }
  const KeptCallerState kept;
  Runtime& runtime = Runtime::instance();
  state_->forget_stream();
  runtime.saver().retire(*state_);
  kernel_sums::remove(*state_);
  state_->shut_down();
  runtime.remove(*state_);
}

void Profiler::enable(const ProfilingOptions& options) {
  const KeptCallerState kept;
  if (!(options.overhead_budget >= 0 && options.overhead_budget <= 1)) {
    throw InputError(fmt::format("overhead_budget is {}, but must be a fraction from 0 to 1",
                                 options.overhead_budget));
  }
  if (is_reentered()) return;
  detail::c_interface::note_interest();
  detail::c_interface::offer_region_calls();
  const ProfilingOptions used = obeys_environment_ ? detail::environment::extend(options) : options;
  state_->configure(used);
  Runtime::instance().note_timeline(state_, used.timeline);
  used.kernels ? kernel_sums::start_recording(state_) : kernel_sums::stop_recording(*state_);
  if (!enabled()) state_->timer().clear();
  state_->is_enabled = true;
  mode_ = used.operations ? Mode::operations : Mode::regions;
  detail::process_profiler::note_switch(*this);
}

void Profiler::disable() {
  if (mode() == Mode::never_enabled) return;
  mode_ = Mode::disabled;
  state_->is_enabled = false;
  detail::process_profiler::note_switch(*this);
  if (is_reentered()) return;
  const KeptCallerState kept;
  Runtime::instance().note_timeline(state_, false);
  kernel_sums::stop_recording(*state_);
}

void Profiler::start_enabled_timer() noexcept {
  if (is_reentered()) return;
  Runtime::instance().saver().note_recording();
  state_->timer().start();
}

void Profiler::stop_enabled_timer() noexcept {
  if (!is_reentered()) state_->timer().stop();
}

std::optional<double> Profiler::read_timer(bool wait) {
  if (!enabled()) throw ProfilingDisabled("profiling is off: call enable_profiling() first");
  if (is_reentered()) throw TimerNotReady("a signal handler has interrupted the profiler");
  return state_->timer().read(wait);
}

double Profiler::get_time_ms() {
  const Wait waiting(*this);
  return *read_timer(true);
}

std::optional<double> Profiler::try_get_time_ms() { return read_timer(false); }

Profiler::Wait::Wait(Profiler& profiler) noexcept
    : recorder_(profiler.mode() == Mode::never_enabled || is_reentered()
                    ? nullptr
                    : this_thread::find_recorder(*profiler.state_)),
      begin_(recorder_ != nullptr ? host_clock::now() : 0) {}

Profiler::Wait::~Wait() {
  if (recorder_ != nullptr) recorder_->add_wait(host_clock::between(begin_, host_clock::now()));
}

void Profiler::add_to_timeline(RegionName name, std::uint32_t stream, std::int64_t begin_ns,
                               std::int64_t end_ns) {
  if (!enabled() || is_reentered()) return;
  this_thread::recorder(state_).add_activity(name.text(), {0, stream, begin_ns, end_ns});
}

Profile Profiler::profile() {
  if (is_reentered()) return peek();
  const KeptCallerState kept;
  this_thread::count_as_waiting(*state_, state_->read_pending());
  return profile_of(*state_, {});
}

Profile Profiler::peek() {
  const KeptCallerState kept;
  return profile_of(*state_, {false, false, detail::Saver::patience(), nullptr});
}

void Profiler::reset() {
  if (is_reentered()) return;
  const KeptCallerState kept;
  state_->reset();
  kernel_sums::reset(*state_);
}

void Profiler::close() {
  if (is_reentered()) return;
  const KeptCallerState kept;
  this_thread::count_as_waiting(*state_, state_->close());
  kernel_sums::stop_recording(*state_);
}

void Profiler::set_label(std::string label) {
  if (is_reentered()) return;
  const Runtime::Change no_fork;
  state_->set_label(std::move(label));
}

Identity Profiler::identity() const { return state_->identity(); }

void Profiler::set_hardware(const HardwareLimits& hardware) { state_->set_hardware(hardware); }

void Profiler::set_precision(RegionName name, std::string_view precision) {
  const KeptCallerState kept;
  if (precision != "fp64" && precision != "fp32") {
    throw InputError(fmt::format(R"(the precision is "{}", but must be "fp64" or "fp32")",
                                 detail::printable(precision.substr(0, 40))));
  }
  if (is_reentered()) return;
  const Runtime::Change no_fork;
  state_->set_precision(name.text(), precision == "fp64" ? "fp64" : "fp32");
}

HardwareLimits Profiler::hardware() const { return state_->hardware(); }

}  // namespace laptime
