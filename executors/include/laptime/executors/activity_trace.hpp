#pragma once

#include <functional>
#include <laptime/executors/executor.hpp>
#include <laptime/profiling/activity.hpp>
#include <memory>
#include <utility>

namespace laptime {

namespace detail {

class RunningTrace;

/// An outside profiler's capture, around all the device work of its scope.
class LAPTIME_EXPORT ExternalCapture {
 public:
  explicit ExternalCapture(Executor& executor) noexcept;
  ExternalCapture(const ExternalCapture&) = delete;
  ExternalCapture& operator=(const ExternalCapture&) = delete;
  ~ExternalCapture();

 private:
  Executor& executor_;
};

}  // namespace detail

/// Records the process's CUDA calls, kernels, copies and fills, and laptime's regions and marks,
/// from start() to stop(). Nothing throws where tracing is not to be had: regions and marks are
/// still recorded, and Activity::unavailable says why the rest is not.
/// One thread at a time may use the object; the traced work may use any number.
class LAPTIME_EXPORT ActivityTrace {
 public:
  /// Shares in the executor. Throws InputError if it is null.
  explicit ActivityTrace(std::shared_ptr<Executor> executor, const ActivityOptions& options = {});

  /// The executor must outlive every start() and stop().
  explicit ActivityTrace(Executor& executor, const ActivityOptions& options = {});

  ActivityTrace(const ActivityTrace&) = delete;
  ActivityTrace& operator=(const ActivityTrace&) = delete;

  /// Abandons a running trace, without touching the stream.
  ~ActivityTrace();

  /// Forgets the last trace, running or not, waits for the executor's stream and begins anew.
  void start();

  /// Waits for the executor's stream and all blocking ones, unless a graph is being captured, and
  /// ends the trace. Ignored without a start. A device failure becomes a warning in the result.
  void stop() { stop(std::string_view()); }

  /// The same, and tags every record.
  void stop(std::string_view label);
  void stop(std::int64_t number) { stop(std::to_string(number)); }

  /// The last trace. It is empty until stop(), and says so in Activity::unavailable.
  const Activity& activity() const noexcept { return activity_; }

  /// The calls below are the last trace's; Activity documents them.
  const std::vector<ActivityRecord>& records() const noexcept { return activity_.records; }
  double total_ms() const noexcept { return activity_.total_ms(); }
  double mean_ms() const noexcept { return activity_.mean_ms(); }

 private:
  void forget();

  std::shared_ptr<Executor> owner_;
  Executor* executor_;
  ActivityOptions options_;
  std::unique_ptr<detail::RunningTrace> running_;
  Activity activity_;
};

/// Runs `work` exactly once, inside a trace. What it throws passes through, with tracing stopped.
LAPTIME_EXPORT Activity trace_activity(Executor& executor, const std::function<void()>& work,
                                       const ActivityOptions& options = {});

/// Runs `work` once to warm up, then traces it again and again for ActivityOptions::benchmark_ms.
/// Each pass is a range "benchmark pass" that ends with a wait for the device. Throws InputError
/// for a time that is negative or not finite, and whatever `work` throws.
LAPTIME_EXPORT Activity benchmark_activity(Executor& executor, const std::function<void()>& work,
                                           const ActivityOptions& options = {});

/// Runs `work` inside the capture of an outside profiler, such as Nsight Systems, and returns its
/// result. Traces nothing itself and does not nest. What `work` throws passes through.
template <class Callable>
decltype(auto) profile_external(Executor& executor, Callable&& work) {
  const detail::ExternalCapture capture(executor);
  return std::forward<Callable>(work)();
}

/// Names CUPTI as NVTX's listener, so that traces get the application's own NVTX calls too.
/// It sets NVTX_INJECTION64_PATH: call it at the top of main, before any thread or NVTX call.
/// Under `laptime run`, which is the listener already, traces get the calls from that instead.
/// False if it could not be done, or not safely; reports then say why.
LAPTIME_EXPORT bool prepare_activity_tracing();

}  // namespace laptime
