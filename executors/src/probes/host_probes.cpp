#include "probes/host_probes.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <laptime/profiling/error.hpp>
#include <memory>

#include "backends/fork_safety.hpp"
#include "probes/steadiness.hpp"
#include "probes/vector_units.hpp"

namespace laptime::detail::host {
namespace {

using ProbeClock = std::chrono::steady_clock;

double ns_since(ProbeClock::time_point begin) {
  return std::chrono::duration<double, std::nano>(ProbeClock::now() - begin).count();
}

/// Further threads would only take turns.
int team_for(int threads) {
  if (!can_use_openmp()) {
    throw DeviceError("cannot measure the host's peaks after a fork: OpenMP's threads are gone");
  }
  return std::clamp(threads, 1, usable_processors().cpus);
}

/// Untouched memory, so that each page goes to the NUMA node of the thread that first writes it.
auto allocate_doubles(std::size_t size) {
  constexpr std::size_t page = 4096;
  void* memory = nullptr;
  if (posix_memalign(&memory, page, size * sizeof(double)) != 0) {
    throw DeviceError("the host has too little memory free to measure its bandwidth");
  }
  return std::unique_ptr<double, void (*)(void*)>(static_cast<double*>(memory), std::free);
}

/// The best rate of an in-place update, whose traffic is exactly what is counted, and of a sum.
double stream_gbs(double* left, const double* right, std::ptrdiff_t size, int threads) {
  double best = 0;
  const auto time = [&](int arrays_moved, auto pass) {
    const auto begin = ProbeClock::now();
    pass();
    best = std::max(best, 8.0 * arrays_moved * static_cast<double>(size) / ns_since(begin));
  };
  time(3, [&] {
#pragma omp parallel for simd schedule(static) num_threads(threads)
    for (std::ptrdiff_t i = 0; i < size; ++i) left[i] += right[i];
  });
  // A core that cannot fill the memory bus by itself gets further with more streams at once.
  time(3, [&, half = size / 2] {
#pragma omp parallel for simd schedule(static) num_threads(threads)
    for (std::ptrdiff_t i = 0; i < half; ++i) {
      left[i] += right[i];
      left[half + i] += right[half + i];
    }
  });
  time(2, [&] {
    double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum) num_threads(threads)
    for (std::ptrdiff_t i = 0; i < size; ++i) sum += left[i] * right[i];
    left[0] = sum;
  });
  return best;
}

void probe_main_memory(HardwareLimits& limits, int threads) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  constexpr std::size_t fewest_repetitions = 2;
  constexpr std::size_t most_repetitions = 6;
  constexpr double budget_ns = 4e8;
  constexpr double least_cpu_share = 0.6;
  const std::size_t cache = cache_bytes(threads);
  const std::size_t size = std::clamp(3 * cache, 64 * mebibyte, 2048 * mebibyte) / sizeof(double);
  const auto left_memory = allocate_doubles(size);
  const auto right_memory = allocate_doubles(size);
  double* left = left_memory.get();
  double* right = right_memory.get();
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::size_t i = 0; i < size; ++i) left[i] = right[i] = 1;

  std::vector<double> repetitions;
  const auto begin = ProbeClock::now();
  const std::clock_t cpu_begin = std::clock();
  while (repetitions.size() <
         (ns_since(begin) < budget_ns ? most_repetitions : fewest_repetitions)) {
    repetitions.push_back(stream_gbs(left, right, static_cast<std::ptrdiff_t>(size), threads));
  }
  // An even load slows all repetitions alike, but shows in the CPU time that the threads got.
  const double cpu_ns = 1e9 * static_cast<double>(std::clock() - cpu_begin) / CLOCKS_PER_SEC;
  set_bandwidth(limits, repetitions, cpu_ns < least_cpu_share * threads * ns_since(begin));
  limits.cache_bytes = static_cast<double>(cache);
}

struct TeamRate {
  double per_ns = 0;
  int threads = 0;
};

