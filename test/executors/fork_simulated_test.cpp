// What a forked child does with the executors, matrices and traces that it inherits.

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <laptime/laptime.hpp>

#include "backends/fork_safety.hpp"
#include "simulated/fixture.hpp"

#if LAPTIME_HAS_CUPTI
#include "simulated/cupti.hpp"
#endif

namespace laptime::test {
namespace {

/// Whether `work` returns in a forked child, in time and with every expectation met.
template <class Work>
testing::AssertionResult passes_in_child(Work work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    EXPECT_NO_THROW(work());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the child's wait status is " << status;
}

class SimulatedForkTests : public SimulatedTest {
 protected:
  std::size_t vendor_calls() const {
#if LAPTIME_HAS_CUPTI
    return runtime().calls() + simulated::cupti().calls();
#else
    return runtime().calls();
#endif
  }

  template <class Work>
  testing::AssertionResult makes_no_vendor_call_in_child(Work work) const {
    return passes_in_child([&, before = vendor_calls()] {
      work();
      EXPECT_EQ(vendor_calls(), before);
    });
  }
};

TEST_P(SimulatedForkTests, ClosingAndDestroyingLeaveTheParentsHandlesAlone) {
  auto executor = create();
  std::optional<Csr> matrix(std::in_place, executor, poisson2d(4));
  std::optional<Vector> x(std::in_place, executor, 16, 1.0);
  const auto destroy_all = [&] {
    matrix.reset();
    x.reset();
    executor.reset();
  };
  EXPECT_TRUE(makes_no_vendor_call_in_child(destroy_all));
  EXPECT_TRUE(makes_no_vendor_call_in_child([&] { executor->close(); }));
  EXPECT_EQ(x->to_host(), std::vector<double>(16, 1.0));
  destroy_all();
  EXPECT_EQ(runtime().live_handles(), 0U);
}

TEST_P(SimulatedForkTests, UsingTheParentsDeviceIsRefused) {
  const auto executor = create();
  const Csr matrix(executor, poisson2d(4));
  Vector x(executor, 16, 1.0);
  Vector y(executor, 16);
  EXPECT_TRUE(makes_no_vendor_call_in_child([&] {
    EXPECT_TRUE(throws<DeviceError>([&] { executor->synchronize(); }, "forked child"));
    EXPECT_TRUE(throws<DeviceError>([&] { executor->allocate(8); }, "forked child"));
    EXPECT_TRUE(throws<DeviceError>([&] { executor->measure_bandwidth(); }, "forked child"));
    EXPECT_TRUE(throws<DeviceError>([&] { x.fill(2); }, "forked child"));
    EXPECT_TRUE(throws<DeviceError>([&] { x.to_host(); }, "forked child"));
    EXPECT_TRUE(throws<DeviceError>([&] { matrix.apply(x, y); }, "forked child"));
    EXPECT_EQ(profile_external(*executor, [] { return 3; }), 3);
    EXPECT_FALSE(trace_activity(*executor, [] {}).unavailable.empty());
  }));
}

TEST_P(SimulatedForkTests, PendingEventsOfTheTimerRegionsAndLanesStayTheParents) {
  auto executor = create_profiled();
  const StreamOwner stream = gpu().create_stream();
  std::optional<Lane> lane = gpu().lane(*executor, "halo", stream.get());
  time_work(*executor, 1);
  busy_in(*executor, "interior", 2);
  lane->push_region("pack");
  gpu().spin(stream.get(), 7);
  lane->pop_region();
  const auto destroy_all = [&] {
    lane.reset();
    executor.reset();
  };
  EXPECT_TRUE(makes_no_vendor_call_in_child(destroy_all));
  EXPECT_TRUE(makes_no_vendor_call_in_child([&] {
    { const auto region = lane->region("on the lane"); }
    { const auto region = executor->region("on the executor"); }
    EXPECT_TRUE(throws<TimerNotReady>([&] { executor->get_time_ms(); }, "forked"));
    EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(*lane); }, "forked"));
    EXPECT_TRUE(throws<DeviceError>([&] { executor->lane("new", nullptr); }, "forked child"));
    const Profile profile = executor->profile();
    EXPECT_EQ(profile.find({"pack"}), nullptr);
    for (const char* name : {"on the lane", "on the executor"}) {
      EXPECT_EQ(region_at(profile, {name}).calls, 1U);
      EXPECT_FALSE(region_at(profile, {name}).device.has_value());
    }
    lane->close();
    executor->close();
    destroy_all();
  }));
  executor->wait_for(*lane);
  const Profile profile = executor->profile();
  EXPECT_TRUE(took(work_times(region_at(profile, {"pack"})).total_ms, 7));
  EXPECT_TRUE(took(work_times(region_at(profile, {"wait for halo"})).total_ms, 4));
  destroy_all();
  EXPECT_EQ(runtime().live_events(), 0U);
}

