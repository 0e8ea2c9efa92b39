// Push and pop from C and Fortran.

#include <laptime/profiling/profiler.hpp>

#include "binding_loops.hpp"
#include "programs.hpp"
#include "targets.hpp"

namespace laptime::bench {
namespace {

using Siblings = std::function<void(int rounds, laptime_executor executor)>;

void run_siblings(benchmark::State& state, const Siblings& siblings) {
  constexpr int rounds = 512;
  while (state.KeepRunningBatch(std::int64_t{8} * rounds)) siblings(rounds, laptime_process());
}

Body while_on(Siblings siblings) {
  return [siblings = std::move(siblings)](benchmark::State& state) {
    if (laptime_enable(laptime_process(), nullptr) != LAPTIME_OK) throw Error(laptime_last_error());
    laptime_push("solve");
    laptime_push("iteration");
    run_siblings(state, siblings);
    laptime_pop();
    laptime_pop();
    laptime_disable(laptime_process());
  };
}

void inside_cpp_regions(benchmark::State& state) {
  Profiler profiler({"host", "host", ""});
  profiler.enable();
  const auto outer = profiler.region("solve");
  const auto inner = profiler.region("iteration");
  run_siblings(state, in_c);
}

/// It needs a process of its own, in which nothing has ever been switched on.
double unprofiled_ns(const std::string& language) {
  return number_from(program_beside("laptime_unprofiled_calls") + ' ' + language);
}

void add_language(const std::string& language, const Siblings& plain, const Siblings& by_handle) {
  using Bound = Target::Bound;
  add_quick(language + "/push", while_on(plain));
  add_quick(language + "/handle", while_on(by_handle));
  add_job(language + "/off", [language] { return unprofiled_ns(language); });
  add_quick(language + "/disabled",
            [plain](benchmark::State& state) { run_siblings(state, plain); });
  add_target({"Push and pop in " + language + " / host region", language + "/push", "region",
              Bound::ratio_at_most, 1.3});
  add_target({"  by handle", language + "/handle", "region", Bound::ratio_at_most, 1.3});
  add_target({"  profiling off", language + "/off", "counter", Bound::figure_at_most, 2});
  add_target({"  off, after having been on", language + "/disabled", "counter"});
}

}  // namespace

void add_binding_benchmarks() {
  add_language("C", in_c, in_c_by_handle);
  add_quick("C/mixed", inside_cpp_regions);
  add_target({"  inside a C++ region", "C/mixed", "region", Target::Bound::ratio_at_most, 1.3});
#if LAPTIME_HAS_FORTRAN
  add_language(
      "Fortran", [](int rounds, laptime_executor) { eight_siblings_in_fortran(rounds); },
      eight_siblings_in_fortran_by_handle);
#endif
}

}  // namespace laptime::bench
