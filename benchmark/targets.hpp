#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace laptime::bench {

/// One line of the closing table. A benchmark's figure is its counter "figure" if it has one, and
/// else its nanoseconds per iteration; the smallest over the repetitions counts.
struct Target {
  enum class Bound { none, ratio_at_most, figure_at_most, figure_at_least };

  std::string what;
  std::string figure;  ///< The benchmark's name.
  std::string floor;   ///< The benchmark that it is set against, if any.
  Bound bound = Bound::none;
  double limit = 0;
  std::string unit = "ns";
};

void add_target(Target target);

using Body = std::function<void(benchmark::State&)>;

/// Repeated often and briefly, in random order among the others, to share out the machine's noise.
void add_quick(const std::string& name, Body body);

/// A job that runs once in each of a few repetitions, and gives its own figure.
void add_job(const std::string& name, std::function<double()> job, int repetitions = 3);

double seconds_of(const std::function<void()>& work);

/// Bytes of heap in use.
double heap_bytes();

void add_region_benchmarks();
void add_binding_benchmarks();
void add_attached_benchmarks();
void add_solver_benchmarks();
void add_file_benchmarks();
void add_long_job_benchmarks();

namespace cuda {
void add_gpu_benchmarks();
}
namespace hip {
void add_gpu_benchmarks();
}

}  // namespace laptime::bench
