// Compiled once for each vendor.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "../core/src/kernels.hpp"
#include "gpu.hpp"
#include "solve.hpp"
#include "support/spin.hpp"
#include "targets.hpp"

namespace laptime::bench::LAPTIME_VENDOR {
namespace {

constexpr int solves = 10;

/// The median error. A kernel ahead of the start keeps the launch's latency out of the span.
double timer_error_ns(double ms) {
  const auto executor = VendorExecutor::create();
  executor->enable_profiling();
  std::vector<double> errors(21);
  for (double& error : errors) {
    check(vendor::spin(executor->stream(), 1));
    executor->start_timer();
    check(vendor::spin(executor->stream(), ms));
    executor->stop_timer();
    error = 1e6 * std::abs(executor->get_time_ms() - ms);
  }
  std::sort(errors.begin(), errors.end());
  return errors[errors.size() / 2];
}

/// The device work of FixedSolve's iterations, as a program without laptime would time it: with
/// `probe()` at both ends of each span that is a region in the solver. Profiling stays off.
class HandTimedSolve {
 public:
  static constexpr std::size_t spans_per_iteration = 9;

  HandTimedSolve(const std::shared_ptr<Executor>& executor, const CsrData& matrix)
      : executor_(*executor),
        kernels_(detail::kernels_for(*executor)),
        matrix_(executor, matrix),
        size_(static_cast<std::size_t>(matrix.rows)),
        partial_(executor, detail::most_partial_sums),
        partial_on_host_(detail::most_partial_sums) {
    for (int count = 0; count < 6; ++count) vectors_.emplace_back(executor, size_, 1.0);
  }

  /// The steps have length 0, which takes as long as any other and keeps the values finite.
  template <class Probe>
  void iterate(Probe probe) {
    namespace kernel = detail::kernel;
    const auto timed = [&](auto step) {
      probe();
      step();
      probe();
    };
    const auto update = [&](auto body) { timed([&] { kernels_.update(executor_, size_, body); }); };
    const auto reduce = [&](auto body) {
      timed([&] {
        const std::size_t count = kernels_.reduce(executor_, size_, body, partial_.data());
        timed([&] {
          executor_.copy_to_host(partial_on_host_.data(), partial_.data(),
                                 count * sizeof(kernel::Sums));
        });
        double sum = 0;
        for (std::size_t index = 0; index < count; ++index) sum += partial_on_host_[index].dot;
        benchmark::DoNotOptimize(sum);
      });
    };
    double* const x = vectors_[0].data();
    double* const r = vectors_[1].data();
    double* const z = vectors_[2].data();
    double* const p = vectors_[3].data();
    double* const q = vectors_[4].data();
    const double* const inverse_diagonal = vectors_[5].data();
    timed([&] {
      timed([&] { detail::multiply(matrix_.storage(), p, q); });
      reduce(kernel::Dot{p, q});
      update(kernel::AxpyPair{{x, 0, p}, {r, 0, q}});
      update(kernel::Jacobi{z, inverse_diagonal, r});
      reduce(kernel::DotAndSquares{r, z});
      update(kernel::Xpay{p, 0, z});
    });
  }

