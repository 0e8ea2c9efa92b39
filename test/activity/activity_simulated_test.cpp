// Faults and inner states that only the simulated CUPTI can show.

#include <cstdlib>
#include <thread>
#include <utility>

#include "activity/fixture.hpp"
#include "backends/backends.hpp"
#include "runtime/tracing/kernel_sums.hpp"
#include "simulated/cupti.hpp"

namespace laptime::test {
namespace {

using SimulatedActivityTests = ActivityTest;

TEST_P(SimulatedActivityTests, CuptiIsNotCalledUnlessATraceAsks) {
  executor->enable_profiling();
  time_work(*executor, 1);
  busy_in(*executor, "region", 1);
  executor->profile();
  const ActivityTrace never_started{executor};
  profile_external(*executor, [] {});
  trace_activity(*HostExecutor::create(), [] {});
  EXPECT_EQ(simulated::cupti().calls(), 0U);
}

TEST_P(SimulatedActivityTests, NothingIsLeftEnabledAfterTwentyTraces) {
  const auto launch_cost = [&] {
    const simulated::Nanoseconds before = simulated::now();
    busy(*executor, 0.1);
    return simulated::now() - before;
  };
  const simulated::Nanoseconds untraced = launch_cost();
  for (int round = 0; round < 20; ++round) {
    trace_activity(*executor, [&] { EXPECT_GT(launch_cost(), untraced); });
    EXPECT_TRUE(simulated::cupti().is_released());
  }
  EXPECT_EQ(launch_cost(), untraced);
}

TEST_P(SimulatedActivityTests, ALaunchsHousekeepingCallsAreListedOnlyRaw) {
  const Activity plain = trace_kernel(1);
  EXPECT_EQ(only(records_of(plain, ActivityKind::runtime_call)).name, "cudaLaunchKernel");
  EXPECT_TRUE(records_of(plain, ActivityKind::driver_call).empty()) << plain;
  EXPECT_DOUBLE_EQ(plain.busy_ms(ActivitySection::host), 1e-6 * simulated::Cupti::traced_call_cost);
  ActivityOptions options;
  options.raw = true;
  const Activity raw = trace_kernel(1, options);
  EXPECT_TRUE(contains(report_of(raw), "cuCtxGetCurrent"));
  EXPECT_TRUE(only(records_named(raw, "cuKernelGetName")).housekeeping);
}

TEST_P(SimulatedActivityTests, ALibrarysDriverLaunchIsListedWithoutItsQuestions) {
  const auto launch_through_driver = [] {
    for (const char* call : {"cuDevicePrimaryCtxGetState", "cuKernelGetFunction",
                             "cuKernelGetAttribute", "cuKernelGetName", "cuLaunchKernel"}) {
      simulated::cupti().call_begins();
      simulated::cupti().call_ends(call);
    }
  };
  EXPECT_EQ(only(trace_activity(*executor, launch_through_driver).records).name, "cuLaunchKernel");
}

TEST_P(SimulatedActivityTests, AFailureAtAnyStepOfTheStartIsReportedAndUndone) {
  trace_kernel(1);
  for (const char* function :
       {"Subscribe", "GetThreadIdType", "SetThreadIdType", "ActivityRegisterCallbacks",
        "ActivityGetNumDroppedRecords", "ActivityEnable"}) {
    simulated::cupti().fail_next(function, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
    int runs = 0;
    const Activity activity = trace_activity(*executor, [&] { ++runs; });
    EXPECT_EQ(runs, 1);
    EXPECT_TRUE(contains(activity.unavailable, std::string("cupti") + function + " failed"));
    EXPECT_TRUE(simulated::cupti().is_released()) << function;
  }
}

TEST_P(SimulatedActivityTests, AFailedFlushDoesNotReadAsIdleNorReachTheNextTrace) {
  simulated::cupti().fail_next("ActivityFlushAll", CUPTI_ERROR_UNKNOWN);
  const std::string report = report_of(trace_kernel(5));
  EXPECT_TRUE(contains(report, "cuptiActivityFlushAll failed"));
  EXPECT_TRUE(contains(report, "No device-side activity was recorded, but records were lost"));
  EXPECT_TRUE(took(trace_kernel(2).total_ms(), 2));
}

TEST_P(SimulatedActivityTests, AnEarlierClientsBufferIsReadButNotFreed) {
  // Not from the heap, so that freeing it aborts.
  alignas(8) static std::array<std::uint8_t, 65536> theirs{};
  simulated::cupti().hold_buffer(theirs.data(), theirs.size());
  const Activity activity = trace_kernel(2);
  EXPECT_TRUE(took(activity.total_ms(), 2));
  EXPECT_TRUE(contains(report_of(activity), "Another CUPTI client"));
  EXPECT_TRUE(trace_kernel(2).warnings.empty());
}

TEST_P(SimulatedActivityTests, ABenchmarksWarmUpPaysForCuptisSetUpAndLeavesNoTrace) {
  simulated::cupti().delay_next_launch(simulated::from_ms(50));
  ActivityOptions options;
  options.benchmark_ms = 0;
  options.memory_limit = 20'000;
  int launches = 1000;  // Too many for the limit.
  const auto work = [&] {
    if (launches > 1) simulated::cupti().drop_next_kernels(1);
    for (int left = std::exchange(launches, 1); left > 0; --left) busy(*executor, 1);
  };
  const Activity activity = benchmark_activity(*executor, work, options);
  EXPECT_TRUE(about(only(records_named(activity, "benchmark pass")).duration_ms(), 1));
  EXPECT_TRUE(took(activity.total_ms(), 1));
  EXPECT_EQ(activity.dropped + activity.incomplete + activity.unattributed, 0U);
}

TEST_P(SimulatedActivityTests, DroppedRecordsAreCountedAndHideTheIdleShare) {
  simulated::cupti().drop_next_kernels(2);
  const Activity activity = trace_activity(*executor, [&] {
    const ScopedRegion region{"region"};
    for (int launch = 0; launch < 3; ++launch) busy(*executor, 1);
  });
  EXPECT_EQ(activity.dropped, 2U);
  const std::string report = report_of(activity);
  EXPECT_TRUE(contains(report, "busy for at least 1.00 ms"));
  EXPECT_TRUE(contains(report, "2 dropped"));
  EXPECT_TRUE(contains(report, "kernel time region"));
  EXPECT_EQ(trace_kernel(1).dropped, 0U);
}

TEST_P(SimulatedActivityTests, WorkStillRunningOnANonBlockingStreamIsIncomplete) {
  const StreamOwner other = gpu().create_stream();
  const Activity activity = trace_activity(*executor, [&] {
    gpu().spin(other.get(), 50);
    busy(*executor, 1);
  });
  EXPECT_EQ(activity.incomplete, 1U);
  EXPECT_TRUE(took(activity.total_ms(), 1));
  EXPECT_TRUE(contains(report_of(activity), "1 incomplete"));
}

TEST_P(SimulatedActivityTests, ADeviceFaultBecomesAWarning) {
  const Activity activity = trace_activity(*executor, [&] {
    busy(*executor, 1);
    simulated::cuda().fail_always(simulated::launch_failure);
  });
  EXPECT_TRUE(contains(report_of(activity), "unspecified launch failure"));
  EXPECT_EQ(activity.incomplete, 1U);
  EXPECT_TRUE(simulated::cupti().is_released());
  EXPECT_EQ(gpu().take_error(), simulated::launch_failure);
}

TEST_P(SimulatedActivityTests, AnotherDeviceIsTracedWithoutASwitchShowingOrStaying) {
  executor = Executor::create(ExecutorKind::cuda, 1);
  executor->enable_profiling();
  const auto check = [&] {
    const Activity activity = trace_activity(*executor, [&] { busy_in(*executor, "region", 1); });
    EXPECT_EQ(only(records_of(activity, ActivityKind::kernel)).device, 1U);
    EXPECT_EQ(only(records_of(activity, ActivityKind::runtime_call)).name, "cudaLaunchKernel");
    EXPECT_TRUE(records_of(activity, ActivityKind::driver_call).empty()) << activity;
    EXPECT_EQ(gpu().current_device(), 0);
  };
  check();
  std::thread([&] { EXPECT_NO_THROW(check()); }).join();  // This one has no context.
}

TEST_P(SimulatedActivityTests, TheOutsideCaptureHoldsJustTheWorkOnItsDevice) {
  executor = Executor::create(ExecutorKind::cuda, 1);
  const simulated::Nanoseconds begin = simulated::now();
  busy(*executor, 7);
  profile_external(*executor, [&] { busy(*executor, 3); });
  const auto& switches = simulated::cuda().profiler_switches;
  ASSERT_EQ(switches.size(), 2U);
  EXPECT_TRUE(switches[0].on && !switches[1].on);
  EXPECT_EQ(switches[0].time - begin, simulated::from_ms(7));
  EXPECT_EQ(switches[1].time - begin, simulated::from_ms(10));
  EXPECT_TRUE(switches[0].device == 1 && switches[1].device == 1);
  EXPECT_THROW(profile_external(*executor, [] { throw std::domain_error(""); }), std::domain_error);
  EXPECT_EQ(switches.size(), 4U);
}

TEST_P(SimulatedActivityTests, TheReleaseThatCanHangOrCrashIsNotUsed) {
  if (!runs_alone("NVTX_INJECTION64_PATH=")) return;
  simulated::cupti().version = 130000;
  EXPECT_FALSE(prepare_activity_tracing());
  EXPECT_STREQ(std::getenv("NVTX_INJECTION64_PATH"), "");
  const Activity activity = trace_activity(*executor, [] { mark("ran"); });
  EXPECT_TRUE(contains(activity.unavailable, "13.0.0 can hang or crash"));
  EXPECT_EQ(only(activity.records).name, "ran");
  EXPECT_EQ(simulated::cupti().calls(), 1U);  // For its version.
}

TEST_P(SimulatedActivityTests, TheReleaseThatLosesKernelsIsNamed) {
  if (!runs_alone()) return;
  simulated::cupti().version = 22;
  const std::string report = report_of(trace_kernel(1));
  EXPECT_TRUE(contains(report, "can lose kernel records"));
  EXPECT_TRUE(contains(report, "may instead be that of 12.4.0, which does not"));
}

TEST_P(SimulatedActivityTests, TheWarningAdmitsThatTheFixedReleaseHasTheSameNumber) {
  if (!runs_alone()) return;
  simulated::cupti().version = 23;
  EXPECT_TRUE(contains(report_of(trace_kernel(1)), "that of 12.5 Update 1, which does not"));
}

TEST_P(SimulatedActivityTests, TheNextReleaseIsNotWarnedOf) {
  if (!runs_alone()) return;
  simulated::cupti().version = 24;
  EXPECT_TRUE(trace_kernel(1).warnings.empty());
}

TEST_P(SimulatedActivityTests, GraphsInALaterTraceAreWarnedOfWhereTheirIdsAreWrong) {
  if (!runs_alone()) return;
  simulated::cupti().version = 130100;
  void* stream = gpu().stream_of(*executor);
  gpu().begin_capture(stream);
  busy(*executor, 2);
  const CapturedGraph graph = gpu().end_capture(stream);
  EXPECT_TRUE(trace_activity(*executor, graph.launch).warnings.empty());
  EXPECT_TRUE(trace_kernel(1).warnings.empty());
  EXPECT_TRUE(contains(report_of(trace_activity(*executor, graph.launch)), "wrong IDs"));
}

TEST_P(SimulatedActivityTests, AStaticTraceLeftRunningDoesNotCallCuptiAfterMain) {
  if (!runs_alone()) return;
  static std::size_t calls_in_main = 0;
  const auto after_the_trace_is_gone = [] {
    if (simulated::cupti().calls() != calls_in_main) simulated::die("called CUPTI after main");
  };
  ASSERT_EQ(std::atexit(after_the_trace_is_gone), 0);
  static ActivityTrace trace{executor};
  trace.start();
  busy(*executor, 1);
  calls_in_main = simulated::cupti().calls();
  EXPECT_FALSE(simulated::cupti().is_released());
}

ProfilingOptions asking_for_kernels() {
  ProfilingOptions options;
  options.kernels = true;
  return options;
}

TEST_P(SimulatedActivityTests, KernelsAreSummedAsTheyArriveAndCuptiIsGivenBack) {
  executor->enable_profiling(asking_for_kernels());
  for (int call = 0; call < 3000; ++call) {
    busy_in(*executor, "step", 0.001);
    if (call % 700 == 0) simulated::cupti().deliver_work_early();
  }
  const Profile unasked = executor->profiler().peek();
  EXPECT_GT(region_at(unasked, {"step"}).kernels.at(0).calls, 2800U);
  EXPECT_FALSE(region_at(unasked, {"step"}).idle_ms);
  EXPECT_TRUE(contains(warnings_of(unasked), "latest kernels are missing"));

  executor->push_region("open");
  executor->disable_profiling();
  EXPECT_TRUE(simulated::cupti().is_released());
  executor->pop_region();
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"step"}).kernels.at(0).calls, 3000U);
  EXPECT_EQ(warnings_of(profile), "");

