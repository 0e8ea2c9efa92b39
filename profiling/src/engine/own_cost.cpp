#include "engine/own_cost.hpp"

#include <algorithm>
#include <limits>

#include "engine/fast_path.hpp"
#include "engine/forks.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t rounds = 8;
constexpr std::size_t calls_per_round = 256;

struct Trial {
  double ticks_per_call = std::numeric_limits<double>::max();
  double shortest_span = 0;
};

// These two are not inlined, like the calls that a real region makes.
[[gnu::noinline]] std::uint64_t open_for_calibration(Recorder& recorder, std::string_view name,
                                                     ThreadState& thread) {
  const std::uint64_t token =
      recorder.open_quickly(name, NameEnds(name), {}, RegionKind::scoped, thread);
  return token != 0 ? token : recorder.open(name, {}, RegionKind::scoped, {});
}

[[gnu::noinline]] void close_for_calibration(Recorder& recorder, std::uint64_t token,
                                             const ThreadState& thread) {
  if (!recorder.close_quickly(token, thread)) recorder.close(token);
}

Trial time_empty_regions(const ProfilingOptions& options) {
  const auto quota = std::make_shared<TimelineQuota>();
  quota->configure(options);
  Recorder recorder(nullptr, quota, {});
  OwnCost assumed;
  assumed.timed = 1;
  recorder.configure(options, assumed);
  Trial best;
  for (std::size_t round = 0; round < rounds; ++round) {
    const Ticks begin = host_clock::now();
    for (std::size_t call = 0; call < calls_per_round; ++call) {
      close_for_calibration(recorder, open_for_calibration(recorder, "calibration", thread_state),
                            thread_state);
    }
    const auto spent = static_cast<double>(host_clock::between(begin, host_clock::now()));
    best.ticks_per_call = std::min(best.ticks_per_call, spent / calls_per_round);
  }
  ThreadCopy copy;
  recorder.copy_to(copy, nullptr, 0, {});
  best.shortest_span = static_cast<double>(copy.tree.nodes.back().host.sums.later_min);
  return best;
}

OwnCost measure() {
  ProfilingOptions with_timeline;
  with_timeline.timeline = true;
  with_timeline.timeline_limit = rounds * calls_per_round;
  ProfilingOptions starved;
  starved.overhead_budget = 1e-9;
  const Trial plain = time_empty_regions({});
  return {plain.ticks_per_call, time_empty_regions(with_timeline).ticks_per_call,
          time_empty_regions(starved).ticks_per_call, plain.shortest_span};
}

}  // namespace

const OwnCost& own_cost() {
  static MadeOnce<OwnCost> measured;
  return measured.get(measure);
}

}  // namespace laptime::detail