/// Has all threads call `slice(thread)` over and over at the same time, and sums their rates. A
/// slice takes about 0.1 ms and gives how much it did. Each thread's rate is the upper quartile of
/// its slices, which leaves out those in which it was interrupted, and also the few in which it had
/// a shared core to itself.
template <class Slice>
TeamRate team_rate(int threads, Slice slice) {
  constexpr double duration_ns = 3e7;
  constexpr std::size_t fewest_slices = 16;
  double per_ns = 0;
  int team = 0;
#pragma omp parallel num_threads(threads) reduction(+ : per_ns, team)
  {
    // Only the newest are kept: by then the clock has settled and the data is in the cache.
    std::array<double, 256> rates{};
    std::size_t slices = 0;
#pragma omp barrier
    for (const auto begin = ProbeClock::now();
         slices < fewest_slices || ns_since(begin) < duration_ns; ++slices) {
      const auto slice_begin = ProbeClock::now();
      const double amount = slice(static_cast<std::size_t>(omp_get_thread_num()));
      rates[slices % rates.size()] = amount / ns_since(slice_begin);
    }
    const std::size_t kept = std::min(slices, rates.size());
    std::sort(rates.begin(), rates.begin() + kept);
    per_ns += rates[3 * kept / 4];
    ++team;
  }
  return {per_ns, team};
}

/// With data that fits each thread's part of the second level. The last level is slower, so this is
/// the roof for all but the few kilobytes of the first.
double cache_gbs(int threads) {
  constexpr std::size_t bytes_per_slice = std::size_t{8} << 20;
  constexpr std::size_t step = VectorUnit::array_step;
  const std::size_t size = second_level_bytes_per_cpu() / 4 / sizeof(double) / step * step;
  if (size == 0) return 0;
  const std::size_t passes = 1 + bytes_per_slice / (size * sizeof(double));
  const auto memory = allocate_doubles(2 * size * static_cast<std::size_t>(threads));
  double* arrays = memory.get();
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int thread = 0; thread < threads; ++thread) {
    std::fill_n(arrays + 2 * size * static_cast<std::size_t>(thread), 2 * size, 1.0);
  }
  const VectorUnit unit = vector_units().front();
  const auto gbs_of = [&](std::size_t arrays_moved, auto pass) {
    const auto slice = [&](std::size_t thread) {
      double* left = arrays + 2 * size * thread;
      for (std::size_t done = 0; done < passes; ++done) pass(left, left + size, size);
      return static_cast<double>(passes * arrays_moved * size * sizeof(double));
    };
    return team_rate(threads, slice).per_ns;
  };
  return std::max(gbs_of(3, unit.update), gbs_of(2, unit.dot));
}

}  // namespace

Processors usable_processors() {
  // Where OpenMP binds its threads, it has narrowed this thread's own mask to a single place.
  std::set<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> in_place(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, in_place.data());
    cpus.insert(in_place.begin(), in_place.end());
  }
  return cpus.empty() ? allowed_processors() : processors_among(cpus);
}

int default_threads() { return std::min(omp_get_max_threads(), omp_get_thread_limit()); }

HardwareLimits probe_bandwidths(int threads) {
  const int team = team_for(threads);
  HardwareLimits limits;
  probe_main_memory(limits, team);
  limits.cache_gbs = cache_gbs(team);
  return limits;
}

HardwareLimits probe_peaks(int threads) {
  const int team = team_for(threads);
  ArithmeticPeaks peaks;
  const auto raise = [&](double& peak, double (*multiply_adds)()) {
    const TeamRate rate = team_rate(team, [&](std::size_t) { return 2 * multiply_adds(); });
    peak = std::max(peak, rate.per_ns);
    peaks.threads = std::max(peaks.threads, rate.threads);
  };
  for (const VectorUnit& unit : vector_units()) {
    raise(peaks.fp64, unit.fp64_multiply_adds);
    raise(peaks.fp32, unit.fp32_multiply_adds);
  }
  HardwareLimits limits = probe_bandwidths(peaks.threads);
  limits.gflops = peaks;
  return limits;
}

}  // namespace laptime::detail::host
