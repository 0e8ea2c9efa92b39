// What OpenClClock refuses, what it owns, and what it does when OpenCL fails.

#include <atomic>
#include <thread>

#include "opencl/fixture.hpp"

namespace {

std::atomic<cl_command_queue> unflushable_queue{nullptr};

}  // namespace

// PoCL needs no flush, so only a failing one can be seen. The linker sends every clFlush here.
extern "C" cl_int __real_clFlush(cl_command_queue queue);
extern "C" cl_int __wrap_clFlush(cl_command_queue queue) {
  return queue == unflushable_queue ? CL_OUT_OF_RESOURCES : __real_clFlush(queue);
}

namespace laptime::test::opencl {
namespace {

class OpenClClockTests : public QueueTest {
 protected:
  void TearDown() override { unflushable_queue = nullptr; }

  static testing::AssertionResult refuses(const Queue& unfit, const std::string& reason) {
    return throws<InputError>([&] { const OpenClClock clock(unfit.get()); }, reason);
  }

  static cl_uint references(const Queue& counted) {
    cl_uint count = 0;
    check(clGetCommandQueueInfo(counted.get(), CL_QUEUE_REFERENCE_COUNT, sizeof count, &count,
                                nullptr),
          "clGetCommandQueueInfo");
    return count;
  }
};

TEST_F(OpenClClockTests, RefusesQueuesThatItCannotTime) {
  EXPECT_TRUE(refuses(nullptr, "got null"));
  EXPECT_TRUE(refuses(create_queue(0), "with CL_QUEUE_PROFILING_ENABLE"));
  EXPECT_TRUE(
      refuses(create_queue(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
              "out-of-order"));
}

TEST_F(OpenClClockTests, HoldsOneReferenceToItsQueue) {
  const Queue own = create_queue();
  const cl_uint before = references(own);
  {
    const OpenClClock clock(own.get());
    EXPECT_EQ(references(own), before + 1);
  }
  EXPECT_EQ(references(own), before);
}

// On PoCL every event that is alive holds a reference to its queue.
TEST_F(OpenClClockTests, ReleasesEveryEvent) {
  const Queue other = create_queue();
  {
    const Lane lane = profiler->lane("other", std::make_unique<OpenClClock>(other.get()));
    for (int call = 0; call < 500; ++call) {
      profiler->start_timer();
      const auto region = lane.region("step");
      profiler->wait_for(lane);
      profiler->stop_timer();
    }
  }
  profiler.reset();
  finish(queue);
  finish(other);
  // The driver's threads let go of a command a moment after it has finished.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (references(queue) + references(other) > 2 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(references(queue), 1U);
  EXPECT_EQ(references(other), 1U);
}

TEST_F(OpenClClockTests, TheProfilerAndQueueMayGoWhileTheQueueIsHeld) {
  Gate gate(queue);
  profiler->start_timer();
  { const auto region = profiler->region("pending"); }
  queue.reset();
  profiler.reset();
  EXPECT_TRUE(gate.open());
}

TEST_F(OpenClClockTests, AskingAboutAQueuedEventFlushes) {
  Gate gate(queue);
  profiler->start_timer();
  profiler->stop_timer();
  unflushable_queue = queue.get();
  EXPECT_TRUE(
      throws<DeviceError>([&] { profiler->try_get_time_ms(); }, "clFlush failed: OpenCL error -5"));
}

TEST_F(OpenClClockTests, WaitingForALaneFlushesIt) {
  const Queue other = create_queue();
  const Lane lane = profiler->lane("other", std::make_unique<OpenClClock>(other.get()));
  unflushable_queue = other.get();
  EXPECT_TRUE(
      throws<DeviceError>([&] { profiler->wait_for(lane); }, "clFlush failed: OpenCL error -5"));
}

TEST_F(OpenClClockTests, AFailedCommandIsReportedAndTheProfileKeepsWhatItHad) {
  { const auto region = profiler->region("earlier"); }
  profiler->profile();
  Gate gate(queue);
  profiler->start_timer();
  { const auto region = profiler->region("doomed"); }
  profiler->stop_timer();
  ASSERT_TRUE(gate.open(CL_OUT_OF_RESOURCES));

  const char* failure = "a command in the OpenCL queue failed: OpenCL error -";
  EXPECT_TRUE(throws<DeviceError>([&] { profiler->try_get_time_ms(); }, failure));
  const Profile profile = profiler->profile();
  EXPECT_TRUE(contains(warnings_of(profile), failure));
  EXPECT_TRUE(region_at(profile, {"earlier"}).device);
  EXPECT_FALSE(region_at(profile, {"doomed"}).device);
}

TEST_F(OpenClClockTests, LaunchTimesGiveNoRates) {
  ProfilingOptions options;
  options.device_time = false;
  profiler->enable(options);
  {
    const auto region = profiler->region("launch", Work{1e9});
    launch(lengthy);
  }
  finish(queue);
  EXPECT_EQ(printed(profiler->profile()).find("GB/s"), std::string::npos);
}

}  // namespace
}  // namespace laptime::test::opencl