  executor->enable_profiling(asking_for_kernels());
  executor = nullptr;
  EXPECT_TRUE(simulated::cupti().is_released());
}

TEST_P(SimulatedActivityTests, ALostKernelIsStatedAndIsNotTakenForIdleTime) {
  executor->enable_profiling(asking_for_kernels());
  const StreamOwner other = gpu().create_stream();
  busy_in(*executor, "whole", 1);
  {
    const auto region = executor->region("unfinished");
    gpu().spin(other.get(), 50);
    busy(*executor, 1);
  }
  gpu().spin(other.get(), 50);  // It is in no region, so nothing misses it.
  const Profile profile = executor->profile();
  EXPECT_TRUE(contains(warnings_of(profile), "Kernel records lost: at least 1."));
  EXPECT_TRUE(region_at(profile, {"whole"}).idle_ms);
  EXPECT_FALSE(region_at(profile, {"unfinished"}).idle_ms);

  simulated::cupti().drop_next_kernels(1);
  busy_in(*executor, "whole", 1);
  EXPECT_FALSE(region_at(executor->profile(), {"whole"}).idle_ms);
}

TEST_P(SimulatedActivityTests, WithoutCuptiRegionsWorkAndTheProfileSaysWhy) {
  simulated::cupti().fail_next("Subscribe", CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  executor->enable_profiling(asking_for_kernels());
  busy_in(*executor, "step", 2);
  const Profile profile = executor->profile();
  EXPECT_TRUE(took(region_at(profile, {"step"}).device.value().total_ms, 2));
  EXPECT_TRUE(region_at(profile, {"step"}).kernels.empty());
  EXPECT_TRUE(contains(squeezed(printed(profile)), "Kernels were not recorded: another tool"));
  EXPECT_TRUE(simulated::cupti().is_released());
}

// As under `laptime run`, where a library's call on a lane lies inside a range on the host.
TEST_P(SimulatedActivityTests, ARegionWithoutAStreamCountsItsLanesKernelsButNotAsItsOwn) {
  Profiler profiler({"process", "host", ""});
  detail::kernel_sums::offer_tracer(
      profiler, [] { return detail::start_tracer(ExecutorKind::cuda, 0, nullptr); });
  profiler.enable(asking_for_kernels());
  const Lane lane = profiler.lane("stream", executor->device().make_clock());
  {
    const auto range = profiler.region("range");
    busy(*executor, 1);
    const auto call = lane.region("call");
    busy(*executor, 4);
  }
  const Profile profile = profiler.profile();
  EXPECT_TRUE(about(region_at(profile, {"range"}).device.value().total_ms, 5));
  EXPECT_TRUE(about(region_at(profile, {"range"}).device->self_ms, 1));
  EXPECT_TRUE(about(region_at(profile, {"range", "call"}).busy_ms, 4));
  EXPECT_TRUE(about(region_at(profile, {"range", "call"}).idle_ms.value(), 0));
}

TEST_P(SimulatedActivityTests, AReportAtExitHasTheLastKernels) {
  const Scratch folder;
  const std::filesystem::path file = folder / "exit.json";
  if (runs_alone("LAPTIME_PROFILE='" + file.string() + "'")) {
    static const auto* const never_destroyed = new std::shared_ptr<Executor>(executor);
    (*never_destroyed)->enable_profiling(asking_for_kernels());
    return busy_in(*executor, "step", 2);
  }
  const Profile profile = Profile::load(file);
  EXPECT_EQ(region_at(profile, {"step"}).kernels.size(), 1U);
  EXPECT_EQ(warnings_of(profile), "");
}

LAPTIME_INSTANTIATE(SimulatedActivityTests, traced_backends());

}  // namespace
}  // namespace laptime::test
