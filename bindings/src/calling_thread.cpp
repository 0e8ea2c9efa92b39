#include "calling_thread.hpp"

#include <pthread.h>

#include <utility>

#include "engine/forks.hpp"

namespace laptime::bindings {

__thread CallingThread* known_thread = nullptr;

// A key rather than a thread-local object, which would be gone when atexit functions make calls.
CallingThread& calling_thread() {
  if (known_thread != nullptr) return *known_thread;
  static detail::MadeOnce<pthread_key_t> key_once;
  const pthread_key_t key = key_once.get([] {
    pthread_key_t made{};
    const auto at_thread_end = [](void*) { delete std::exchange(known_thread, nullptr); };
    if (pthread_key_create(&made, at_thread_end) != 0) throw std::bad_alloc();
    return made;
  });
  auto thread = std::make_unique<CallingThread>();
  if (pthread_setspecific(key, thread.get()) != 0) throw std::bad_alloc();
  return *(known_thread = thread.release());
}

}  // namespace laptime::bindings
