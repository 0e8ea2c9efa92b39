#pragma once

#include "runtime/activity_log.hpp"

/// Hands laptime's regions and marks to every activity log that is running.
namespace laptime::detail::running_logs {

void add(ActivityLog& log);
void remove(ActivityLog& log) noexcept;

/// Gives the key for pop(); 0 if no log kept the range.
std::uint32_t push(std::string_view name) noexcept;
void pop(std::uint32_t key) noexcept;
void mark(std::string_view name) noexcept;

void restart_in_child() noexcept;

}  // namespace laptime::detail::running_logs
