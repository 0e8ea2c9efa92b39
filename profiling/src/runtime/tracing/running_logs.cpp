#include "runtime/tracing/running_logs.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <laptime/profiling/options.hpp>

#include "engine/forks.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"

namespace laptime::detail::running_logs {
namespace {

struct Registry {
  Lock lock;
  std::vector<ActivityLog*> logs;
  std::uint32_t last_key = 0;
};

MadeOnce<Registry> registry_once;
thread_local std::uint32_t known_thread_number = 0;

Registry& registry() {
  return registry_once.get([] { return Registry(); });
}

/// Calls `deliver` with each log, and a record that starts now on that log's clock.
template <class Deliver>
void for_each_log(ActivityKind kind, std::string_view name, Deliver deliver) noexcept {
  for (ActivityLog* log : registry().logs) {
    try {
      ActivityRecord record;
      record.kind = kind;
      record.name = name.substr(0, limits::name_bytes);
      record.thread = thread_number();
      record.start_ns = record.end_ns = log->now();
      deliver(*log, std::move(record));
    } catch (const std::bad_alloc&) {
      log->count_lost(1, 0);
    }
  }
}

}  // namespace

void add(ActivityLog& log) {
  Runtime::instance();  // Its fork handlers keep the trace out of a child.
  // Otherwise the first region would look for them inside the trace.
  markers::look_for_listeners();
  const std::lock_guard lock(registry().lock);
  registry().logs.push_back(&log);
  markers::set_tracing(markers::activity_logs, true);
}

void remove(ActivityLog& log) noexcept {
  if (is_reentered()) return;
  const std::lock_guard lock(registry().lock);
  std::vector<ActivityLog*>& logs = registry().logs;
  logs.erase(std::remove(logs.begin(), logs.end(), &log), logs.end());
  markers::set_tracing(markers::activity_logs, !logs.empty());
}

std::uint32_t push(std::string_view name) noexcept {
  const std::lock_guard lock(registry().lock);
  std::uint32_t& key = registry().last_key;
  if (++key == 0) ++key;
  bool is_kept = false;
  for_each_log(ActivityKind::range, name, [&](ActivityLog& log, ActivityRecord range) {
    is_kept |= log.open_range(key, std::move(range));
  });
  return is_kept ? key : 0;
}

void pop(std::uint32_t key) noexcept {
  const std::lock_guard lock(registry().lock);
  for (ActivityLog* log : registry().logs) log->close_range(key, log->now());
}

void mark(std::string_view name) noexcept {
  const std::lock_guard lock(registry().lock);
  for_each_log(ActivityKind::mark, name,
               [](ActivityLog& log, ActivityRecord record) { log.add(std::move(record)); });
}

std::uint32_t thread_number() noexcept {
  if (known_thread_number == 0)
    known_thread_number = static_cast<std::uint32_t>(syscall(SYS_gettid));
  return known_thread_number;
}

void restart_in_child() noexcept {
  known_thread_number = 0;  // The thread that forked has a new number in the child.
  if (Registry* inherited = registry_once.if_made()) abandon(*inherited);
}

}  // namespace laptime::detail::running_logs
