// A C++ program that calls C code. With static libraries, each side has a copy of laptime.

#include <laptime/profiling/profiler.hpp>
#include <thread>

#include "bindings/fixture.hpp"

namespace laptime::test {
namespace {

class MixedProgramTests : public CTest {
 protected:
  MixedProgramTests() { cpp.enable(); }

  Region in_cpp(std::initializer_list<RegionName> path) {
    const Profile profile = cpp.profile();
    EXPECT_TRUE(profile.executors[0].warnings.empty()) << profile;
    const Region* region = profile.find(path);
    EXPECT_NE(region, nullptr) << profile;
    return region != nullptr ? *region : Region{};
  }

  Profiler cpp{{"cpp", "host", ""}};
};

void c_kernel() {
  laptime_push("kernel");
  laptime_add_work(8, 2);
  laptime_count("cells", 3);
  laptime_pop();
}

TEST_F(MixedProgramTests, CCallsNestInTheCppRegionAroundThem) {
  for (int step = 0; step < 5; ++step) {
    c_kernel();
    const auto solve = cpp.region("solve");
    c_kernel();
    c_kernel();
  }
  EXPECT_EQ(in_cpp({"solve", "kernel"}).calls, 10U);
  EXPECT_EQ(in_cpp({"solve", "kernel"}).flops, 20);
  EXPECT_EQ(in_cpp({"solve", "kernel"}).counters["cells"], 30);
  EXPECT_EQ(CProfile()["kernel"].calls, 5U);
}

TEST_F(MixedProgramTests, TheInnermostRegionWinsHoweverTheLanguagesAlternate) {
  for (int step = 0; step < 5; ++step) {
    laptime_push("step");
    {
      const auto solve = cpp.region("solve");
      c_kernel();
      laptime_executor_push(executor, "smoother");
      c_kernel();
      {
        const auto coarse = cpp.region("coarse");
        c_kernel();
      }
      laptime_add_work(0, 100);
      laptime_executor_pop(executor);
      laptime_add_work(0, 1000);
    }
    c_kernel();
    laptime_pop();
  }
  EXPECT_EQ(in_cpp({"solve", "kernel"}).calls, 5U);
  EXPECT_EQ(in_cpp({"solve", "coarse", "kernel"}).calls, 5U);
  EXPECT_EQ(in_cpp({"solve"}).flops, 5 * 1004);
  EXPECT_EQ(CProfile(executor)["smoother"].flops, 5 * 102);
  EXPECT_EQ(CProfile()["step"].flops, 5 * 2);
}

TEST_F(MixedProgramTests, TheCSideNeedNotBeSwitchedOn) {
  laptime_disable(laptime_process());
  ProfilingOptions options;
  options.timeline = true;
  cpp.enable(options);
  c_kernel();
  {
    const auto solve = cpp.region("solve");
    c_kernel();
    laptime_mark("instant");
    std::thread(c_kernel).join();
  }
  c_kernel();
  EXPECT_EQ(in_cpp({"solve", "kernel"}).calls, 1U);
  EXPECT_TRUE(contains(cpp.profile().to_json(), "\"instant\""));
}

/// It needs a process in which nothing has been switched on.
bool cpp_profiler_ends_the_skipping_of_calls() {
  for (int call = 0; call < 3; ++call) c_kernel();
  const bool was_skipping = laptime_internal_gate == 1;
  Profiler cpp({"cpp", "host", ""});
  cpp.enable();
  return was_skipping && laptime_internal_gate != 1;
}

TEST(MixedGateTests, ACppProfilerEndsTheSkippingOfCalls) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(std::exit(cpp_profiler_ends_the_skipping_of_calls() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

TEST_F(MixedProgramTests, NoExceptionOfACallbackReachesC) {
  const auto solve = cpp.region("solve");
  set_push_region_callback([](const char*) { throw Error("from a callback"); });
  EXPECT_NO_THROW(laptime_push("lost"));
  set_push_region_callback(nullptr);
}

}  // namespace
}  // namespace laptime::test
