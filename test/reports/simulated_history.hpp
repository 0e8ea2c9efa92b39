#pragma once

#include <cmath>
#include <functional>

#include "reports/sample.hpp"

namespace laptime::test {

struct SimulatedCall {
  double end_ms;
  double ms;
};

/// A region with these calls, which are in order of time, and the history that they would leave.
inline Region region_with_calls(const std::string& name, const std::vector<SimulatedCall>& calls) {
  double width = 1;
  const auto place_of = [&](const SimulatedCall& call) {
    return static_cast<std::size_t>(call.end_ms / width) -
           static_cast<std::size_t>(calls.front().end_ms / width);
  };
  while (place_of(calls.back()) >= History::most_intervals) width *= 2;
  History history{width * std::floor(calls.front().end_ms / width), width, {}};
  history.intervals.resize(place_of(calls.back()) + 1);
  double total_ms = 0;
  for (const SimulatedCall& call : calls) {
    History::Interval& interval = history.intervals[place_of(call)];
    ++interval.calls;
    interval.host_ms += call.ms;
    total_ms += call.ms;
  }
  Region region = sample_region(name, total_ms, calls.size());
  region.history = std::move(history);
  return region;
}

using DurationOfCall = std::function<double(int call)>;

/// A region that is called `count` times without a pause.
inline Region simulated_loop(int count, const DurationOfCall& duration_of, double now_ms = 0) {
  std::vector<SimulatedCall> calls;
  for (int call = 0; call < count; ++call) {
    const double ms = duration_of(call);
    calls.push_back({now_ms += ms, ms});
  }
  return region_with_calls("step", calls);
}

}  // namespace laptime::test
