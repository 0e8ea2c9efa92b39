#pragma once

#include <laptime/profiling/profiler.hpp>

#include "support/fake_clock.hpp"
#include "support/fixture.hpp"

namespace laptime::test {

/// For tests of a bare Profiler on virtual time.
class VirtualTest : public testing::Test {
 protected:
  /// The test's profilers are gone by now, and so must their events be.
  void TearDown() override {
    virtual_time::charge_for_readings(false);
    EXPECT_EQ(stream->live_events(), 0U);
  }

  static ProfilingOptions with_budget(double budget) {
    ProfilingOptions options;
    options.overhead_budget = budget;
    return options;
  }

  /// An enabled profiler without a clock.
  static std::unique_ptr<Profiler> on_host(const ProfilingOptions& options = {}) {
    return enabled({"host", "host", "CPU"}, nullptr, options);
  }

  /// An enabled profiler of `stream`.
  std::unique_ptr<Profiler> on_stream(const ProfilingOptions& options = {}) const {
    return enabled({"fake", "fake", "fake device"}, std::make_unique<FakeClock>(stream), options);
  }

  /// Lets `ms` pass on the host.
  static void sleep(double ms) { virtual_time::advance(from_ms(ms)); }

  /// Queues `ms` of work on the stream.
  void busy(double ms) const { stream->launch(from_ms(ms)); }

  void busy_in(Profiler& profiler, RegionName name, double ms) const {
    const auto region = profiler.region(name);
    busy(ms);
  }

  /// Waits for the stream as an executor does.
  void synchronize(Profiler& profiler) const {
    const Profiler::Wait wait(profiler);
    stream->synchronize();
  }

  /// Gives calls the costs reported for real hardware.
  void charge_for_calls() const {
    stream->costs.launch = 4000;
    stream->costs.record = 2500;
    stream->costs.read = 500;
  }

  const std::shared_ptr<FakeStream> stream = std::make_shared<FakeStream>();

 private:
  static std::unique_ptr<Profiler> enabled(Identity identity, std::unique_ptr<DeviceClock> clock,
                                           const ProfilingOptions& options) {
    auto profiler = std::make_unique<Profiler>(std::move(identity), std::move(clock),
                                               Profiler::Environment::ignored);
    profiler->enable(options);
    return profiler;
  }
};

}  // namespace laptime::test
