#pragma once

#include <cstddef>
#include <laptime/profiling/export.hpp>
#include <string>
#include <vector>

namespace laptime {

/// The backends. All three can be named, whichever were built.
enum class ExecutorKind { host, cuda, hip };

/// Every backend, built or not, with the host first.
LAPTIME_EXPORT std::vector<ExecutorKind> executor_kinds();

/// "host", "cuda" or "hip".
LAPTIME_EXPORT const char* to_string(ExecutorKind kind) noexcept;

/// One GPU, or the host's processors.
struct DeviceInfo {
  int number = 0;  ///< What the executor's create() takes.
  std::string name;
  std::size_t memory_bytes = 0;
  std::size_t cache_bytes = 0;  ///< The last level; 0 if unknown.
};

/// The devices of one kind; never empty. Throws DeviceError saying why there are none.
LAPTIME_EXPORT std::vector<DeviceInfo> list_devices(ExecutorKind kind);

}  // namespace laptime
