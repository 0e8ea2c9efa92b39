#include <atomic>
#include <chrono>
#include <laptime/executors.hpp>
#include <sstream>
#include <thread>

#include "engine/host_clock.hpp"
#include "targets.hpp"

namespace laptime::bench {
namespace {

using Bound = Target::Bound;

constexpr int rounds_per_batch = 512;
constexpr int calls_per_batch = 8 * rounds_per_batch;

/// `call` is inlined, so that each name is a literal to it, as in a program.
template <class Call>
[[gnu::always_inline]] inline void call_eight_siblings(Call call) {
  for (int round = 0; round < rounds_per_batch; ++round) {
    call("spmv");
    call("dot");
    call("axpy");
    call("preconditioner");
    call("norm");
    call("halo exchange");
    call("restrict");
    call("prolong");
  }
}

void eight_siblings(Executor& executor) {
  call_eight_siblings([&](const char* name)
                          LAPTIME_INLINE { const auto region = executor.region(name); });
}

void eight_pushes(Executor& executor) {
  call_eight_siblings([&](const char* name) LAPTIME_INLINE {
    executor.push_region(name);
    benchmark::ClobberMemory();
    executor.pop_region();
  });
}

void eight_names(Executor& /*executor*/) {
  call_eight_siblings([](const char* name) LAPTIME_INLINE { const ScopedRegion region(name); });
}

std::shared_ptr<Executor> profiled(const ProfilingOptions& options = {}) {
  std::shared_ptr<Executor> executor = HostExecutor::create();
  executor->enable_profiling(options);
  return executor;
}

void at_depth_three(benchmark::State& state, Executor& executor,
                    void (*batch)(Executor&) = eight_siblings) {
  const auto outer = executor.region("solve");
  const auto inner = executor.region("iteration");
  while (state.KeepRunningBatch(calls_per_batch)) batch(executor);
}

/// On a thread that has recorded on a thousand other executors.
Body among_many_executors(void (*batch)(Executor&)) {
  return [batch](benchmark::State& state) {
    std::vector<std::shared_ptr<Executor>> others(1000);
    for (std::shared_ptr<Executor>& other : others)
      const auto region = (other = profiled())->region("once");
    at_depth_three(state, *profiled(), batch);
  };
}

template <class Read>
Body two_reads(Read read) {
  return [read](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      benchmark::DoNotOptimize(read());
      benchmark::DoNotOptimize(read());
    }
  };
}

void with_timeline(benchmark::State& state) {
  ProfilingOptions options;
  options.timeline = true;
  options.timeline_limit =
      static_cast<std::size_t>(state.max_iterations) + 2 * std::size_t{calls_per_batch};
  at_depth_three(state, *profiled(options));
}

void many_siblings(benchmark::State& state) {
  std::vector<std::string> names(10'000);
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index] = "kernel " + std::to_string(index);
  const auto executor = profiled();
  const auto outer = executor->region("solve");
  const auto inner = executor->region("iteration");
  const auto pass = [&] {
    for (const std::string& name : names) const auto region = executor->region(name);
  };
  for (int warm_up = 0; warm_up < 5; ++warm_up) pass();
  while (state.KeepRunningBatch(10'000)) pass();
}

/// Until the last thread is done, so that threads which merely take turns gain nothing.
double ns_per_call_on(int thread_count, bool share_executor) {
  constexpr int batches = 200;
  const auto shared = profiled();
  std::atomic<int> ready{0};
  std::atomic<int> done{0};
  double seconds = 0;
  const auto run = [&](bool keeps_time) {
    const auto executor = share_executor ? shared : profiled();
    const auto outer = executor->region("solve");
    const auto inner = executor->region("iteration");
    eight_siblings(*executor);
    for (++ready; ready < thread_count;) std::this_thread::yield();
    const double own_seconds = seconds_of([&] {
      for (int batch = 0; batch < batches; ++batch) eight_siblings(*executor);
      for (++done; done < thread_count;) std::this_thread::yield();
    });
    if (keeps_time) seconds = own_seconds;
  };
  std::vector<std::thread> others;
  for (int other = 1; other < thread_count; ++other) others.emplace_back(run, false);
  run(true);
  for (std::thread& other : others) other.join();
  return 1e9 * seconds / (batches * calls_per_batch);
}

double heap_growth_mb() {
  const auto executor = profiled();
  const auto run = [&](int calls) {
    for (int done = 0; done < calls; done += calls_per_batch) eight_siblings(*executor);
    return heap_bytes();
  };
  const double after_one_million = run(1'000'000);
  return 1e-6 * (run(99'000'000) - after_one_million);
}

double stated_cost_ns() {
  const auto executor = profiled();
  for (int batch = 0; batch < 100; ++batch) eight_siblings(*executor);
  return 1e6 * executor->profile().executors[0].overhead_ms / (100 * calls_per_batch);
}

double many_names_seconds() {
  return seconds_of([] {
    const auto executor = profiled();
    for (int name = 0; name < 100'000; ++name)
      const auto region = executor->region("region " + std::to_string(name));
    std::ostringstream() << executor->profile();
  });
}

}  // namespace

void add_region_benchmarks() {
  detail::host_clock::start();
  add_quick("counter", detail::host_clock::substitute == nullptr
                           ? two_reads([] { return detail::host_clock::read_counter(); })
                           : two_reads([] { return detail::host_clock::now(); }));
  add_quick("steady_clock", two_reads([] { return std::chrono::steady_clock::now(); }));
  add_quick("off/timer", [](benchmark::State& state) {
    const auto executor = HostExecutor::create();
    for ([[maybe_unused]] auto iteration : state) {
      executor->start_timer();
      benchmark::ClobberMemory();
      executor->stop_timer();
    }
  });
  add_quick("off/region",
            [](benchmark::State& state) { at_depth_three(state, *HostExecutor::create()); });
  add_quick("region", [](benchmark::State& state) { at_depth_three(state, *profiled()); });
  for (const auto& [name, batch] : {std::pair{"push", &eight_pushes}, {"name", &eight_names}}) {
    add_quick(std::string("off/") + name, [batch = batch](benchmark::State& state) {
      at_depth_three(state, *HostExecutor::create(), batch);
    });
    add_quick(std::string("region/") + name, among_many_executors(batch));
  }
  add_quick("region/timeline", with_timeline);
  add_quick("region/many", many_siblings);
  const auto add_threads = [](const char* name, int threads, bool share_executor) {
    add_job(
        name, [=] { return ns_per_call_on(threads, share_executor); }, 25);
  };
  add_threads("threads/1", 1, true);
  add_threads("threads/2", 2, true);
  add_threads("threads/2/apart", 2, false);
  add_job("region/stated", stated_cost_ns);
  add_job("memory", heap_growth_mb, 1);
  add_job("names", many_names_seconds);

  add_target({"Timer pair, profiling off", "off/timer", "counter", Bound::figure_at_most, 1.5});
  add_target({"Region, profiling off", "off/region", "counter", Bound::figure_at_most, 1.5});
  add_target({"Push and pop, profiling off", "off/push", "counter", Bound::figure_at_most, 2});
  add_target({"A name alone, profiling off", "off/name", "counter", Bound::figure_at_most, 2});
  add_target({"Host region / two counter reads", "region", "counter", Bound::ratio_at_most, 1.3});
  add_target(
      {"Host region / two steady_clock reads", "region", "steady_clock", Bound::ratio_at_most, 1});
  add_target({"  with the timeline on", "region/timeline", "counter", Bound::ratio_at_most, 1.6});
  add_target({"  among 10,000 siblings", "region/many", "counter", Bound::ratio_at_most, 3});
  add_target({"  the slower of two threads / one alone", "threads/2", "threads/1",
              Bound::ratio_at_most, 1.1});
  add_target({"  the same / two threads with an executor each", "threads/2", "threads/2/apart"});
  add_target({"  stated cost / measured", "region/stated", "region", Bound::ratio_at_most, 1.5});
  add_target({"  measured cost / stated", "region", "region/stated", Bound::ratio_at_most, 1.5});
  add_target(
      {"Heap growth from 1 to 100 million regions", "memory", "", Bound::figure_at_most, 1, "MB"});
  add_target({"Push and pop, 1,000 executors / a scoped region", "region/push", "region",
              Bound::ratio_at_most, 1.15});
  add_target({"A name alone, 1,000 executors / a scoped region", "region/name", "region",
              Bound::ratio_at_most, 1.15});
  add_target({"Recording and printing 100,000 names", "names", "", Bound::figure_at_most, 2, "s"});
}

}  // namespace laptime::bench
