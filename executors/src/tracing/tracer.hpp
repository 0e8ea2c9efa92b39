#pragma once

#include <laptime/profiling/error.hpp>
#include <memory>

#include "runtime/activity_log.hpp"

namespace laptime::detail {

/// The message says why, as a clause for the report.
class TracingUnavailable : public Error {
 public:
  using Error::Error;
};

/// Feeds a vendor's records into a log, until it is stopped or destroyed.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  virtual ActivityLog::Clock clock() const noexcept = 0;

  /// Why the application's NVTX calls are not collected; empty if they are.
  virtual std::string nvtx_unavailable() const = 0;

  /// Delivers the finished records and the count of lost ones. Tracing continues.
  virtual void flush() noexcept = 0;

  /// Delivers all that is left, finished or not. Gives warnings for the report.
  virtual std::vector<std::string> stop() = 0;
};

namespace cupti {

/// Throws TracingUnavailable.
std::unique_ptr<Tracer> start_tracer(ActivityLog& log, bool keeps_mangled_names);

/// See prepare_activity_tracing().
bool listen_to_nvtx();

}  // namespace cupti
}  // namespace laptime::detail
