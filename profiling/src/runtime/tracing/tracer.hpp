#pragma once

#include <laptime/profiling/error.hpp>

#include "runtime/tracing/activity_log.hpp"

namespace laptime::detail {

/// The message says why, as a clause for the report.
class LAPTIME_EXPORT TracingUnavailable : public Error {
 public:
  using Error::Error;
};

/// Has a vendor's records delivered to an activity log or to the kernel sums, while it lives.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  virtual ActivityLog::Clock clock() const noexcept = 0;

  /// Why the application's NVTX calls are not collected; empty if they are.
  virtual std::string nvtx_unavailable() const = 0;

  /// Delivers all records so far. Those of unfinished work are lost.
  virtual void flush() noexcept = 0;

  /// Delivers the last records, as the destructor would.
  virtual void stop() noexcept = 0;

  /// Sentences for the report.
  virtual std::vector<std::string> warnings() const = 0;
};

}  // namespace laptime::detail
