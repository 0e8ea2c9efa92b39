#include "virtual/budget_trial.hpp"

#include <algorithm>
#include <laptime/profiling/profiler.hpp>

namespace laptime::test {
namespace {

/// Does a workload's steps on virtual time, and follows how they would go without a profiler.
class Machine {
 public:
  explicit Machine(const Workload& workload) : on_host_(workload.place == Workload::Place::host) {
    stream->costs = workload.costs;
  }

  /// Gives the span that a region round the work would have, if regions were free.
  Nanoseconds work(Nanoseconds duration) {
    if (on_host_) {
      pause(duration);
      return duration;
    }
    stream->launch(duration);
    const Nanoseconds start = end();
    host_ += stream->costs.launch;
    device_ = end() + duration;
    return device_ - start;
  }

  void pause(Nanoseconds duration) {
    virtual_time::advance(duration);
    host_ += duration;
  }

  void wait() {
    stream->synchronize();
    host_ = end();
  }

  Nanoseconds end() const { return std::max(host_, device_); }

  const std::shared_ptr<FakeStream> stream = std::make_shared<FakeStream>();

 private:
  bool on_host_;
  Nanoseconds host_ = 0;
  Nanoseconds device_ = 0;
};

}  // namespace

Trial run_trial(const Workload& workload, unsigned seed) {
  Machine machine(workload);
  const auto make_clock = [&] { return std::make_unique<FakeClock>(machine.stream); };
  Profiler profiler({}, workload.place == Workload::Place::stream ? make_clock() : nullptr,
                    Profiler::Environment::ignored);
  std::optional<Lane> lane;
  if (workload.place == Workload::Place::lane) lane = profiler.lane("side", make_clock());
  ProfilingOptions options;
  options.overhead_budget = 0.01;
  profiler.enable(options);
  const auto push = [&](RegionName name) {
    lane ? lane->push_region(name) : profiler.push_region(name);
  };

  std::mt19937 random(seed);
  const auto first = static_cast<int>(random() % 100'000);
  const Nanoseconds begin = virtual_time::now();
  Nanoseconds truth = 0;
  if (workload.is_nested) push("run");
  for (int call = first; call < first + workload.calls; ++call) {
    const double length = static_cast<double>(workload.usual) * workload.pattern(call, random);
    if (workload.is_nested) push("iteration");
    push("step");
    truth += machine.work(std::llround(length));
    profiler.pop_region();
    if (workload.is_nested) {
      push("sibling");
      machine.work(workload.usual);
      profiler.pop_region();
      profiler.pop_region();
    }
    if (workload.waits) machine.wait();
    machine.pause(workload.pause * (970 + static_cast<Nanoseconds>(random() % 61)) / 1000);
  }
  if (workload.is_nested) profiler.pop_region();
  machine.stream->synchronize();
  const auto taken = static_cast<double>(virtual_time::now() - begin);

  const Profile profile = workload.peeks ? profiler.peek() : profiler.profile();
  const Region* step = &profile.executors.at(0).regions.at(0);
  while (step->name != "step") step = &step->children.at(0);
  Times unknown;
  unknown.error_ms = INFINITY;
  return {workload.place == Workload::Place::host ? step->host : step->device.value_or(unknown),
          to_ms(truth), taken / static_cast<double>(machine.end())};
}

}  // namespace laptime::test