TEST_P(SimulatedForkTests, ARunningTraceStaysTheParents) {
  const auto executor = create();
  std::optional<ActivityTrace> trace(std::in_place, executor);
  trace->start();
  EXPECT_TRUE(makes_no_vendor_call_in_child([&] { trace.reset(); }));
  EXPECT_TRUE(makes_no_vendor_call_in_child([&] {
    mark("in the child");
    trace->stop();
    EXPECT_TRUE(contains(trace->activity().unavailable, "forked"));
    EXPECT_TRUE(trace->records().empty());
  }));
  mark("in the parent");
  trace->stop();
  EXPECT_TRUE(contains(printed(trace->activity()), "in the parent"));
}

// Kernels are tied to ranges by this number, so the parent's would leave the child's ranges empty.
TEST_P(SimulatedForkTests, AChildsTraceNumbersItsThreadAsTheSystemDoes) {
  const auto expect_number_of_main_thread = [] {
    const Activity activity = trace_activity(*HostExecutor::create(), [] { mark("here"); });
    EXPECT_EQ(static_cast<pid_t>(activity.records.at(0).thread), getpid());
  };
  expect_number_of_main_thread();
  EXPECT_TRUE(passes_in_child(expect_number_of_main_thread));
}

TEST_P(SimulatedForkTests, ClosingDoesNotWaitForAThreadThatTheChildDoesNotHave) {
  /// Holds its thread inside the runtime, and so inside the executor's call.
  struct Stall final : simulated::Observer {
    std::promise<void> entered;
    std::promise<void> released;

    void call_begins() override {}
    void call_ends(std::string_view function) override {
      if (function != "StreamSynchronize") return;
      entered.set_value();
      released.get_future().wait();
    }
    void job_queued(const simulated::Job& /*job*/, int /*device*/, std::uint32_t /*stream*/,
                    simulated::Nanoseconds /*start*/) override {}
  } stall;

  const auto executor = create();
  simulated::Observer* const earlier = std::exchange(runtime().observer, &stall);
  std::thread waiter([&] { executor->synchronize(); });
  stall.entered.get_future().wait();
  EXPECT_TRUE(passes_in_child([&] { executor->close(); }));
  stall.released.set_value();
  waiter.join();
  runtime().observer = earlier;
}

LAPTIME_INSTANTIATE(SimulatedForkTests, backends());

TEST(ForkSafetyTests, AChildComputesOnTheHostAfterItsParentUsedOpenMp) {
  constexpr std::size_t size = 100'000;
  const int earlier_threads = omp_get_max_threads();
  omp_set_num_threads(2);
  const Vector parents(HostExecutor::create(), size, 1.0);
  EXPECT_TRUE(passes_in_child([&] {
    const auto own = HostExecutor::create();
    EXPECT_TRUE(Vector(own, size, 2.0).to_host() == std::vector<double>(size, 2.0));
    EXPECT_TRUE(throws<DeviceError>([&] { own->measure_bandwidth(); }, "after a fork"));
  }));
  omp_set_num_threads(earlier_threads);
}

TEST(ForkSafetyTests, AValueThatWasBeingMadeAtTheForkIsMadeAgain) {
  std::atomic<int*> slot{nullptr};
  const int value = detail::get_or_make(slot, [&] {
    EXPECT_TRUE(
        passes_in_child([&] { EXPECT_EQ(detail::get_or_make(slot, [] { return 2; }), 2); }));
    return 1;
  });
  const std::unique_ptr<int> owner(slot);
  EXPECT_EQ(value, 1);
  EXPECT_EQ(detail::get_or_make(slot, [] { return 3; }), 1);
}

}  // namespace
}  // namespace laptime::test
