#pragma once

#include <memory>
#include <shared_mutex>

#include "backends/fork_safety.hpp"
#include "gpu_runtime/call_scope.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

/// Whoever holds `mutex` shared and finds `is_closed` false may use the stream: closing waits.
struct StreamGate {
  std::shared_mutex mutex;
  bool is_closed = false;
};

/// Where an executor or one of its lanes works, and how its runtime behaves.
struct StreamSite {
  int device = 0;
  Stream stream = nullptr;
  bool is_borrowed = false;
  /// Before HIP 7, every call overwrites the thread's pending error, even with success.
  bool calls_erase_errors = false;
  /// From HIP 5.6 on, an event can be recorded without writing back the device's caches.
  bool has_fenceless_events = false;
  OwningProcess process;
  std::shared_ptr<StreamGate> gate = std::make_shared<StreamGate>();

  /// Takes what hipRuntimeGetVersion gave.
  void adapt_to_hip(int version) noexcept {
    calls_erase_errors = version < 70'000'000;
    has_fenceless_events = version >= 50'600'000;
  }

  bool is_per_thread() const noexcept { return stream == LAPTIME_GPU(StreamPerThread); }

  bool would_erase_error(const CallScope& scope) const noexcept {
    return calls_erase_errors && scope.error_was_pending();
  }

  /// Runs `calls(scope)` to free handles. Failures are ignored: the runtime may have unloaded.
  /// A forked child frees nothing, since the handles are the parent's.
  template <class Calls>
  void release(Calls calls) const noexcept try {
    if (process.is_inherited()) return;
    keep_pending_error(calls_erase_errors, [&] {
      CallScope scope;
      scope.select(device);
      const RelaxedCaptureMode relaxed(scope);
      calls(scope);
    });
  } catch (const std::exception&) {
    return;  // No helper thread: leaking the handles does less harm than erasing the error.
  }
};

}  // namespace laptime::detail::LAPTIME_VENDOR
