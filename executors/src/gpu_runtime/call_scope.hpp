#pragma once

#include <functional>
#include <laptime/profiling/error.hpp>
#include <string>

#include "gpu_runtime/context_loan.hpp"
#include "runtime/tracing/call_tags.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

/// Surrounds laptime's vendor calls, so that the calling thread keeps its current device and its
/// pending error, and never finds an error of laptime's.
class CallScope {
 public:
  CallScope() noexcept : pending_error_(LAPTIME_GPU(PeekAtLastError)()) {}

  /// Also selects `device`. Throws DeviceError.
  explicit CallScope(int device) : CallScope() { check(select(device)); }

  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  ~CallScope() {
    if (previous_device_ >= 0) {
      const OwnCalls own;
      note(LAPTIME_GPU_CALL(SetDevice, previous_device_));
    }
    // Clears laptime's own error, unless the application had one too and must still see a failure.
    if (has_failed_ && !error_was_pending()) static_cast<void>(LAPTIME_GPU(GetLastError)());
  }

  Code pending_error() const noexcept { return pending_error_; }

  /// Before HIP 7, querying an event leaves "not ready" pending, which does not count as an error.
  bool error_was_pending() const noexcept {
    return pending_error_ != LAPTIME_GPU(Success) &&
           !(is_hip && pending_error_ == LAPTIME_GPU(ErrorNotReady));
  }

  /// Makes `device` current until the scope ends. Call it at most once.
  Result select(int device) noexcept {
    int current = 0;
    Result result = note(LAPTIME_GPU_CALL(GetDevice, &current));
    if (!result.ok() || current == device) return result;
    const OwnCalls own;
    if (const std::optional<Result> lent = loan_.take(device)) return note(*lent);
    result = note(LAPTIME_GPU_CALL(SetDevice, device));
    if (result.ok()) previous_device_ = current;
    return result;
  }

  /// Pass every result through note() or check(), so that the scope knows to clear a failure.
  Result note(Result result) noexcept {
    if (!result.ok()) note_failure();
    return result;
  }

  void note_failure() noexcept { has_failed_ = true; }

  void check(Result result) {
    if (note(result).ok()) return;
    throw DeviceError(std::string(result.call) +
                      " failed: " + LAPTIME_GPU(GetErrorString)(result.code));
  }

 private:
  Code pending_error_;
  bool has_failed_ = false;
  int previous_device_ = -1;
  ContextLoan loan_;
};

/// Lets this thread make calls that would otherwise ruin a graph capture anywhere in the process.
class RelaxedCaptureMode {
 public:
  explicit RelaxedCaptureMode(CallScope& scope) noexcept : scope_(scope), result_(exchange()) {}
  RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
  RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;
  ~RelaxedCaptureMode() {
    if (result_.ok()) exchange();
  }

  Result result() const noexcept { return result_; }

 private:
  Result exchange() noexcept {
    return scope_.note(LAPTIME_GPU_CALL(ThreadExchangeStreamCaptureMode, &mode_));
  }

  CallScope& scope_;
  LAPTIME_GPU(StreamCaptureMode) mode_ = LAPTIME_GPU(StreamCaptureModeRelaxed);
  Result result_;
};

/// Throws what `calls` throws, or DeviceError if no thread can be started.
LAPTIME_EXPORT void run_on_helper_thread(const std::function<void()>& calls);

/// Runs `calls` so that the caller's pending error survives. Before HIP 7 any call erases it, so
/// while one is pending they run on a helper thread, which is too slow for recording events.
template <class Calls>
void keep_pending_error(bool calls_erase_errors, const Calls& calls) {
  if (calls_erase_errors && CallScope().error_was_pending()) {
    run_on_helper_thread(std::cref(calls));
  } else {
    calls();
  }
}

}  // namespace laptime::detail::LAPTIME_VENDOR
