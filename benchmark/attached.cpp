// What `laptime run` costs a program.

#include "programs.hpp"
#include "targets.hpp"

namespace laptime::bench {
namespace {

/// What goes in front of a command to profile it, and to discard the table.
std::string under_laptime() {
  return "XDG_CACHE_HOME=" + program_beside("../test-cache") + " 2>/dev/null " +
         program_beside("laptime") + " run -- ";
}

/// The routine itself does nothing, so this is all laptime's.
double ns_of_a_call() {
  return number_from(under_laptime() + program_beside("laptime_blas_calls") + " many");
}

/// With one call, so that starting the profiler, saving and printing all count.
double ms_of_a_run() {
  const std::string one_call = under_laptime() + program_beside("laptime_blas_calls");
  number_from(one_call);  // The first run on a machine also measures its peaks.
  return 1e3 * seconds_of([&] { number_from(one_call); });
}

/// HPL's own timing within hpcc, on 4,000 rows and one thread.
double hpl_seconds(const std::string& prefix) {
  return number_from(
      R"(folder=$(mktemp -d) && cd "$folder" &&
         sed -E 's/^[0-9]+( +Ns)/4000\1/; s/^[0-9]+( +[PQ]s)/1\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt &&
         export OPENBLAS_NUM_THREADS=1 && )" +
      prefix + R"(hpcc && sed -n 's/^HPL_time=//p' hpccoutf.txt; rm -r "$folder")");
}

}  // namespace

void add_attached_benchmarks() {
  using Bound = Target::Bound;
  add_job("run/call", ns_of_a_call, 5);
  add_target(
      {"laptime run: a call of an empty dgemm", "run/call", "counter", Bound::ratio_at_most, 3});
  add_job("run/start", ms_of_a_run, 25);
  add_target({"  a whole program with one call", "run/start", "", Bound::figure_at_most, 20, "ms"});
  if (!std::filesystem::exists("/usr/share/doc/hpcc/examples/_hpccinf.txt")) return;
  add_job(
      "run/hpl", [] { return hpl_seconds(under_laptime()); }, 5);
  add_job(
      "run/hpl_alone", [] { return hpl_seconds(""); }, 5);
  add_target({"  HPL / alone", "run/hpl", "run/hpl_alone", Bound::ratio_at_most, 1.01, "s"});
}

}  // namespace laptime::bench