 private:
  Executor& executor_;
  const detail::Kernels& kernels_;
  Csr matrix_;
  std::size_t size_;
  std::vector<Vector> vectors_;
  Array<detail::kernel::Sums> partial_;
  std::vector<detail::kernel::Sums> partial_on_host_;
};

std::uint64_t calls_in(const Region& region) {
  std::uint64_t calls = region.calls;
  for (const Region& child : region.children) calls += calls_in(child);
  return calls;
}

/// Throws unless the baselines time as many spans as the solver does.
void check_spans_match() {
  const auto executor = VendorExecutor::create();
  const CsrData matrix = poisson2d(8);
  std::uint64_t probes = 0;
  HandTimedSolve(executor, matrix).iterate([&] { ++probes; });
  const auto regions_in = [&](int iterations) {
    FixedSolve solve(executor, matrix, iterations);
    executor->enable_profiling(every_operation());
    executor->reset_profile();
    solve();
    const Profile profile = executor->profile();
    const Region* const iteration = profile.find({"solve", "iteration"});
    return iteration != nullptr ? calls_in(*iteration) : 0;
  };
  if (probes != 2 * (regions_in(3) - regions_in(2))) {
    throw Error("the hand-timed baseline no longer has the spans of the solver's iteration");
  }
}

/// `finish` reads the times, which is part of what timing costs.
double per_iteration_ns(VendorExecutor& executor, int iterations,
                        const std::function<void()>& solve, const std::function<void()>& finish) {
  const double seconds = warm([&] {
    return seconds_of([&] {
      for (int repeat = 0; repeat < solves; ++repeat) {
        solve();
        check(LAPTIME_GPU_CALL(StreamSynchronize, executor.stream()));
      }
      finish();
    });
  });
  return 1e9 * seconds / (solves * iterations);
}

/// Without a budget, profiling stays off.
double solver_iteration_ns(const CsrData& matrix, int iterations, std::optional<double> budget) {
  const auto executor = VendorExecutor::create();
  FixedSolve solve(executor, matrix, iterations);
  if (budget) executor->enable_profiling(every_operation(*budget));
  return per_iteration_ns(*executor, iterations, std::ref(solve), [&] {
    if (budget) executor->profile();
  });
}

enum class Baseline { untimed, bare_events, waiting };

double baseline_iteration_ns(const CsrData& matrix, int iterations, Baseline baseline) {
  check_spans_match();
  const auto executor = VendorExecutor::create();
  executor->disable_profiling();  // LAPTIME_PROFILE may have switched it on.
  const vendor::Stream stream = executor->stream();
  HandTimedSolve solve(executor, matrix);
  const std::size_t spans =
      HandTimedSolve::spans_per_iteration * solves * static_cast<std::size_t>(iterations);
  BareEvents events(stream, baseline == Baseline::bare_events ? 2 * spans : 0);
  const auto measure = [&](auto probe) {
    const auto iterate = [&] {
      for (int iteration = 0; iteration < iterations; ++iteration) solve.iterate(probe);
    };
    return per_iteration_ns(*executor, iterations, iterate, [&] { events.read(); });
  };
  if (baseline == Baseline::untimed) return measure([] {});
  if (baseline == Baseline::bare_events) return measure([&] { events.record(); });
  return measure([stream] {
    check(LAPTIME_GPU_CALL(StreamSynchronize, stream));
    benchmark::DoNotOptimize(std::chrono::steady_clock::now());
  });
}

/// Each way of timing is set against its own loop, untimed.
void add_solve(const std::string& size, const std::function<CsrData()>& make_matrix,
               int iterations) {
  const std::string prefix = LAPTIME_GPU_PREFIX "/" + size + '/';
  const auto compare = [&](const char* name, const char* floor) {
    add_target({fmt::format("{} CG, {} solve: {} / {}", vendor::vendor_name, size, name, floor),
                prefix + name, prefix + floor});
  };
  const auto add_solver = [&](const char* name, std::optional<double> budget) {
    add_job(prefix + name, [=] { return solver_iteration_ns(make_matrix(), iterations, budget); });
  };
  const auto add_baseline = [&](const char* name, Baseline baseline) {
    add_job(prefix + name,
            [=] { return baseline_iteration_ns(make_matrix(), iterations, baseline); });
  };
  add_solver("unprofiled", std::nullopt);
  add_solver("all timed", 0.0);
  add_solver("1% budget", 0.01);
  add_baseline("plain loop", Baseline::untimed);
  add_baseline("bare events", Baseline::bare_events);
  add_baseline("waiting", Baseline::waiting);
  for (const char* name : {"all timed", "1% budget"}) compare(name, "unprofiled");
  for (const char* name : {"bare events", "waiting"}) compare(name, "plain loop");
}

}  // namespace

void add_gpu_benchmarks() {
  const std::string prefix = LAPTIME_GPU_PREFIX "/";
  add_call_benchmarks();
  for (const double ms : {0.1, 1.0, 10.0}) {
    const std::string name = fmt::format("{}timer/{}", prefix, ms);
    add_job(
        name, [ms] { return timer_error_ns(ms); }, 1);
    add_target({fmt::format("{} timer's error on a kernel of {} ms", vendor::vendor_name, ms), name,
                "", Target::Bound::figure_at_most, std::max(2000.0, 1e4 * ms)});
  }
  add_solve(
      "small", [] { return poisson2d(32); }, 50);
  add_solve(
      "large", [] { return poisson3d(160); }, 50);
}

}  // namespace laptime::bench::LAPTIME_VENDOR
