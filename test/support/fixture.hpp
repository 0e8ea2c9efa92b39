#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "support/checks.hpp"
#include "support/gpu.hpp"

namespace laptime::test {

/// An asynchronous runtime that laptime has no executor for, and knows only by a DeviceClock.
class ForeignRuntime {
 public:
  virtual ~ForeignRuntime() = default;

  /// An executor with a stream of its own.
  virtual std::shared_ptr<Executor> create() const = 0;

  /// Queues a kernel that takes at least `ms`.
  virtual void busy(Executor& executor, double ms) const = 0;

  /// The most time that a stream in use has spent, since then, on anything but the work asked of
  /// it.
  virtual double idle_ms(std::chrono::steady_clock::time_point since) const = 0;
};

struct Backend {
  const char* name;
  ExecutorKind kind;
  const Gpu* gpu;  ///< Null for all but CUDA and HIP.
  bool is_simulated;
  std::function<void()> reset;
  std::function<void(double ms)> sleep;
  const ForeignRuntime* foreign = nullptr;
};

inline std::ostream& operator<<(std::ostream& out, const Backend& backend) {
  return out << backend.name;
}

/// Each test program defines its own: the real ones or the simulated ones.
std::vector<Backend> backends();
std::vector<Backend> gpu_backends();

/// Whether a time is right to the precision of the float in which a device reports it.
testing::AssertionResult is_exactly(double measured_ms, double expected_ms);

/// Skips, with the reason, where the backend has no device; fails instead if LAPTIME_REQUIRE_GPU=1.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  const Gpu& gpu() const { return *GetParam().gpu; }
  bool is_gpu() const { return GetParam().gpu != nullptr; }
  bool is_asynchronous() const { return is_gpu() || GetParam().foreign != nullptr; }

  std::shared_ptr<Executor> create() const;
  std::shared_ptr<Executor> create_profiled(const ProfilingOptions& options = {}) const;

  /// Keeps the executor's device busy; only on the host does the call itself take that long.
  void busy(Executor& executor, double ms) const;
  void sleep(double ms) const;

  /// `ms` of work inside a region.
  void busy_in(Executor& executor, RegionName name, double ms) const {
    const auto region = executor.region(name);
    busy(executor, ms);
  }

  /// `ms` of work between start_timer and stop_timer.
  void time_work(Executor& executor, double ms) const {
    executor.start_timer();
    busy(executor, ms);
    executor.stop_timer();
  }

  /// How much longer the test has run, by its own clock, than the sleeps that it asked for. No span
  /// can be too long by more than this: little on a quiet machine, and enough on a busy one.
  double delay_ms() const;

  /// Starts delay_ms() anew, to tighten the bound on spans that begin from here on.
  void forget_delay();

  /// Exact when simulated. On the real host and on a foreign runtime, at least `expected_ms` and
  /// at most delay_ms() more.
  testing::AssertionResult took(double measured_ms, double expected_ms) const;

  /// The region's times on the clock that sees the executor's work.
  const Times& work_times(const Region& region) const {
    return is_asynchronous() ? region.device.value() : region.host;
  }

 private:
  const std::thread::id test_thread_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  mutable double slept_ms_ = 0;
};

}  // namespace laptime::test

#define LAPTIME_INSTANTIATE(suite, list)                                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(list), testing::PrintToStringParamName()); \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite)
