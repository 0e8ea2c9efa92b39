#include "support/virtual_time.hpp"

#include <atomic>
#include <laptime/profiling/profiler.hpp>

#include "engine/host_clock.hpp"

namespace laptime::test::virtual_time {
namespace {

std::atomic<Nanoseconds> current_time{1'000'000};
std::atomic<Nanoseconds> charge_per_reading{0};

}  // namespace

void install() {
  detail::host_clock::use(
      [] { return static_cast<std::uint64_t>(current_time += charge_per_reading); });
  // laptime measures its own cost once in a process. Doing that here keeps the result from
  // depending on which test runs first.
  charge_for_readings(true);
  Profiler profiler({}, nullptr, Profiler::Environment::ignored);
  ProfilingOptions options;
  options.overhead_budget = 0.01;
  profiler.enable(options);
  { const auto region = profiler.region("calibration"); }
  profiler.profile();
  charge_for_readings(false);
}

Nanoseconds now() { return current_time; }

void advance(Nanoseconds time) { current_time += time; }

void advance_to(Nanoseconds moment) {
  Nanoseconds seen = current_time;
  while (seen < moment && !current_time.compare_exchange_weak(seen, moment)) {
  }
}

void charge_for_readings(bool charge) { charge_per_reading = charge ? reading_cost : 0; }

}  // namespace laptime::test::virtual_time
