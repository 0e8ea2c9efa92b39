#include <fmt/format.h>
#include <malloc.h>

#include <chrono>
#include <iostream>
#include <laptime/executors.hpp>
#include <map>

#include "model/text.hpp"
#include "targets.hpp"

namespace laptime::bench {
namespace {

std::vector<Target>& targets() {
  static std::vector<Target> all;
  return all;
}

class TargetReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&std::cout, context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const auto counter = run.counters.find("figure");
      figures_[run.run_name.function_name].push_back(
          counter != run.counters.end() ? counter->second.value : run.GetAdjustedRealTime());
    }
  }

  void Finalize() override {
    constexpr const char* layout = "{:<52}{:>12}{:>12}{:>7}  {}\n";
    fmt::print(layout, "", "Figure", "Floor", "Ratio", "Target");
    for (const Target& target : targets()) {
      if (figures_.count(target.figure) == 0) continue;
      const double figure = best(target, target.figure);
      const bool has_floor = figures_.count(target.floor) > 0;
      const double floor = has_floor ? best(target, target.floor) : 0;
      fmt::print(layout, target.what, shown(figure, target.unit),
                 has_floor ? shown(floor, target.unit) : "",
                 has_floor ? fmt::format("{:.3f}", figure / floor) : "",
                 verdict(target, figure, floor));
    }
  }

 private:
  double best(const Target& target, const std::string& name) {
    const std::vector<double>& values = figures_[name];
    return target.bound == Target::Bound::figure_at_least
               ? *std::max_element(values.begin(), values.end())
               : *std::min_element(values.begin(), values.end());
  }

  static std::string shown(double value, const std::string& unit) {
    return unit == "ns" ? detail::format_duration(value * 1e-6)
                        : detail::format_number(value) + ' ' + unit;
  }

  static std::string verdict(const Target& target, double figure, double floor) {
    const auto outcome = [](bool holds) { return holds ? "met" : "MISSED"; };
    switch (target.bound) {
      case Target::Bound::ratio_at_most:
        return fmt::format("<= {} x: {}", target.limit,
                           floor > 0 ? outcome(figure <= target.limit * floor) : "floor not run");
      case Target::Bound::figure_at_most:
        return fmt::format("<= {} {}: {}", target.limit, target.unit,
                           outcome(figure <= target.limit));
      case Target::Bound::figure_at_least:
        return fmt::format(">= {} {}: {}", target.limit, target.unit,
                           outcome(figure >= target.limit));
      case Target::Bound::none:
        break;
    }
    return "";
  }

  std::map<std::string, std::vector<double>> figures_;
};

/// False if the GPU is missing although LAPTIME_REQUIRE_GPU=1.
[[maybe_unused]] bool add_if_present(ExecutorKind kind, void (*add)()) {
  try {
    fmt::print("{}: {}\n", to_string(kind), list_devices(kind).at(0).name);
    add();
    return true;
  } catch (const DeviceError& error) {
    fmt::print("Not measured on {}: {}\n", to_string(kind), error.what());
    const char* required = std::getenv("LAPTIME_REQUIRE_GPU");
    return required == nullptr || std::string(required) != "1";
  }
}

}  // namespace

void add_target(Target target) { targets().push_back(std::move(target)); }

void add_quick(const std::string& name, Body body) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(body))
      ->MinTime(0.02)
      ->Repetitions(25)
      ->UseRealTime();
}

void add_job(const std::string& name, std::function<double()> job, int repetitions) {
  const auto body = [job = std::move(job)](benchmark::State& state) {
    while (state.KeepRunning()) state.counters["figure"] = job();
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->Repetitions(repetitions);
}

double seconds_of(const std::function<void()>& work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

}  // namespace laptime::bench

int main(int count, char** words) try {
  using namespace laptime::bench;
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments(words, words + count++);
  arguments.insert(arguments.begin() + 1, interleave.data());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  add_region_benchmarks();
  add_binding_benchmarks();
  if (LAPTIME_HAS_CLI) add_attached_benchmarks();
  add_solver_benchmarks();
  add_file_benchmarks();
  add_long_job_benchmarks();
#if LAPTIME_HAS_CUDA
  if (!add_if_present(laptime::ExecutorKind::cuda, cuda::add_gpu_benchmarks)) return 1;
#endif
#if LAPTIME_HAS_HIP
  if (!add_if_present(laptime::ExecutorKind::hip, hip::add_gpu_benchmarks)) return 1;
#endif
  TargetReporter reporter;
  return benchmark::RunSpecifiedBenchmarks(&reporter) > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
