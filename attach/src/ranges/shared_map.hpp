#pragma once

#include <pthread.h>

#include <map>
#include <mutex>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"

namespace laptime::attach {

/// One lock for all shared maps. No fork falls inside it.
inline std::mutex& shared_map_lock() {
  static std::mutex lock;
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); }, [] { lock.unlock(); });
  });
  return lock;
}

/// A map for all threads, which is never destroyed and so may be used at any time.
template <class Key, class Value>
class SharedMap {
 public:
  using Map = std::map<Key, Value, std::less<>>;

  /// Calls `use(map)` under the lock, so that must not call the profiler or the program.
  template <class Use>
  decltype(auto) locked(Use use) {
    const detail::KeptErrno kept;
    Map& map = map_.get([] { return Map(); });
    const std::lock_guard lock(shared_map_lock());
    return use(map);
  }

 private:
  detail::MadeOnce<Map> map_;
};

}  // namespace laptime::attach
