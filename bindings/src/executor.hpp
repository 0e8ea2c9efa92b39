#pragma once

#include <laptime/laptime.h>

#include <laptime/profiling/profiler.hpp>
#include <vector>

#include "backends/device.hpp"
#include "calling_thread.hpp"
#include "engine/likely.hpp"

namespace laptime::bindings {

/// What a laptime_executor stands for.
class Executor {
 public:
  /// For the process profiler, which belongs to the runtime.
  explicit Executor(Profiler& process) : profiler(process) {}
  Executor(std::unique_ptr<Profiler> made, std::unique_ptr<detail::Device> opened)
      : profiler(*made), gpu(std::move(opened)), owned_(std::move(made)) {}

  /// Becomes 0 when the handle is destroyed, which threads that still share the object see.
  std::atomic<std::uint64_t> id{0};
  Profiler& profiler;
  const std::unique_ptr<detail::Device> gpu;  ///< Null on the host.

 private:
  std::unique_ptr<Profiler> owned_;
};

/// These two throw for a bad handle.
std::shared_ptr<Executor> executor_of(laptime_executor handle);
std::vector<std::shared_ptr<Executor>> executors_of(const laptime_executor* handles,
                                                    std::size_t count);

Profiler* find_and_remember_profiler(laptime_executor handle) noexcept;

/// Null for a bad handle. It stays valid until this thread's next call of the C interface.
inline Profiler* find_profiler(laptime_executor handle) noexcept {
  if (LAPTIME_LIKELY(known_thread != nullptr && handle.id != 0)) {
    const auto& executors = known_thread->executors;
    const Executor* known = executors[handle.id % executors.size()].get();
    if (LAPTIME_LIKELY(known != nullptr && known->id.load(std::memory_order_relaxed) == handle.id))
      return &known->profiler;
  }
  return find_and_remember_profiler(handle);
}

}  // namespace laptime::bindings
