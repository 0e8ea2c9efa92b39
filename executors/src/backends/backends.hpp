#pragma once

#include <laptime/executors/executor.hpp>

#include "backends/device.hpp"
#include "cupti/cupti.hpp"

namespace laptime::detail {

/// One row of the table of backends.
struct Backend {
  ExecutorKind kind;
  const char* name;          ///< In profiles and on the command line.
  const char* display_name;  ///< In messages.
  const DeviceCalls* calls;  ///< Null if the backend was not built.
  std::shared_ptr<Executor> (*create)(int number);
  /// Null if the backend has no tracer. Throws TracingUnavailable.
  std::unique_ptr<Tracer> (*start_tracer)(ActivityLog* log, const cupti::Shield& shield);
};

const Backend& backend_of(ExecutorKind kind) noexcept;

/// For one device, as cupti::start_tracer(). The tracer may outlive that device's executor.
std::unique_ptr<Tracer> start_tracer(ExecutorKind kind, int number, ActivityLog* log);

}  // namespace laptime::detail
