#pragma once

#include <laptime/laptime.h>

#include <laptime/profiling/error.hpp>
#include <string>

#include "model/caller_state.hpp"

namespace laptime::bindings {

/// A failure whose status matches none of the C++ library's exceptions.
class StatusError : public Error {
 public:
  StatusError(laptime_status code, const std::string& message) : Error(message), status(code) {}

  laptime_status status;
};

/// Gives the status for the exception being handled, and keeps its message for this thread.
laptime_status status_of_exception(const char* function) noexcept;

/// Runs the body of the C function `function`, which must neither throw nor change its caller's
/// errno and floating-point flags.
template <class Body>
laptime_status with_status(const char* function, Body body) noexcept {
  const detail::KeptCallerState kept;
  try {
    body();
    return LAPTIME_OK;
  } catch (...) {
    return status_of_exception(function);
  }
}

/// Runs the body of a C function that has no status. Without memory, or if a callback throws, a
/// region is lost; the program must not fail for being profiled.
template <class Body>
[[gnu::always_inline]] inline void ignoring_errors(Body body) noexcept {
  try {
    body();
  } catch (...) {
    return;
  }
}

template <class Value>
Value* not_null(Value* argument, const char* name) {
  if (argument == nullptr) throw InputError(std::string(name) + " is null");
  return argument;
}

/// Clears a result first, so that a failed call leaves no stale figure or handle in it.
template <class Value>
Value& cleared(Value* result, const char* name) {
  return *not_null(result, name) = Value{};
}

}  // namespace laptime::bindings
