#include <fmt/format.h>

#include <cmath>
#include <laptime/executors/activity_trace.hpp>

#include "backends/backends.hpp"
#include "backends/fork_safety.hpp"
#include "runtime/tracing/running_logs.hpp"

namespace laptime {
namespace detail {

/// A trace from its start. Destroying it before finish() abandons it.
class RunningTrace {
 public:
  /// `warm_up` runs under the tracer, so that it pays for the tracer's set-up, but is not kept.
  RunningTrace(Executor& executor, const ActivityOptions& options,
               const std::function<void()>& warm_up = {})
      : executor_(executor), log_(std::make_unique<ActivityLog>(options)) {
    const WaitResult waited = wait_for_device();
    if (executor.kind() != ExecutorKind::host) start_tracing(waited);
    // Inside a capture, each run would add the work to the graph again.
    if (warm_up && waited.code != WaitResult::Code::capturing) {
      warm_up();
      if (is_inherited()) return;
      wait_for_device();  // finish() waits again, and reports a failure.
      if (tracer_ != nullptr) tracer_->flush();
    }
    began_profiled_ = executor.profiling_enabled();
    log_->begin(tracer_ != nullptr ? tracer_->clock() : nullptr);
  }

  RunningTrace(const RunningTrace&) = delete;
  RunningTrace& operator=(const RunningTrace&) = delete;

  /// A forked child leaks the tracer, which would call CUPTI, and the log, which another of the
  /// parent's threads may have been changing. So does an exit from a signal handler that has
  /// interrupted laptime, since this thread may hold their locks.
  ~RunningTrace() {
    if (!is_inherited() && !is_reentered()) return;
    [[maybe_unused]] const Tracer* leaked_tracer = tracer_.release();
    [[maybe_unused]] const ActivityLog* leaked_log = log_.release();
  }

  bool is_inherited() const noexcept { return process_.is_inherited(); }

  ActivityLog& log() noexcept { return *log_; }

  WaitResult wait_for_device() noexcept { return executor_.device().wait_for_queued_work(nullptr); }

  Activity finish() {
    if (is_inherited()) {
      Activity nothing;
      nothing.unavailable = "the trace belongs to the process that this one was forked from";
      return nothing;
    }
    const WaitResult waited = wait_for_device();
    log_->end();
    if (tracer_ != nullptr) tracer_->stop();
    auto warnings = tracer_ != nullptr ? tracer_->warnings() : std::vector<std::string>();
    if (!waited.ok()) {
      warnings.push_back(
          fmt::format("The trace ended without waiting for the device: {}.", waited.reason.data()));
    }
    Activity activity = log_->finish();
    activity.unavailable = unavailable_;
    activity.profiling_was_off = !began_profiled_ || !executor_.profiling_enabled();
    activity.nvtx_unavailable = tracer_ != nullptr ? tracer_->nvtx_unavailable()
                                                   : "they come through CUPTI, which was not used";
    activity.warnings.insert(activity.warnings.end(), warnings.begin(), warnings.end());
    log_->add_to_timeline(activity, executor_.profiler());
    return activity;
  }

 private:
  void start_tracing(const WaitResult& waited) try {
    if (!waited.ok() && backend_of(executor_.kind()).start_tracer != nullptr) {
      throw TracingUnavailable(waited.reason.data());
    }
    tracer_ = start_tracer(executor_.kind(), executor_.device_number(), log_.get());
    // The first traced calls pay for the tracer's set-up, so make them before the trace begins.
    wait_for_device();
  } catch (const TracingUnavailable& error) {
    unavailable_ = error.what();
  }

  Executor& executor_;
  OwningProcess process_;
  std::unique_ptr<ActivityLog> log_;
  std::unique_ptr<Tracer> tracer_;  // After the log, which it feeds until it is destroyed.
  std::string unavailable_;
  bool began_profiled_ = false;
};

// cudaProfilerStart and Stop act on the current context, so both run on the executor's device.
ExternalCapture::ExternalCapture(Executor& executor) noexcept : executor_(executor) {
  executor_.device().wait_for_queued_work(start_external_profiler);
}

ExternalCapture::~ExternalCapture() {
  executor_.device().wait_for_queued_work(stop_external_profiler);
}

}  // namespace detail

ActivityTrace::ActivityTrace(std::shared_ptr<Executor> executor, const ActivityOptions& options)
    : owner_(std::move(executor)), executor_(owner_.get()), options_(options) {
  if (executor_ == nullptr) throw InputError("an activity trace needs an executor, but got null");
  forget();
}

ActivityTrace::ActivityTrace(Executor& executor, const ActivityOptions& options)
    : executor_(&executor), options_(options) {
  forget();
}

ActivityTrace::~ActivityTrace() = default;

void ActivityTrace::forget() {
  running_.reset();
  activity_ = {};
  activity_.unavailable = "the trace has not been started and stopped";
}

void ActivityTrace::start() {
  forget();
  running_ = std::make_unique<detail::RunningTrace>(*executor_, options_);
}

void ActivityTrace::stop(std::string_view label) {
  if (running_ == nullptr) return;
  activity_ = std::exchange(running_, nullptr)->finish();
  for (ActivityRecord& record : activity_.records) record.tag = label;
}

Activity trace_activity(Executor& executor, const std::function<void()>& work,
                        const ActivityOptions& options) {
  detail::RunningTrace trace(executor, options);
  work();
  return trace.finish();
}

Activity benchmark_activity(Executor& executor, const std::function<void()>& work,
                            const ActivityOptions& options) {
  if (!std::isfinite(options.benchmark_ms) || options.benchmark_ms < 0) {
    throw InputError(fmt::format("benchmark_ms is {}, but must be finite and not negative",
                                 options.benchmark_ms));
  }
  detail::RunningTrace trace(executor, options, work);
  const auto run_pass = [&] {
    const detail::running_logs::Range range("benchmark pass");
    work();
    return !trace.is_inherited() && trace.wait_for_device().ok();
  };
  std::uint64_t passes = 1;
  bool is_short_of_room = false;
  for (; run_pass() && trace.log().elapsed_ms() < options.benchmark_ms; ++passes) {
    // Stopping at half leaves room for the records that CUPTI has not delivered yet.
    is_short_of_room = trace.log().is_half_full();
    if (is_short_of_room) break;
  }
  Activity activity = trace.finish();
  activity.passes = passes;
  if (is_short_of_room) {
    activity.warnings.emplace_back("The benchmark ended early, to stay within its memory limit.");
  }
  return activity;
}

bool prepare_activity_tracing() { return detail::cupti::listen_to_nvtx(); }

}  // namespace laptime
