#pragma once

#include <laptime/profiling/profile.hpp>

/// Profiles made by hand, for tests of what is done with them.
namespace laptime::test {

/// A region whose calls all take the same time.
inline Region sample_region(std::string name, double total_ms, std::uint64_t calls = 1,
                            std::vector<Region> children = {}) {
  Region region;
  region.name = std::move(name);
  region.calls = region.timed_calls = calls;
  region.threads = 1;
  const double each = total_ms / static_cast<double>(calls);
  region.host = {total_ms, total_ms, each, each, each, each, each, false, 0, {{each, calls}}};
  for (const Region& child : children) region.host.self_ms -= child.host.total_ms;
  region.children = std::move(children);
  return region;
}

/// Gives the region one kernel of `ms`, and a device time from that and its children's kernels.
inline Region timed_by_kernels(Region region, double ms) {
  region.kernels = {{"axpy", 1, ms}};
  region.busy_ms = region.device.emplace().self_ms = ms;
  for (const Region& child : region.children) region.busy_ms += child.busy_ms;
  region.device->total_ms = region.busy_ms;
  return region;
}

inline Profile sample_profile(std::vector<Region> regions, int rank = 0) {
  Profile profile;
  ExecutorProfile& executor = profile.executors.emplace_back();
  executor.label = executor.kind = "host";
  executor.device = "CPU";
  executor.rank = rank;
  executor.regions = std::move(regions);
  return profile;
}

}  // namespace laptime::test
