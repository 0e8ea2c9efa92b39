#pragma once

#include <atomic>
#include <chrono>
#include <laptime/profiling/detail/thread_state.hpp>

namespace laptime::detail {

/// Whether this thread is already inside the library, as when a signal handler has interrupted it
/// there. It must then take no lock, since it may be waiting for itself.
inline bool is_reentered() noexcept { return thread_state.locks_held + thread_state.reshaping > 0; }

/// Surrounds a change that moves a container's elements. At any other time, the data of a thread
/// that a signal has stopped for good can be read without its lock, and is off by a call at most.
class Reshaping {
 public:
  Reshaping() noexcept { step(1); }
  Reshaping(const Reshaping&) = delete;
  Reshaping& operator=(const Reshaping&) = delete;
  ~Reshaping() { step(-1); }

 private:
  static void step(int change) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_state.reshaping += static_cast<std::uint32_t>(change);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
};

/// How long a reader waits for a lock. By default it waits for ever.
struct Patience {
  std::chrono::steady_clock::time_point until = std::chrono::steady_clock::time_point::max();
  /// Whether another thread stays in a signal handler until the reader is done.
  bool (*is_stopped)(const ThreadState* thread) noexcept = nullptr;
};

/// A lock that knows its holder. It may favour one thread, which then takes it with plain stores:
/// on many processors an atomic exchange costs as much as a region's bookkeeping. Other threads pay
/// instead, with a process-wide memory barrier. Where the system has none, no thread is favoured.
class Lock {
 public:
  /// Access for a reader that must not hang. Test it before reading.
  class Reading {
   public:
    Reading(Lock& lock, const Patience& patience) noexcept;
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading();

    explicit operator bool() const noexcept { return may_read_; }

   private:
    Lock* held_ = nullptr;
    bool may_read_ = false;
  };

  bool favours(const ThreadState& thread) const noexcept {
    return favoured_.load(std::memory_order_relaxed) == &thread;
  }

  /// For the favoured thread alone. True if it now holds the lock; leave_fast_path() must follow
  /// either way.
  bool enter_fast_path() noexcept {
    in_fast_path_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return holder_.load(std::memory_order_acquire) == nullptr;
  }
  void leave_fast_path() noexcept { in_fast_path_.store(false, std::memory_order_release); }

  void lock() noexcept { acquire({}); }
  bool try_lock_within(const Patience& patience) noexcept {
    return acquire({patience.until}) == Outcome::acquired;
  }
  void unlock() noexcept;

  /// Called with the lock held, or before it is shared.
  void favour_this_thread() noexcept;
  void favour_nobody() noexcept { favoured_ = nullptr; }

 private:
  enum class Outcome { acquired, holder_is_stopped, given_up };

  Outcome acquire(const Patience& patience) noexcept;
  bool wait_for_favoured_thread(const Patience& patience) noexcept;
  bool favours_another_thread() const noexcept;

  std::atomic<const ThreadState*> favoured_{nullptr};
  std::atomic<const ThreadState*> holder_{nullptr};
  std::atomic<bool> in_fast_path_{false};
};

}  // namespace laptime::detail
