#include "peaks/peak_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <laptime/profiling/error.hpp>

namespace laptime::cli {

std::optional<HardwareLimits> PeakFinder::find(const PeakKey& key, bool may_probe) {
  const auto wants_probe = [&] {
    const std::optional<HardwareLimits> kept = store.find(key);
    return !kept || (kept->unsteady_low_gbs > 0 && store.is_old());
  };
  if (probe_ && may_probe && wants_probe() && store.wait_for_turn() && wants_probe()) {
    return measure(key);
  }
  if (const std::optional<HardwareLimits> kept = store.find(key)) return kept;
  const std::optional<HardwareLimits> between = store.interpolate(key);
  notes.push_back(
      between ? fmt::format("The peaks for {} threads are interpolated between measured ones.",
                            key.threads)
              : "No peaks are kept for this machine: run `laptime devices` once on a whole, idle "
                "node.");
  return between;
}

std::optional<HardwareLimits> PeakFinder::of_host(int threads, int ranks,
                                                  detail::host::Processors usable) {
  threads = std::min(threads, usable.cpus);
  const detail::host::Processors shared = ranks > 1 ? detail::host::all_processors() : usable;
  const PeakKey key = PeakKey::of_host(threads * std::min(ranks, shared.cpus), shared);
  const PeakKey within_reach = PeakKey::of_host(key.threads, usable);
  std::optional<HardwareLimits> limits =
      find(key, within_reach.threads == key.threads && within_reach.device == key.device);
  if (!limits || ranks == 1) return limits;
  for (double* figure : {&limits->bandwidth_gbs, &limits->unsteady_low_gbs, &limits->cache_gbs,
                         &limits->cache_bytes, &limits->gflops.fp64, &limits->gflops.fp32}) {
    *figure /= ranks;
  }
  limits->gflops.threads = threads;
  notes.push_back(
      fmt::format("A rank's peaks are 1/{} of those of the node that it shares.", ranks));
  return limits;
}

std::optional<HardwareLimits> PeakFinder::measure(const PeakKey& key) {
  HardwareLimits limits;
  try {
    limits = probe_(key.threads);
    if (limits.gflops.threads != key.threads) {
      throw DeviceError(fmt::format("the probe could not run on {} threads", key.threads));
    }
  } catch (const Error& error) {
    notes.push_back(fmt::format("The peaks could not be measured: {}.", error.what()));
    return store.find(key);
  }
  try {
    return store.keep(key, limits) ? limits : store.find(key);
  } catch (const InputError& error) {
    notes.push_back(fmt::format("The peaks were measured but not kept: {}.", error.what()));
    return limits;
  }
}

}  // namespace laptime::cli
