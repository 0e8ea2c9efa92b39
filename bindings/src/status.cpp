#include "status.hpp"

#include "calling_thread.hpp"

namespace laptime::bindings {
namespace {

__thread bool lacked_memory_for_message = false;

laptime_status fail(laptime_status status, const char* function, const char* why) noexcept {
  try {
    calling_thread().error_message = std::string(function) + ": " + why;
    lacked_memory_for_message = false;
  } catch (const std::bad_alloc&) {
    lacked_memory_for_message = true;
  }
  return status;
}

}  // namespace

laptime_status status_of_exception(const char* function) noexcept try {
  throw;
} catch (const StatusError& error) {
  return fail(error.status, function, error.what());
} catch (const InputError& error) {
  return fail(LAPTIME_BAD_INPUT, function, error.what());
} catch (const DeviceError& error) {
  return fail(LAPTIME_DEVICE_ERROR, function, error.what());
} catch (const ProfilingDisabled&) {
  return fail(LAPTIME_DISABLED, function, "profiling is off: call laptime_enable() first");
} catch (const TimerNotReady& error) {
  return fail(LAPTIME_NOT_READY, function, error.what());
} catch (const std::bad_alloc&) {
  return fail(LAPTIME_NO_MEMORY, function, "out of memory");
} catch (const std::exception& error) {
  return fail(LAPTIME_FAILED, function, error.what());
} catch (...) {
  return fail(LAPTIME_FAILED, function, "a callback threw an exception");
}

}  // namespace laptime::bindings

laptime_status laptime_internal_print_failed(const char* why) {
  using namespace laptime::bindings;
  return with_status("laptime_print", [&] { throw laptime::Error(not_null(why, "why")); });
}

const char* laptime_last_error() {
  using namespace laptime::bindings;
  if (lacked_memory_for_message) return "a call failed, and there was no memory to say why";
  return known_thread != nullptr ? known_thread->error_message.c_str() : "";
}
