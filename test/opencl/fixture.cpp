#include "opencl/fixture.hpp"

namespace laptime::test::opencl {

void require_device() {
  try {
    context();
  } catch (const DeviceError& error) {
    if (LAPTIME_REQUIRES_OPENCL) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

Gate::Gate(const Queue& queue, std::chrono::milliseconds patience) {
  cl_int code = CL_SUCCESS;
  cl_event handle = clCreateUserEvent(context(), &code);
  check(code, "clCreateUserEvent");
  const Event event(handle, clReleaseEvent);
  cl_event barrier = nullptr;
  check(clEnqueueBarrierWithWaitList(queue.get(), 1, &handle, &barrier),
        "clEnqueueBarrierWithWaitList");
  barrier_ = {barrier, clReleaseEvent};
  was_held_ =
      std::async(std::launch::async, [event, patience, status = status_.get_future()]() mutable {
        const bool in_time = status.wait_for(patience) == std::future_status::ready;
        check(clSetUserEventStatus(event.get(), in_time ? status.get() : CL_COMPLETE),
              "clSetUserEventStatus");
        return in_time;
      });
}

Gate::~Gate() {
  if (was_held_.valid()) status_.set_value(CL_COMPLETE);
}

testing::AssertionResult Gate::open(cl_int status) {
  status_.set_value(status);
  if (was_held_.get()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the host waited for a queue that was held";
}

testing::AssertionResult is_within(double measured_ms, double least_ms, double most_ms) {
  constexpr double rounding_ms = 0.5e-6;
  if (measured_ms >= least_ms - rounding_ms && measured_ms <= most_ms + rounding_ms) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << measured_ms << " ms is too " << (measured_ms < least_ms ? "short" : "long")
         << " for kernels that allow " << least_ms << " to " << most_ms;
}

void QueueTest::SetUp() {
  require_device();
  if (IsSkipped() || HasFatalFailure()) return;
  queue = create_queue();
  profile_with(std::make_unique<OpenClClock>(queue.get()));
}

void QueueTest::profile_with(std::unique_ptr<DeviceClock> clock, const ProfilingOptions& options) {
  profiler =
      std::make_unique<Profiler>(Identity{"opencl", "opencl", device_name()}, std::move(clock));
  profiler->enable(options);
}

Event QueueTest::launch(const Queue& target, cl_uint rounds) {
  if (!kernel_) kernel_.emplace();
  return kernel_->launch(target, rounds);
}

}  // namespace laptime::test::opencl
