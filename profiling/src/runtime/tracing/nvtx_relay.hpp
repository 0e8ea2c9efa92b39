#pragma once

#include "runtime/tracing/activity_log.hpp"

// NVTX has room for one listener. Where that is the one of `laptime run`, it relays the calls that
// it hears to the program's own trace, which would otherwise have got them from CUPTI.

namespace laptime::detail {

/// The program's laptime and `laptime run` may be different releases, so this must never change.
struct NvtxCall {
  enum Kind : std::uint32_t { mark, push, pop, start, end };

  Kind kind;
  std::uint64_t id;    ///< Pairs a start with its end.
  const char* domain;  ///< Null for the default one. Each domain always has the same address.
  const char* name;    ///< May be null.
};

using NvtxReceiver = void (*)(const NvtxCall* call) noexcept;

/// The listener exports a function of this type and name. Null ends the relaying.
using SetNvtxReceiver = void(NvtxReceiver receiver) noexcept;
inline constexpr const char* set_nvtx_receiver_name = "laptime_attach_relay_nvtx";

/// One of the application's ranges or marks, whichever listener has heard it.
LAPTIME_EXPORT ActivityRecord nvtx_record(ActivityKind kind, const char* domain, const char* name,
                                          std::uint32_t thread, std::int64_t time_ns);

/// While it lives, the listener's calls go to the log. A process has one at a time, since only one
/// of its traces can have CUPTI.
class LAPTIME_EXPORT NvtxRelay {
 public:
  NvtxRelay(SetNvtxReceiver& set_receiver, ActivityLog& log, ActivityLog::Clock clock);
  NvtxRelay(const NvtxRelay&) = delete;
  NvtxRelay& operator=(const NvtxRelay&) = delete;
  ~NvtxRelay();

  /// The trace stays with the parent of a fork.
  static void restart_in_child() noexcept;

 private:
  SetNvtxReceiver& set_receiver_;
};

}  // namespace laptime::detail
