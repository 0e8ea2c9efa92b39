#include "peaks/process_peaks.hpp"

#include <algorithm>

#include "model/figures.hpp"
#include "model/roofline.hpp"
#include "model/routines.hpp"
#include "model/tree_walk.hpp"
#include "peaks/callers.hpp"
#include "runtime/process.hpp"

namespace laptime::cli {
namespace {

using Executors = std::vector<ExecutorProfile*>;

/// What an executor's regions declare themselves, apart from what the regions inside them do.
struct DeclaredWork {
  bool on_host = false;
  bool on_device = false;

  explicit DeclaredWork(const ExecutorProfile& executor) {
    detail::for_each_region(executor.regions, [&](const Region& region) {
      constexpr double rounding = 1e-9;
      double inside = 0;
      for (const Region& child : region.children) inside += child.bytes + child.flops;
      if (region.bytes + region.flops > (1 + rounding) * inside &&
          !detail::is_mpi_call(region.name)) {
        (region.lane.empty() && !detail::names_link_copy(region.name) ? on_host : on_device) = true;
      }
    });
  }
};

/// 0 unless all agree.
int library_threads_of(const Executors& executors) {
  const int threads = executors.front()->hardware.gflops.threads;
  const auto agrees = [&](const ExecutorProfile* one) {
    return one->hardware.gflops.threads == threads;
  };
  return std::all_of(executors.begin(), executors.end(), agrees) ? threads : 0;
}

std::optional<HardwareLimits> peaks_of_library(PeakFinder& finder, int library_threads,
                                               Callers callers) {
  if (callers.ranks == 0) {
    finder.notes.emplace_back(ranks_unknown);
    return std::nullopt;
  }
  const detail::host::Processors usable = detail::host::allowed_processors();
  const int threads = library_threads > 0 ? std::min(library_threads, usable.cpus) : usable.cpus;
  // With cores to spare, each caller can reach what it would alone.
  if (library_threads > 0 && callers.in_each_rank > 1 &&
      callers.in_each_rank > usable.cores / threads) {
    finder.notes.emplace_back(
        "No peaks: several threads or processes made calls at once, and had to share cores.");
    return std::nullopt;
  }
  std::optional<HardwareLimits> limits = finder.of_host(threads, callers.ranks, usable);
  if (limits && library_threads <= 0) {
    limits->gflops = {};
    finder.notes.emplace_back(
        "No arithmetic peak, as the library's number of threads is not known. The bandwidths are "
        "those of all CPUs.");
  }
  return limits;
}

void add_host_peaks(const Executors& working, const Profile& profile, const Probe& probe) {
  std::vector<std::string>& warnings = working.front()->warnings;
  const std::string this_host = detail::hostname();
  if (std::any_of(working.begin(), working.end(), [&](const ExecutorProfile* one) {
        return !one->hostname.empty() && one->hostname != this_host;
      })) {
    warnings.emplace_back(
        "No peaks: the program ran on other machines. Put `laptime run` after the launcher.");
    return;
  }
  const detail::Launch launch = detail::Launch::from_environment();
  const bool is_rank = launch.is_one_of_several();
  Callers callers = count_callers(working, profile);
  if (is_rank) callers.ranks = launch.ranks_on_node;
  // Ranks of a launcher inside the command have ended by now, so their node may be probed.
  PeakFinder finder(is_rank ? Probe() : probe);
  std::optional<HardwareLimits> limits =
      peaks_of_library(finder, library_threads_of(working), callers);
  warnings.insert(warnings.end(), finder.notes.begin(), finder.notes.end());
  if (!limits) return;
  for (ExecutorProfile* executor : working) {
    limits->resolution_ms = executor->hardware.resolution_ms;
    executor->hardware = *limits;
  }
}

}  // namespace

void add_kept_peaks(Profile& profile, const Probe& probe) {
  std::map<std::string_view, Executors> on_host_by_label;
  Executors on_device;
  for (ExecutorProfile& executor : profile.executors) {
    if (!detail::is_process_profiler(executor) || executor.hardware.bandwidth_gbs > 0) continue;
    const DeclaredWork work(executor);
    if (work.on_host) on_host_by_label[executor.label].push_back(&executor);
    if (work.on_device && executor.hostname == detail::hostname()) on_device.push_back(&executor);
  }
  for (const auto& [label, working] : on_host_by_label) add_host_peaks(working, profile, probe);
  if (on_device.empty()) return;
  const double link_gbs = PeakStore().link_gbs();
  for (ExecutorProfile* executor : on_device) executor->hardware.link_gbs = link_gbs;
}

}  // namespace laptime::cli
