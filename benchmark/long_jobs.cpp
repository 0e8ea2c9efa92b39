// What it costs to keep a long job's profile on disk.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <laptime/executors.hpp>
#include <random>
#include <thread>

#include "targets.hpp"

namespace laptime::bench {
namespace {

using Clock = std::chrono::steady_clock;

AutosaveOptions saving_every(double seconds) {
  AutosaveOptions options;
  options.files = {std::filesystem::temp_directory_path() /
                   fmt::format("laptime-{}.json", getpid())};
  options.interval_seconds = seconds;
  return options;
}

/// The longest that one call of the recording thread takes while a save is made: the median of many
/// saves, since the machine has pauses of its own. The regions have long histories and wide
/// spreads.
double hold_up_ns() {
  const auto executor = HostExecutor::create();
  executor->enable_profiling();
  std::vector<std::string> names(1000);
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = fmt::format("kernel {}", index);
  std::minstd_rand random;
  std::atomic<bool> stop{false};
  std::atomic<double> longest_ns{0};
  std::thread recording([&] {
    for (std::size_t call = 0; !stop; ++call) {
      const Clock::time_point begin = Clock::now();
      {
        const auto region = executor->region(names[call % names.size()]);
        for (auto turns = random() % (1U << (random() % 8)); turns > 0; --turns) Clock::now();
      }
      const std::chrono::duration<double, std::nano> took = Clock::now() - begin;
      if (took.count() > longest_ns) longest_ns = took.count();
    }
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  AutosaveOptions options = saving_every(0);
  options.signal = SIGUSR1;
  std::vector<double> hold_ups;
  {
    const Autosave saving(executor->profiler(), options);
    for (int save = 0; save < 21; ++save) {
      std::filesystem::remove(options.files[0]);
      longest_ns = 0;
      raise(SIGUSR1);
      while (!std::filesystem::exists(options.files[0])) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
      hold_ups.push_back(longest_ns);
    }
    stop = true;
    recording.join();
  }
  std::filesystem::remove(options.files[0]);
  std::sort(hold_ups.begin(), hold_ups.end());
  return hold_ups[hold_ups.size() / 2];
}

/// Throws if the saved count is not exact.
double soak_heap_growth_mb() {
  constexpr std::uint64_t calls = 1'000'000'000;
  const AutosaveOptions options = saving_every(1);
  const auto executor = HostExecutor::create();
  executor->enable_profiling();
  double growth = 0;
  {
    const Autosave saving(executor->profiler(), options);
    const auto whole = executor->region("run");
    for (std::uint64_t call = 0; call < calls; ++call) {
      if (call == calls / 10) growth = -heap_bytes();
      const auto region = executor->region("step");
    }
    growth += heap_bytes();
  }
  const Profile saved = Profile::load(options.files[0]);
  std::filesystem::remove(options.files[0]);
  const Region* step = saved.find({"run", "step"});
  if (step == nullptr || step->calls != calls || step->timed_calls != calls) {
    throw Error("the soak's saved profile does not have every call");
  }
  return 1e-6 * growth;
}

}  // namespace

void add_long_job_benchmarks() {
  using Bound = Target::Bound;
  add_job("saving/hold-up", hold_up_ns);
  add_job("saving/soak", soak_heap_growth_mb, 1);
  add_target({"A save holds up a thread of 1,000 regions", "saving/hold-up", "",
              Bound::figure_at_most, 1e6});
  add_target({"Heap growth, 10^9 regions saved every second", "saving/soak", "",
              Bound::figure_at_most, 1, "MB"});
}

}  // namespace laptime::bench
