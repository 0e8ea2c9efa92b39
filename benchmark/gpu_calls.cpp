// What single calls cost, on the host and on the device. Compiled once for each vendor.

#include <fmt/format.h>

#include "gpu.hpp"
#include "support/spin.hpp"
#include "targets.hpp"

namespace laptime::bench::LAPTIME_VENDOR {
namespace {

constexpr std::size_t batch = 1024;
constexpr int repetitions = 7;

/// The host's time for one of a batch of calls.
template <class Call>
double per_call_ns(Call call) {
  const double seconds = seconds_of([&] {
    for (std::size_t count = 0; count < batch; ++count) call();
  });
  return 1e9 * seconds / batch;
}

struct PairCost {
  double record_ns = 0;  ///< For both events.
  double read_ns = 0;
};

PairCost bare_pair_cost() {
  const auto executor = VendorExecutor::create();
  BareEvents events(executor->stream(), 2 * batch);
  const auto measure = [&] {
    const double record_ns = per_call_ns([&] {
      events.record();
      events.record();
    });
    executor->synchronize();
    return PairCost{record_ns, 1e9 * seconds_of([&] { events.read(); }) / batch};
  };
  measure();
  return measure();
}

double bare_pair_ns() {
  const PairCost cost = bare_pair_cost();
  return cost.record_ns + cost.read_ns;
}

double capture_check_ns() {
  const auto executor = VendorExecutor::create();
  const vendor::Stream stream = executor->stream();
  auto status = LAPTIME_GPU(StreamCaptureStatusNone);
  return warm([&] {
    return per_call_ns([&] { check(LAPTIME_GPU_CALL(StreamIsCapturing, stream, &status)); });
  });
}

/// Reading the profile is part of what a timed call costs.
template <class Call>
double with_reading_ns(VendorExecutor& executor, Call call) {
  return warm([&] {
    const double call_ns = per_call_ns(call);
    executor.synchronize();
    if (!executor.profiling_enabled()) return call_ns;
    return call_ns + 1e9 * seconds_of([&] { executor.profile(); }) / batch;
  });
}

double region_ns() {
  const auto executor = VendorExecutor::create();
  executor->enable_profiling();
  return with_reading_ns(*executor, [&] { const auto region = executor->region("empty"); });
}

/// An executor with a lane on a second stream, and profiling off.
struct TwoStreams {
  TwoStreams() { executor->disable_profiling(); }  // LAPTIME_PROFILE may have switched it on.

  const std::shared_ptr<VendorExecutor> lane_owner = VendorExecutor::create();
  const std::shared_ptr<VendorExecutor> executor = VendorExecutor::create();
  const vendor::Stream stream = executor->stream();
  const vendor::Stream lane_stream = lane_owner->stream();
  const Lane lane = executor->lane("lane", lane_stream);
};

double bare_wait_ns() {
  const TwoStreams streams;
  std::vector<EventOwner> events;
  while (events.size() < batch) events.push_back(create_event(LAPTIME_GPU(EventDisableTiming)));
  std::size_t used = 0;
  return with_reading_ns(*streams.executor, [&] {
    const vendor::EventHandle event = events[used++ % batch].get();
    check(LAPTIME_GPU_CALL(EventRecord, event, streams.lane_stream));
    check(LAPTIME_GPU_CALL(StreamWaitEvent, streams.stream, event, 0));
  });
}

double wait_for_ns(bool is_profiled) {
  const TwoStreams streams;
  if (is_profiled) streams.executor->enable_profiling();
  return with_reading_ns(*streams.executor, [&] { streams.executor->wait_for(streams.lane); });
}

constexpr double holds_ms[] = {10, 100, 1000};
constexpr std::size_t kernels = 64;  // With their events, they must fit in the runtime's queue.

/// The device's time from one empty kernel to the next, with `between()` queued after each. A long
/// kernel holds the stream until all are queued, so that the host's pace does not count.
template <class Between>
double kernel_gap_ns(vendor::Stream stream, Between between) {
  const EventOwner start = create_event();
  const EventOwner stop = create_event();
  for (const double hold_ms : holds_ms) {
    check(vendor::spin(stream, hold_ms));
    check(LAPTIME_GPU_CALL(EventRecord, start.get(), stream));
    for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
      check(vendor::spin(stream, 0));
      between();
    }
    check(LAPTIME_GPU_CALL(EventRecord, stop.get(), stream));
    const bool was_held = LAPTIME_GPU(EventQuery)(start.get()) == LAPTIME_GPU(ErrorNotReady);
    check(LAPTIME_GPU_CALL(StreamSynchronize, stream));
    float ms = 0;
    check(LAPTIME_GPU_CALL(EventElapsedTime, &ms, start.get(), stop.get()));
    if (was_held) return 1e6 * ms / kernels;
  }
  throw Error("the host could not queue the kernels ahead of the device");
}

enum class Separator { nothing, bare_events, region, wait };

double gap_ns(Separator separator) {
  const TwoStreams streams;
  if (separator == Separator::region) streams.executor->enable_profiling();
  return warm([&] {
    BareEvents events(streams.stream, 2 * kernels * std::size(holds_ms));
    return kernel_gap_ns(streams.stream, [&] {
      if (separator == Separator::bare_events) {
        events.record();
        events.record();
      } else if (separator == Separator::region) {
        const auto region = streams.executor->region("empty");
      } else if (separator == Separator::wait) {
        streams.executor->wait_for(streams.lane);
      }
    });
  });
}

}  // namespace

void add_call_benchmarks() {
  const std::string prefix = LAPTIME_GPU_PREFIX "/";
  const auto add = [&](const char* name, std::function<double()> job) {
    add_job(prefix + name, std::move(job), repetitions);
  };
  const auto show = [&](const char* what, const char* name, const char* floor = nullptr) {
    add_target({fmt::format("{} {}", vendor::vendor_name, what), prefix + name,
                floor != nullptr ? prefix + floor : ""});
  };
  add("bare", bare_pair_ns);
  add("region", region_ns);
  add_target({fmt::format("{} region / two records and a read", vendor::vendor_name),
              prefix + "region", prefix + "bare", Target::Bound::ratio_at_most, 1.25});

  add("call/record", [] { return bare_pair_cost().record_ns / 2; });
  add("call/elapsed", [] { return bare_pair_cost().read_ns; });
  add("call/capturing", capture_check_ns);
  show("EventRecord", "call/record");
  show("EventElapsedTime", "call/elapsed");
  show("StreamIsCapturing", "call/capturing");

  add("wait/bare", bare_wait_ns);
  add("wait/off", [] { return wait_for_ns(false); });
  add("wait/on", [] { return wait_for_ns(true); });
  show("wait_for, profiling off / a record and a wait", "wait/off", "wait/bare");
  show("wait_for, profiling on / a record and a wait", "wait/on", "wait/bare");

  add("gap/nothing", [] { return gap_ns(Separator::nothing); });
  add("gap/events", [] { return gap_ns(Separator::bare_events); });
  add("gap/region", [] { return gap_ns(Separator::region); });
  add("gap/wait", [] { return gap_ns(Separator::wait); });
  show("gap from one empty kernel to the next", "gap/nothing");
  show("gap with two events / without", "gap/events", "gap/nothing");
  show("gap with a region / without", "gap/region", "gap/nothing");
  show("gap with wait_for / without", "gap/wait", "gap/nothing");
}

}  // namespace laptime::bench::LAPTIME_VENDOR
