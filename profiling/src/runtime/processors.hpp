#pragma once

#include <cstddef>
#include <laptime/profiling/export.hpp>
#include <set>
#include <string>

/// What the system says of the host's processors.
namespace laptime::detail::host {

struct Processors {
  int cpus = 1;   ///< Hardware threads.
  int cores = 1;  ///< Fewer, if they share cores.
};

LAPTIME_EXPORT Processors all_processors();

LAPTIME_EXPORT Processors processors_among(const std::set<int>& cpus);

/// Those on which the calling thread may run.
LAPTIME_EXPORT Processors allowed_processors();

LAPTIME_EXPORT std::string processor_name();

/// The maker's numbers for the processor's model and its features. Unlike the name, they tell the
/// processors of virtual machines and Arm64 ones apart.
LAPTIME_EXPORT std::string processor_model();

LAPTIME_EXPORT std::size_t memory_bytes();

/// The last-level cache within reach of so many threads. Large processors have several.
LAPTIME_EXPORT std::size_t cache_bytes(int threads);

/// One hardware thread's part of the second-level cache; 0 if unknown.
LAPTIME_EXPORT std::size_t second_level_bytes_per_cpu();

}  // namespace laptime::detail::host
