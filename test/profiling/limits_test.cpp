#include <chrono>
#include <laptime/executors.hpp>
#include <thread>
#include <utility>

#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::shared_ptr<Executor> profiled_host(const ProfilingOptions& options = {}) {
  std::shared_ptr<Executor> executor = HostExecutor::create();
  executor->enable_profiling(options);
  return executor;
}

TEST(LimitTests, ADepthOfTenThousandCrashesNothing) {
  const auto executor = profiled_host();
  for (int depth = 0; depth < 10'000; ++depth) executor->push_region("deep", Work{1});
  for (int depth = 0; depth < 10'000; ++depth) executor->pop_region();
  { const auto region = executor->region("later"); }
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"deep"}).bytes, 10'000);
  EXPECT_EQ(region_at(profile, {"later"}).calls, 1U);
  EXPECT_EQ(warnings_of(profile),
            "Regions deeper than the depth limit of 1024 count in their ancestor.\n");
  const Scratch folder;
  for (const char* name : {"p.json", "p.txt", "p.csv", "p.trace.json"}) profile.save(folder / name);
  EXPECT_NE(
      Profile::load(folder / "p.json").find(std::vector<std::string>(limits::region_depth, "deep")),
      nullptr);
  EXPECT_TRUE(contains(read_file(folder / "p.txt"), "[1024] deep"));
}

TEST(LimitTests, AHundredThousandNamesAreAllReported) {
  const auto executor = profiled_host();
  for (int name = 0; name < 100'000; ++name)
    const auto region = executor->region("region " + std::to_string(name));
  const Profile profile = executor->profile();
  EXPECT_EQ(profile.executors[0].regions.size(), 100'000U);
  EXPECT_EQ(warnings_of(profile), "");
  EXPECT_TRUE(contains(printed(profile), "region 99999 "));
}

TEST(LimitTests, RegionsPastTheLimitCountInTheirParent) {
  const auto executor = profiled_host();
  executor->push_region("parent");
  for (std::size_t name = 0; name < limits::regions_per_thread + 10; ++name) {
    const auto region = executor->region(std::to_string(name), Work{1});
  }
  executor->pop_region();
  const Profile profile = executor->profile();
  EXPECT_EQ(profile.find({"parent"})->children.size(), limits::regions_per_thread - 1);
  EXPECT_EQ(profile.find({"parent"})->bytes, limits::regions_per_thread + 10);
  EXPECT_TRUE(contains(warnings_of(profile), "distinct regions"));
}

TEST(LimitTests, ALongNameIsCutBetweenCharacters) {
  const auto executor = profiled_host();
  const std::string kept(limits::name_bytes - 1, 'x');
  for (int call = 0; call < 2; ++call) const auto region = executor->region(kept + "é and more");
  EXPECT_EQ(region_at(executor->profile(), {kept}).calls, 2U);
  EXPECT_TRUE(contains(warnings_of(executor->profile()), "were cut"));
}

TEST(LimitTests, TenMillionRegionsLeaveMemoryFlatAndStateTheTimelinesLoss) {
  ProfilingOptions options;
  options.timeline = true;
  options.timeline_limit = 10'000;
  const auto executor = profiled_host(options);
  const auto run = [&](int calls) {
    for (int call = 0; call < calls; ++call) const auto region = executor->region("step");
  };
  executor->push_region("all");
  run(20'000);
  EXPECT_EQ(allocations_during([&] { run(9'980'000); }), 0U);
  executor->pop_region();
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"all", "step"}).timed_calls, 10'000'000U);
  const Timeline& timeline = profile.executors[0].timeline;
  EXPECT_EQ(timeline.spans.size(), 10'000U);
  EXPECT_EQ(timeline.names[timeline.spans[0].name], "all");
  EXPECT_TRUE(contains(warnings_of(profile), "9990001 later entries were dropped"));
}

TEST(LimitTests, PushesThatAreNeverPoppedTakeBoundedMemory) {
  const auto executor = profiled_host();
  const auto run = [&] {
    for (int call = 0; call < 100'000; ++call) executor->push_region("leak");
  };
  run();
  EXPECT_EQ(allocations_during(run), 0U);
  EXPECT_EQ(executor->profile().find({"leak"})->open_calls, 1U);
}

TEST(LimitTests, TheHostClockAgreesWithSteadyClock) {
  using Clock = std::chrono::steady_clock;
  const auto executor = profiled_host();
  const auto ms = [](Clock::duration span) {
    return std::chrono::duration<double, std::milli>(span).count();
  };
  // A call's length lies between the inner and the outer one, however the thread is interrupted.
  // All calls but the first few take the engine's fast path.
  double total_ms = 0;
  for (int call = 0; call < 40; ++call) {
    const Clock::time_point outer_begin = Clock::now();
    executor->push_region("sleep");
    const Clock::time_point inner_begin = Clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const double inner_ms = ms(Clock::now() - inner_begin);
    executor->pop_region();
    const double outer_ms = ms(Clock::now() - outer_begin);
    const double earlier_ms =
        std::exchange(total_ms, region_at(executor->profile(), {"sleep"}).host.total_ms);
    ASSERT_GE(total_ms - earlier_ms, 0.999 * inner_ms) << "call " << call;
    ASSERT_LE(total_ms - earlier_ms, 1.001 * outer_ms) << "call " << call;
  }
}

}  // namespace
}  // namespace laptime::test
