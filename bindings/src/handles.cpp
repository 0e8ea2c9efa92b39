#include "handles.hpp"

#include <pthread.h>

#include <mutex>
#include <unordered_map>

#include "engine/forks.hpp"

namespace laptime::bindings::handles {
namespace {

struct Entry {
  const Kind* kind;
  std::shared_ptr<void> object;
};

struct Table {
  std::unordered_map<std::uint64_t, Entry> entries;
  /// Starts far from the small numbers that an uninitialised handle is likely to hold.
  std::uint64_t last_id = 0x4c61'7000'0000'0000 + reserved_id;
};

/// No object is made or destroyed under it, so it is never held together with another lock.
std::mutex table_mutex;
detail::MadeOnce<Table> table_once;

Table make_table() {
  const auto lock = [] { table_mutex.lock(); };
  const auto unlock = [] { table_mutex.unlock(); };
  // A child that is forked while this runs runs it again, and must not get two sets of handlers.
  static std::atomic<bool> has_handlers{false};
  if (!has_handlers.exchange(true) && pthread_atfork(lock, unlock, unlock) != 0) {
    has_handlers = false;
    throw std::bad_alloc();
  }
  return {};
}

}  // namespace

std::uint64_t add_object(const Kind& kind, std::shared_ptr<void> object) {
  Table& table = table_once.get(make_table);
  const std::lock_guard lock(table_mutex);
  Entry& entry = table.entries[++table.last_id];
  entry = {&kind, std::move(object)};
  return table.last_id;
}

std::shared_ptr<void> find_object(const Kind& kind, std::uint64_t id, bool removes) noexcept {
  Table* table = table_once.if_made();
  if (id == 0 || table == nullptr) return nullptr;
  const std::lock_guard lock(table_mutex);
  const auto entry = table->entries.find(id);
  if (entry == table->entries.end() || entry->second.kind != &kind) return nullptr;
  std::shared_ptr<void> object = entry->second.object;
  if (removes) table->entries.erase(entry);
  return object;
}

void refuse(const Kind& kind, std::uint64_t id) {
  const char* why = id == 0 ? " is null" : " has been destroyed, or was never created";
  throw StatusError(LAPTIME_BAD_HANDLE, std::string("the ") + kind.name + why);
}

}  // namespace laptime::bindings::handles
