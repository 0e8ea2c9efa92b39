#pragma once

#include <laptime/executors/executor.hpp>

#include "backends/device.hpp"
#include "tracing/tracer.hpp"

namespace laptime::detail {

/// One row of the table of backends.
struct Backend {
  ExecutorKind kind;
  const char* name;          ///< In profiles and on the command line.
  const char* display_name;  ///< In messages.
  const DeviceCalls* calls;  ///< Null if the backend was not built.
  std::shared_ptr<Executor> (*create)(int number);
  /// Null if the backend has no tracer. Throws TracingUnavailable.
  std::unique_ptr<Tracer> (*start_tracer)(ActivityLog& log, bool keeps_mangled_names);
};

const Backend& backend_of(ExecutorKind kind) noexcept;

}  // namespace laptime::detail
