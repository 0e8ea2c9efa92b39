#pragma once

#include <functional>

#include "peaks/peak_store.hpp"
#include "runtime/launch.hpp"

namespace laptime::cli {

/// Measures the peaks of so many host threads, or of a GPU. Throws Error. An empty one stands for
/// "do not measure". Ranks of a job pass that, since they would disturb each other's probes.
using Probe = std::function<HardwareLimits(int threads)>;

inline constexpr const char* ranks_unknown =
    "No peaks: the launcher does not say how many ranks share this node.";

/// Takes peaks from the PeakStore. It probes, for about a second, only if they are missing there.
class PeakFinder {
 public:
  explicit PeakFinder(Probe probe) : probe_(std::move(probe)) {}

  std::optional<HardwareLimits> find(const PeakKey& key, bool may_probe = true);

  /// One rank's part of what all the threads of all the node's ranks reach together. `usable` are
  /// the processors that this process and its probe may run on.
  std::optional<HardwareLimits> of_host(int threads, int ranks, detail::host::Processors usable);

  PeakStore store;
  std::vector<std::string> notes;  ///< Sentences on what is missing or estimated, and why.

 private:
  std::optional<HardwareLimits> measure(const PeakKey& key);

  Probe probe_;
};

}  // namespace laptime::cli
