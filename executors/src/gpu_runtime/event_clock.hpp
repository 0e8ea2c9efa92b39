#pragma once

#include <laptime/profiling/device_clock.hpp>
#include <memory>

#include "gpu_runtime/stream_site.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

std::unique_ptr<DeviceClock> make_event_clock(const StreamSite& site);

}  // namespace laptime::detail::LAPTIME_VENDOR
