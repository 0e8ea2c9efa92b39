#pragma once

#include <array>
#include <memory>
#include <string>

namespace laptime::bindings {

class Executor;

/// What the C interface keeps for each thread. It is on the heap, since a library that dlopen may
/// load has little room for thread-local variables of the fast kind.
struct CallingThread {
  /// Executors that this thread has used, by id modulo the size. Sharing in them lets it go on
  /// using one without a lock, even while another thread destroys it.
  std::array<std::shared_ptr<Executor>, 64> executors;
  std::string error_message;
};

/// Null before the thread's first calling_thread().
extern __thread CallingThread* known_thread;

/// Throws std::bad_alloc.
CallingThread& calling_thread();

}  // namespace laptime::bindings
