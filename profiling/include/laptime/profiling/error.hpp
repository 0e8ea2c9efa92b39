#pragma once

#include <laptime/profiling/export.hpp>
#include <stdexcept>

namespace laptime {

/// The base of everything laptime throws.
class LAPTIME_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A vendor call failed, or a backend is not built or has no device.
class LAPTIME_EXPORT DeviceError : public Error {
 public:
  using Error::Error;
};

/// The timer was read while profiling is off.
class LAPTIME_EXPORT ProfilingDisabled : public Error {
 public:
  using Error::Error;
};

/// The timer has no span to report; the message says why.
class LAPTIME_EXPORT TimerNotReady : public Error {
 public:
  using Error::Error;
};

/// An argument or a file cannot be used; the message names the cause.
class LAPTIME_EXPORT InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace laptime
