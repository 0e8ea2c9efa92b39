#pragma once

#include "runtime/tracing/activity_log.hpp"

/// Hands laptime's regions and marks to every activity log that is running.
namespace laptime::detail::running_logs {

void add(ActivityLog& log);
void remove(ActivityLog& log) noexcept;

/// Gives the key for pop(); 0 if no log kept the range.
LAPTIME_EXPORT std::uint32_t push(std::string_view name) noexcept;
LAPTIME_EXPORT void pop(std::uint32_t key) noexcept;
void mark(std::string_view name) noexcept;

/// The system's number for the calling thread, which is how the vendor's records name it too.
std::uint32_t thread_number() noexcept;

void restart_in_child() noexcept;

/// A range that activity traces see, and no profile or other listener.
class Range {
 public:
  explicit Range(std::string_view name) noexcept : key_(push(name)) {}
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { pop(key_); }

 private:
  std::uint32_t key_;
};

}  // namespace laptime::detail::running_logs
