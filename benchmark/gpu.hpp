#pragma once

// What the GPU benchmarks share. Like them, it is compiled once for each vendor.

#include <laptime/executors.hpp>
#include <vector>

#include "gpu_runtime/call_scope.hpp"

namespace laptime::bench::LAPTIME_VENDOR {

namespace vendor = detail::LAPTIME_VENDOR;
using VendorExecutor =
    GpuExecutor<vendor::is_hip ? ExecutorKind::hip : ExecutorKind::cuda, vendor::Stream>;

inline void check(vendor::Result result) {
  if (!result.ok()) vendor::CallScope().check(result);
}

using EventOwner = std::shared_ptr<std::remove_pointer_t<vendor::EventHandle>>;

inline EventOwner create_event(unsigned flags = LAPTIME_GPU(EventDefault)) {
  vendor::EventHandle event = nullptr;
  check(LAPTIME_GPU_CALL(EventCreateWithFlags, &event, flags));
  return {event, LAPTIME_GPU(EventDestroy)};
}

/// Events as a program without laptime would use them: recorded in turn, and read at the end.
class BareEvents {
 public:
  BareEvents(vendor::Stream stream, std::size_t count) : stream_(stream) {
    while (events_.size() < count) events_.push_back(create_event());
  }

  void record() { check(LAPTIME_GPU_CALL(EventRecord, events_.at(used_++).get(), stream_)); }

  /// After the stream has been waited for.
  void read() {
    for (float ms = 0; used_ >= 2; used_ -= 2) {
      check(LAPTIME_GPU_CALL(EventElapsedTime, &ms, events_[used_ - 2].get(),
                             events_[used_ - 1].get()));
    }
  }

 private:
  vendor::Stream stream_;
  std::vector<EventOwner> events_;
  std::size_t used_ = 0;
};

/// The second of two runs, so that pools are filled and kernels loaded.
inline double warm(const std::function<double()>& measure) {
  measure();
  return measure();
}

void add_call_benchmarks();

}  // namespace laptime::bench::LAPTIME_VENDOR
