// Spans of the timer and of regions, against the start and end times of a compiled kernel.

#include <map>
#include <thread>

#include "opencl/fixture.hpp"

namespace laptime::test::opencl {
namespace {

class OpenClSpanTests : public QueueTest {
 protected:
  static constexpr std::size_t steps = 100;

  void SetUp() override {
    QueueTest::SetUp();
    if (profiler != nullptr) profiler->enable(with_timeline());
  }

  static ProfilingOptions with_timeline() {
    ProfilingOptions options;
    options.timeline = true;
    return options;
  }

  /// Nested regions, with a kernel that belongs to none on each side of every step.
  void queue_step() {
    if (kernels.empty()) run(brief);
    in_region("step", [&] {
      in_region("solve", [&] { run(lengthy); });
      run(brief);
      in_region("update", [&] {
        in_region("scale", [&] { run(brief); });
        in_region("add", [&] { run(20 * brief); });
      });
    });
    run(100 * brief);
  }

  /// Checks every single span, and the totals of "step" and of the region deepest inside it.
  testing::AssertionResult agrees_with_kernels() {
    const Profile profile = profiler->profile();
    const std::vector<Timeline::Span>& spans = profile.executors.at(0).timeline.spans;
    if (spans.size() != calls_.size()) return testing::AssertionFailure() << "spans are missing";
    std::map<std::string, double> least_ms;
    std::map<std::string, double> most_ms;
    for (std::size_t index = 0; index < spans.size(); ++index) {
      const auto& [name, first, last] = calls_[index];
      const Bounds bounds{kernels[first - 1], kernels[first], kernels[last], kernels[last + 1]};
      const std::int64_t ns = spans[index].device_end_ns - spans[index].device_begin_ns;
      testing::AssertionResult result = is_within(1e-6 * static_cast<double>(ns), bounds);
      if (!result) return result << ", in call " << index << ", of " << name;
      least_ms[name] += bounds.least_ms();
      most_ms[name] += bounds.most_ms();
    }
    for (const Region& region :
         {region_at(profile, {"step"}), region_at(profile, {"step", "update", "add"})}) {
      testing::AssertionResult result =
          is_within(region.device.value().total_ms, least_ms[region.name], most_ms[region.name]);
      if (!result) return result << ", in the total of " << region.name;
    }
    return testing::AssertionSuccess();
  }

  std::vector<Event> kernels;

 private:
  struct Call {
    const char* name;
    std::size_t first_kernel;
    std::size_t last_kernel;
  };

  void run(cl_uint rounds) { kernels.push_back(launch(rounds)); }

  template <class Body>
  void in_region(const char* name, Body body) {
    const std::size_t call = calls_.size();
    calls_.push_back({name, kernels.size(), 0});
    const auto region = profiler->region(name);
    body();
    calls_[call].last_kernel = kernels.size() - 1;
  }

