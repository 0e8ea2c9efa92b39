#pragma once

#include "peaks/peak_finder.hpp"

namespace laptime::cli {

/// Fills in the limits of a program's process profilers, once it has ended. Their
/// `hardware.gflops.threads` says how many threads work on one call, or is 0 if that is not known.
/// A warning in the profile says what is missing or estimated, and why. Executors without work, and
/// those that have peaks, are left alone. It never probes on one of several ranks.
void add_kept_peaks(Profile& profile, const Probe& probe);

}  // namespace laptime::cli
