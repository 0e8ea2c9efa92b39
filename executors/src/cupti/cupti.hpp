#pragma once

#include <functional>
#include <memory>

#include "runtime/tracing/nvtx_relay.hpp"
#include "runtime/tracing/tracer.hpp"

/// What laptime gets from CUPTI. This header needs none of CUPTI's own.
namespace laptime::detail::cupti {

/// Runs calls into CUPTI so that they cannot ruin a graph capture.
using Shield = std::function<void(const std::function<void()>& calls)>;

/// The records go to `log`, or to the kernel sums if that is null. All tracers share one
/// subscription, but only one can have a log. Throws TracingUnavailable.
std::unique_ptr<Tracer> start_tracer(ActivityLog* log, const Shield& shield);

/// See prepare_activity_tracing().
bool listen_to_nvtx();

/// Why the application's NVTX calls do not reach CUPTI; empty if they do.
std::string why_not_nvtx_listener();

/// The listener of `laptime run`, if listen_to_nvtx() has asked to share it; else null.
SetNvtxReceiver* shared_nvtx_listener();

/// Its version and path. It subscribes for a moment, to see that it can. Throws TracingUnavailable.
LAPTIME_EXPORT std::string describe_library();

}  // namespace laptime::detail::cupti