  std::vector<Call> calls_;
};

TEST_F(OpenClSpanTests, EveryCallReturnsWhileTheQueueIsHeldAndIsRightAfterwards) {
  Gate gate(queue);
  for (std::size_t step = 0; step < steps; ++step) queue_step();
  EXPECT_EQ(region_at(profiler->peek(), {"step"}).calls, steps);
  ASSERT_TRUE(gate.open());
  EXPECT_TRUE(agrees_with_kernels());
  EXPECT_EQ(region_at(profiler->profile(), {"step"}).timed_calls, steps);
  EXPECT_EQ(warnings_of(profiler->profile()), "");
}

TEST_F(OpenClSpanTests, EventsThatAreReadAndReusedOnTheWayAreRight) {
  for (std::size_t step = 0; step < steps; ++step) {
    queue_step();
    if (kernels.size() > 50) end_ns(kernels[kernels.size() - 50]);
  }
  EXPECT_TRUE(region_at(profiler->peek(), {"step"}).device) << "nothing was read on the way";
  EXPECT_TRUE(agrees_with_kernels());
}

TEST_F(OpenClSpanTests, TheTimerWaitsForItsStopAlone) {
  Gate gate(queue);
  Bounds bounds;
  bounds.before = launch(lengthy);
  profiler->start_timer();
  bounds.first = launch(lengthy);
  bounds.last = launch(lengthy);
  profiler->stop_timer();
  bounds.after = launch(lengthy);
  Gate later(queue);
  EXPECT_EQ(profiler->try_get_time_ms(), std::nullopt);
  ASSERT_TRUE(gate.open());
  EXPECT_TRUE(is_within(profiler->get_time_ms(), bounds));
  EXPECT_TRUE(later.open());
}

TEST_F(OpenClSpanTests, ReadingAnIdleQueueDoesNotWaitForAHeldOne) {
  const Queue other = create_queue();
  Profiler held({"held", "opencl", ""}, std::make_unique<OpenClClock>(other.get()));
  held.enable();
  Gate gate(other);
  { const auto region = held.region("step"); }
  queue_step();
  EXPECT_TRUE(agrees_with_kernels());
  EXPECT_TRUE(gate.open());
}

TEST_F(OpenClSpanTests, CallsBeyondTheLimitAreCountedWithoutWaiting) {
  constexpr std::size_t calls = limits::pending_spans_per_thread + 100;
  Gate gate(queue);
  for (std::size_t call = 0; call < calls; ++call) const auto region = profiler->region("tiny");
  ASSERT_TRUE(gate.open());
  const Profile profile = profiler->profile();
  const Region tiny = region_at(profile, {"tiny"});
  EXPECT_EQ(tiny.calls, calls);
  EXPECT_EQ(tiny.timed_calls, limits::pending_spans_per_thread);
  EXPECT_TRUE(tiny.device.value().estimated);
  EXPECT_NE(warnings_of(profile), "");
}

// The checks above must be able to fail. Each of these clocks is wrong in one way.

TEST_F(OpenClSpanTests, AClockThatMissesTheWorkIsCaught) {
  struct HastyClock : OpenClClock {
    using OpenClClock::OpenClClock;
    ClockStatus elapsed(DeviceClock::Event /*start*/, DeviceClock::Event stop,
                        double& ms) noexcept override {
      return OpenClClock::elapsed(stop, stop, ms);
    }
  };
  profile_with(std::make_unique<HastyClock>(queue.get()), with_timeline());
  queue_step();
  EXPECT_TRUE(contains(agrees_with_kernels().message(), "too short"));
}

TEST_F(OpenClSpanTests, AClockThatMixesUpItsEventsIsCaught) {
  struct StaleClock : OpenClClock {
    using OpenClClock::OpenClClock;
    ClockStatus elapsed(DeviceClock::Event start, DeviceClock::Event stop,
                        double& ms) noexcept override {
      if (first_start == nullptr) first_start = start;
      return OpenClClock::elapsed(first_start, stop, ms);
    }
    DeviceClock::Event first_start = nullptr;
  };
  profile_with(std::make_unique<StaleClock>(queue.get()), with_timeline());
  for (int step = 0; step < 2; ++step) queue_step();
  EXPECT_FALSE(agrees_with_kernels());
}

TEST_F(OpenClSpanTests, AClockThatBlocksIsCaught) {
  struct BlockingClock : OpenClClock {
    using OpenClClock::OpenClClock;
    ClockStatus query(DeviceClock::Event event) noexcept override {
      while (OpenClClock::query(event).code == ClockStatus::Code::pending)
        std::this_thread::yield();
      return {};
    }
  };
  profile_with(std::make_unique<BlockingClock>(queue.get()));
  Gate gate(queue, std::chrono::milliseconds(50));
  for (std::size_t step = 0; step < steps; ++step) queue_step();
  EXPECT_FALSE(gate.open());
  finish(queue);
}

}  // namespace
}  // namespace laptime::test::opencl
