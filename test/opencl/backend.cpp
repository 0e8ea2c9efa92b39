// Runs the shared suites, which are written for executors, on an OpenCL queue.

#include <algorithm>
#include <map>
#include <mutex>

#include "backends/device.hpp"
#include "opencl/fixture.hpp"
#include "support/fixture.hpp"

namespace laptime::test::opencl {
namespace {

using Moment = std::chrono::steady_clock::time_point;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// OpenCL has no kind of its own, since laptime ships no executor for it.
constexpr auto unlisted_kind = static_cast<ExecutorKind>(-1);

void sleep_ms(double ms) { std::this_thread::sleep_for(Milliseconds(ms)); }

/// A queue and its clock. It has no memory, which only the solvers need.
class QueueDevice final : public detail::Device {
 public:
  int number() const noexcept override { return 0; }
  std::string name() const override { return device_name(); }
  std::unique_ptr<DeviceClock> make_clock() const override {
    return std::make_unique<OpenClClock>(queue_.get());
  }
  std::unique_ptr<DeviceClock> make_lane_clock(void* queue) const override {
    return std::make_unique<OpenClClock>(static_cast<cl_command_queue>(queue));
  }
  double clock_resolution_ms() const noexcept override { return 0; }
  void* stream() const override { return queue_.get(); }
  void synchronize() override { finish(queue_); }
  void close() noexcept override { queue_.reset(); }

  detail::WaitResult wait_for_queued_work(detail::Callback after_wait) noexcept override {
    const bool finished = clFinish(queue_.get()) == CL_SUCCESS;
    if (after_wait != nullptr) after_wait();
    if (finished) return {};
    return detail::WaitResult::because(detail::WaitResult::Code::failed, "clFinish failed");
  }

  void* allocate(std::size_t /*bytes*/) override { refuse_memory(); }
  void deallocate(void* /*memory*/) noexcept override {}
  void queue_copy(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/,
                  detail::CopyDirection /*direction*/) override {
    refuse_memory();
  }
  HardwareLimits probe_memory() override { refuse_memory(); }

 private:
  [[noreturn]] static void refuse_memory() {
    throw DeviceError("the tests' OpenCL executor has no memory");
  }

  Queue queue_ = create_queue();
};

class QueueExecutor final : public Executor {
 public:
  QueueExecutor() : Executor(unlisted_kind, std::make_unique<QueueDevice>()) {
    set_label("opencl");
  }
};

/// Its work is a native kernel that notes when it started and then sleeps. Unlike a loop of some
/// length, that takes at least the time asked for on any machine.
class SleepingQueues final : public ForeignRuntime {
 public:
  std::shared_ptr<Executor> create() const override { return std::make_shared<QueueExecutor>(); }

  void busy(Executor& executor, double ms) const override {
    Nap nap{this, static_cast<cl_command_queue>(executor.device().stream()), ms, {}};
    check(clEnqueueNativeKernel(nap.queue, take_nap, &nap, sizeof nap, 0, nullptr, nullptr, 0,
                                nullptr, nullptr),
          "clEnqueueNativeKernel");
  }

  double idle_ms(Moment since) const override {
    const std::lock_guard lock(mutex_);
    const double window_ms = Milliseconds(std::chrono::steady_clock::now() - since).count();
    std::map<cl_command_queue, double> busy_ms;
    for (const Nap& nap : naps_) {
      const double start_ms = Milliseconds(nap.started - since).count();
      const double inside_ms = std::min(start_ms + nap.ms, window_ms) - std::max(start_ms, 0.0);
      if (inside_ms > 0) busy_ms[nap.queue] += inside_ms;
    }
    double least_busy_ms = busy_ms.empty() ? 0 : window_ms;
    for (const auto& [queue, ms] : busy_ms) least_busy_ms = std::min(least_busy_ms, ms);
    return window_ms - least_busy_ms;
  }

 private:
  struct Nap {
    const SleepingQueues* owner;
    cl_command_queue queue;
    double ms;
    Moment started;
  };

  static void CL_CALLBACK take_nap(void* argument) {
    Nap nap = *static_cast<const Nap*>(argument);
    {
      const std::lock_guard lock(nap.owner->mutex_);
      nap.started = std::chrono::steady_clock::now();
      nap.owner->naps_.push_back(nap);
    }
    sleep_ms(nap.ms);
  }

  mutable std::mutex mutex_;
  mutable std::vector<Nap> naps_;
};

}  // namespace
}  // namespace laptime::test::opencl

std::vector<laptime::test::Backend> laptime::test::backends() {
  // Never destroyed, since kernels may still be running when the program ends.
  static const auto* const queues = new opencl::SleepingQueues;
  return {{"opencl", opencl::unlisted_kind, nullptr, false, opencl::require_device,
           opencl::sleep_ms, queues}};
}
