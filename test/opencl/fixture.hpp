#pragma once

#include <future>
#include <optional>

#include "opencl/device.hpp"
#include "support/checks.hpp"

namespace laptime::test::opencl {

/// Skips the test, with the reason, where there is no device. Under LAPTIME_OPENCL=ON it fails.
void require_device();

/// Holds back all that is queued after it, until it is opened. A host that waits for the queue
/// meanwhile would hang, so the gate gives way by itself once its patience is at an end.
class Gate {
 public:
  explicit Gate(const Queue& queue, std::chrono::milliseconds patience = std::chrono::minutes(1));
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// Succeeds if the queue was still held, which proves that nothing has waited for it.
  /// A negative `status` makes the held commands fail.
  testing::AssertionResult open(cl_int status = CL_COMPLETE);

 private:
  Event barrier_;  ///< PoCL 3.1 aborts if a command fails whose event nobody holds.
  std::promise<cl_int> status_;
  std::future<bool> was_held_;
};

/// What a span may be under any load: it covers its own kernels, and touches neither neighbour.
struct Bounds {
  Event before;
  Event first;
  Event last;
  Event after;

  double least_ms() const { return 1e-6 * static_cast<double>(end_ns(last) - start_ns(first)); }
  double most_ms() const { return 1e-6 * static_cast<double>(start_ns(after) - end_ns(before)); }
};

testing::AssertionResult is_within(double measured_ms, double least_ms, double most_ms);

inline testing::AssertionResult is_within(double measured_ms, const Bounds& bounds) {
  return is_within(measured_ms, bounds.least_ms(), bounds.most_ms());
}

/// A queue, and a profiler on it that is switched on.
class QueueTest : public testing::Test {
 protected:
  /// Rounds of the kernel that take microseconds, and about a millisecond.
  static constexpr cl_uint brief = 1'000;
  static constexpr cl_uint lengthy = 500'000;

  void SetUp() override;

  /// Replaces the profiler.
  void profile_with(std::unique_ptr<DeviceClock> clock, const ProfilingOptions& options = {});

  Event launch(const Queue& target, cl_uint rounds);
  Event launch(cl_uint rounds) { return launch(queue, rounds); }

  double device_ms(std::initializer_list<RegionName> path) {
    return region_at(profiler->profile(), path).device.value().total_ms;
  }

  Queue queue;
  std::unique_ptr<Profiler> profiler;

 private:
  std::optional<Kernel> kernel_;
};

}  // namespace laptime::test::opencl
