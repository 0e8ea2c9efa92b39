#pragma once

#include <cstdint>
#include <laptime/profiling/export.hpp>
#include <string>

/// What the system says of this process.
namespace laptime::detail {

LAPTIME_EXPORT std::string hostname();
std::string program_name();
std::uint64_t peak_resident_bytes();
bool is_main_thread() noexcept;

/// A few fields of /proc/PID/stat; zeros if it cannot be read.
struct ProcessStatus {
  bool main_thread_has_ended = false;
  std::int64_t parent = 0;
  std::uint64_t threads = 0;
  std::uint64_t start_tick = 0;  ///< In clock ticks since the machine booted. exec keeps it.
  std::uint64_t stack = 0;       ///< Where the stack begins. exec changes it.

  static ProcessStatus of(std::int64_t pid);
};

/// The present in the unit of ProcessStatus::start_tick.
std::uint64_t current_clock_tick() noexcept;

class ProcessStart {
 public:
  static ProcessStart of_this_process();
  static ProcessStart now() noexcept;

  double age_ms() const noexcept;

  /// In ISO 8601 and UTC.
  std::string text() const;

 private:
  std::int64_t since_boot_ns_ = 0;
  std::int64_t unix_ns_ = 0;
};

}  // namespace laptime::detail
