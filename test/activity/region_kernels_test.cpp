// ProfilingOptions::kernels: what each region launched, in the profile itself.

#include <future>
#include <laptime/laptime.hpp>
#include <thread>

#include "activity/fixture.hpp"

namespace laptime::test {
namespace {

class RegionKernelsActivityTests : public ActivityTest {
 protected:
  void record_kernels() const {
    ProfilingOptions options;
    options.kernels = true;
    executor->enable_profiling(options);
  }

  static std::uint64_t launches_in(const Profile& profile, std::initializer_list<RegionName> path) {
    std::uint64_t launches = 0;
    for (const KernelTimes& kernel : region_at(profile, path).kernels) launches += kernel.calls;
    return launches;
  }
};

TEST_P(RegionKernelsActivityTests, EachRegionListsWhatItLaunchedItself) {
  std::vector<double> values(1000);
  Vector vector(executor, values);
  record_kernels();
  {
    const auto outer = executor->region("outer");
    for (const double ms : {10, 20, 30}) busy_in(*executor, "inner", ms);
    const ScopedRegion unowned{"copy"};
    executor->copy_to_host(values.data(), vector.data(), 8000);
  }
  busy(*executor, 1);
  busy_in(*executor, "inner", 4);
  const Profile profile = Profile::from_json(executor->profile().to_json());
  EXPECT_EQ(warnings_of(profile), "");
  const KernelTimes kernel = region_at(profile, {"outer", "inner"}).kernels.at(0);
  EXPECT_EQ(kernel.name, "laptime::detail::cuda::spin_kernel(unsigned long long)");
  EXPECT_EQ(kernel.calls, 3U);
  EXPECT_TRUE(took(kernel.total_ms, 60));
  EXPECT_TRUE(took(kernel.min_ms, 10));
  EXPECT_TRUE(took(kernel.max_ms, 30));
  EXPECT_NEAR(kernel.deviation_ms, 10, GetParam().is_simulated ? 1e-9 : 5);
  EXPECT_EQ(region_at(profile, {"outer", "copy"}).kernels.at(0).name, "[copy device to host]");
  EXPECT_EQ(launches_in(profile, {"outer"}), 0U);
  EXPECT_TRUE(about(region_at(profile, {"outer"}).busy_ms, 60));
  EXPECT_EQ(launches_in(profile, {"inner"}), 1U);
  EXPECT_EQ(profile.executors[0].regions.size(), 2U);
}

TEST_P(RegionKernelsActivityTests, ASleepBetweenKernelsIsIdleTime) {
  record_kernels();
  {
    const auto region = executor->region("sparse work");
    busy(*executor, 0.005);
    sleep(5);
    busy(*executor, 0.005);
  }
  const Region region = region_at(executor->profile(), {"sparse work"});
  EXPECT_TRUE(about(region.busy_ms, 0.01));
  EXPECT_TRUE(at_least(region.idle_ms.value(), 5));
}

TEST_P(RegionKernelsActivityTests, OverlapIsBusyOnceAndALaneIsNoPartOfItsParent) {
  const StreamOwner other = gpu().create_stream(true);
  const Lane lane = gpu().lane(*executor, "side", other.get());
  record_kernels();
  {
    const auto region = executor->region("two streams");
    busy(*executor, 200);
    gpu().spin(other.get(), 200);
  }
  gpu().order(gpu().stream_of(*executor), other.get());
  {
    const auto region = executor->region("parent");
    busy(*executor, 10);
    const auto on_lane = lane.region("child");
    gpu().spin(other.get(), 30);
  }
  const Profile profile = executor->profile();
  EXPECT_TRUE(took(region_at(profile, {"two streams"}).kernels.at(0).total_ms, 400));
  EXPECT_LT(region_at(profile, {"two streams"}).busy_ms, 300);
  EXPECT_TRUE(about(region_at(profile, {"parent"}).busy_ms, 10));
  EXPECT_TRUE(about(region_at(profile, {"parent", "child"}).busy_ms, 30));
}

TEST_P(RegionKernelsActivityTests, AGraphsKernelsBelongToTheRegionThatReplaysIt) {
  if (!runs_alone()) return;  // CUPTI before 13.1 Update 1 ties graphs rightly only once.
  record_kernels();
  void* stream = gpu().stream_of(*executor);
  gpu().begin_capture(stream);
  busy_in(*executor, "captured", 2);
  const CapturedGraph graph = gpu().end_capture(stream);
  for (int replay = 0; replay < 3; ++replay) {
    const auto region = executor->region("replay");
    graph.launch();
  }
  const Profile profile = executor->profile();
  EXPECT_EQ(launches_in(profile, {"captured"}), 0U);
  EXPECT_EQ(launches_in(profile, {"replay"}), 3U);
  EXPECT_TRUE(about(region_at(profile, {"replay"}).busy_ms, 6));
}

TEST_P(RegionKernelsActivityTests, ThreadsAndExecutorsKeepTheirOwnKernels) {
  const std::shared_ptr<Executor> first = executor;
  record_kernels();
  executor = create();
  record_kernels();
  first->push_region("first");
  std::thread([&] {
    busy(*first, 1);
    busy_in(*first, "worker", 1);
  }).join();
  executor->push_region("second");
  busy(*executor, 1);
  first->pop_region();  // Out of order, as two executors' regions may be.
  busy(*executor, 1);
  executor->pop_region();
  busy(*executor, 1);
  executor->synchronize();
  EXPECT_EQ(launches_in(first->profile(), {"first"}), 0U);
  EXPECT_EQ(launches_in(first->profile(), {"worker"}), 1U);
  EXPECT_EQ(launches_in(executor->profile(), {"second"}), 2U);
}

TEST_P(RegionKernelsActivityTests, AnotherThreadsKernelOnTheStreamIsNotIdleTime) {
  record_kernels();
  {
    const auto region = executor->region("here");
    busy(*executor, 1);
    std::thread([&] { busy_in(*executor, "there", 20); }).join();
  }
  const Region here = region_at(executor->profile(), {"here"});
  EXPECT_TRUE(about(here.busy_ms, 1));
  EXPECT_FALSE(here.idle_ms);
}

TEST_P(RegionKernelsActivityTests, CallsThatOverlapHaveNoIdleTime) {
  executor = gpu().borrow(gpu().per_thread_stream());
  const StreamOwner streams[]{gpu().create_stream(true), gpu().create_stream(true)};
  const Lane lanes[]{gpu().lane(*executor, "halo", streams[0].get()),
                     gpu().lane(*executor, "halo", streams[1].get())};
  record_kernels();
  for (const int index : {0, 1}) {
    const auto region = lanes[index].region("pack");
    gpu().spin(streams[index].get(), 20);
  }
  busy_in(*executor, "work", 20);
  std::thread([&] { busy_in(*executor, "work", 20); }).join();
  const Profile profile = executor->profile();
  for (const char* name : {"pack", "work"}) {
    EXPECT_EQ(launches_in(profile, {name}), 2U);
    EXPECT_FALSE(region_at(profile, {name}).idle_ms) << name;
  }
}

TEST_P(RegionKernelsActivityTests, OtherLaunchersWorkOnTheStreamIsNotIdleTime) {
  const std::shared_ptr<Executor> library = gpu().borrow(gpu().stream_of(*executor));
  const StreamOwner other = gpu().create_stream(true);
  const Lane lane = gpu().lane(*executor, "side", other.get());
  record_kernels();
  ProfilingOptions options;
  options.kernels = true;
  library->enable_profiling(options);
  const auto has_idle_time = [&](const char* name, const std::function<void()>& inside) {
    executor->push_region(name);
    busy(*executor, 1);
    inside();
    executor->pop_region();
    gpu().order(gpu().stream_of(*executor), other.get());
    executor->synchronize();
    return region_at(executor->profile(), {name}).idle_ms.has_value();
  };
  EXPECT_FALSE(has_idle_time("executor", [&] { busy_in(*library, "call", 20); }));
  EXPECT_FALSE(has_idle_time("no lane", [&] {
    gpu().spin(other.get(), 1);
    sleep(5);
  }));
  EXPECT_FALSE(has_idle_time("wrong lane", [&] {
    const auto region = lane.region("child");
    busy(*executor, 20);
  }));
  EXPECT_TRUE(has_idle_time("alone", [] {}));
  EXPECT_FALSE(has_idle_time("thread", [&] { std::thread([&] { busy(*executor, 20); }).join(); }));
}

TEST_P(RegionKernelsActivityTests, KernelsThatAResetCostsAnotherThreadAreMissed) {
  record_kernels();
  std::promise<void> opened;
  std::promise<void> was_reset;
  std::thread worker([&] {
    const auto region = executor->region("worker");
    opened.set_value();
    was_reset.get_future().wait();
    busy(*executor, 5);
  });
  opened.get_future().wait();
  executor->reset_profile();
  was_reset.set_value();
  worker.join();
  executor->synchronize();
  EXPECT_TRUE(contains(warnings_of(executor->profile()), "inside a region at the reset"));

  std::thread([&] { busy_in(*executor, "warm-up", 1); }).join();
  executor->reset_profile();
  executor->synchronize();
  EXPECT_EQ(warnings_of(executor->profile()), "");
}

TEST_P(RegionKernelsActivityTests, SpansFromBeforeTheRecordingAreNotIdleTime) {
  executor->enable_profiling();
  busy_in(*executor, "step", 5);
  executor->push_region("open before");
  record_kernels();
  busy_in(*executor, "inside", 1);
  executor->pop_region();
  busy(*executor, 1);
  busy_in(*executor, "step", 5);
  const Profile profile = executor->profile();
  EXPECT_EQ(launches_in(profile, {"step"}), 1U);
  EXPECT_FALSE(region_at(profile, {"step"}).idle_ms);
  EXPECT_EQ(launches_in(profile, {"open before"}), 0U);
  EXPECT_TRUE(region_at(profile, {"open before", "inside"}).idle_ms);
}

TEST_P(RegionKernelsActivityTests, AResetForgetsKernelsThatAreStillQueued) {
  record_kernels();
  busy_in(*executor, "step", 20);
  executor->reset_profile();
  busy_in(*executor, "step", 1);
  EXPECT_EQ(launches_in(executor->profile(), {"step"}), 1U);
}

TEST_P(RegionKernelsActivityTests, ATraceSharesTheRecording) {
  record_kernels();
  busy_in(*executor, "step", 1);
  const Activity activity = trace_activity(*executor, [&] { busy_in(*executor, "step", 2); });
  busy_in(*executor, "step", 4);
  EXPECT_TRUE(took(activity.total_ms(), 2));
  EXPECT_FALSE(contains(report_of(activity), "cudaEvent"));
  EXPECT_TRUE(took(region_at(executor->profile(), {"step"}).kernels.at(0).total_ms, 7));
}

TEST_P(RegionKernelsActivityTests, AnExecutorWithoutKernelsSaysSo) {
  executor = HostExecutor::create();
  record_kernels();
  executor->push_region("step");
  executor->pop_region();
  EXPECT_EQ(region_at(executor->profile(), {"step"}).calls, 1U);
  EXPECT_TRUE(contains(warnings_of(executor->profile()), "needs a CUDA executor"));
}

LAPTIME_INSTANTIATE(RegionKernelsActivityTests, traced_backends());

}  // namespace
}  // namespace laptime::test
