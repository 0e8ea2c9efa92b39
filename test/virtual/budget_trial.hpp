#pragma once

#include <functional>
#include <laptime/profiling/profile.hpp>
#include <random>

#include "support/fake_clock.hpp"

namespace laptime::test {

/// How many times longer than usual a call is. `call` counts from a random start.
using Pattern = std::function<double(int call, std::mt19937& random)>;

/// A loop round the region "step", under a budget of 1%.
struct Workload {
  enum class Place { host, stream, lane };

  Place place = Place::host;
  int calls = 10'000;
  Nanoseconds usual = 5000;  ///< The work in a usual call.
  Nanoseconds pause = 0;     ///< On the host after each call, give or take 3%.
  /// Adds a region round the loop, a short one round each pass, and a steady sibling in that.
  bool is_nested = false;
  bool waits = false;  ///< For the stream, after each call.
  bool peeks = false;  ///< Takes the snapshot without asking the device.
  FakeStream::Costs costs{3000, 1000, 200};
  Pattern pattern;
};

struct Trial {
  Times reported;  ///< Of "step", on the clock where its work runs.
  double true_ms;  ///< What its calls take in the same run without a profiler.
  double slowdown;

  bool is_unbounded() const { return std::isinf(reported.error_ms); }
  bool holds() const { return std::abs(reported.total_ms - true_ms) <= reported.error_ms; }
};

Trial run_trial(const Workload& workload, unsigned seed);

}  // namespace laptime::test
