#pragma once

#include <atomic>
#include <laptime/profiling/export.hpp>
#include <memory>

namespace laptime::detail {

/// Remembers which process made its owner. A forked child inherits handles that only the parent may
/// use, and locks that may be held by threads which the child does not have.
class LAPTIME_EXPORT OwningProcess {
 public:
  OwningProcess();

  /// Whether this is a descendant of that process. It makes no system call.
  bool is_inherited() const noexcept;

 private:
  unsigned forks_at_creation_;
};

/// Ask before each OpenMP region. False in a forked child of a process that has run one on several
/// threads, because GCC's runtime would wait for ever for those threads.
LAPTIME_EXPORT bool can_use_openmp();

/// Gives the value in `slot`, first storing `make()` there if it is empty. The value is never
/// destroyed, so it can be used after main. A function-local static would hang a child that is
/// forked while another thread initialises it; here nobody waits, and racing threads may each call
/// `make`.
template <class Value, class Make>
Value& get_or_make(std::atomic<Value*>& slot, Make make) {
  Value* stored = slot;
  if (stored != nullptr) return *stored;
  std::unique_ptr<Value> made(new Value(make()));
  return slot.compare_exchange_strong(stored, made.get()) ? *made.release() : *stored;
}

}  // namespace laptime::detail
