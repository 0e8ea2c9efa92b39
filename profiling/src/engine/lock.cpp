#include "engine/lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "model/caller_state.hpp"

namespace laptime::detail {

__thread ThreadState thread_state;

namespace {

long membarrier(int command) noexcept {
  const KeptErrno kept;
  return syscall(SYS_membarrier, command, 0, 0);
}

bool is_readable_without_lock(const ThreadState* holder, const Patience& patience) noexcept {
  const bool stands_still =
      holder == &thread_state || (patience.is_stopped != nullptr && patience.is_stopped(holder));
  return stands_still && holder->reshaping == 0;
}

/// Most waits last microseconds, but a holder that waits for the device should cost no core.
/// False once patience has run out.
bool pause(unsigned attempt, const Patience& patience) noexcept {
  constexpr unsigned attempts_before_sleeping = 4096;
  const KeptErrno kept;
  if (attempt < attempts_before_sleeping) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  // Even a reader that is late gives a running thread the time to finish its call.
  constexpr unsigned fewest_attempts = 64;
  return attempt < fewest_attempts || std::chrono::steady_clock::now() < patience.until;
}

}  // namespace

void Lock::favour_this_thread() noexcept {
  const long commands = membarrier(MEMBARRIER_CMD_QUERY);
  if (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) favoured_ = &thread_state;
}

bool Lock::favours_another_thread() const noexcept {
  const ThreadState* favoured = favoured_.load(std::memory_order_relaxed);
  return favoured != nullptr && favoured != &thread_state;
}

Lock::Outcome Lock::acquire(const Patience& patience) noexcept {
  // The first registration takes milliseconds, for which the favoured thread must not be held up.
  if (favours_another_thread()) membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  ++thread_state.locks_held;
  for (unsigned attempt = 0;; ++attempt) {
    const ThreadState* holder = nullptr;
    if (holder_.compare_exchange_strong(holder, &thread_state)) break;
    const bool is_readable =
        patience.is_stopped != nullptr && is_readable_without_lock(holder, patience);
    if (is_readable || !pause(attempt, patience)) {
      --thread_state.locks_held;
      return is_readable ? Outcome::holder_is_stopped : Outcome::given_up;
    }
  }
  if (!favours_another_thread() || wait_for_favoured_thread(patience)) return Outcome::acquired;
  unlock();
  return Outcome::given_up;
}

bool Lock::wait_for_favoured_thread(const Patience& patience) noexcept {
  // After this, either the favoured thread sees holder_, or this one sees in_fast_path_.
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) {
    // Not registered, or forbidden since. A processor holds back a store for microseconds at most.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (unsigned attempt = 0; in_fast_path_.load(std::memory_order_acquire); ++attempt) {
    if (is_readable_without_lock(favoured_, patience)) return true;
    if (!pause(attempt, patience)) return false;
  }
  return true;
}

void Lock::unlock() noexcept {
  holder_.store(nullptr, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  --thread_state.locks_held;
}

Lock::Reading::Reading(Lock& lock, const Patience& patience) noexcept {
  const Outcome outcome = lock.acquire(patience);
  if (outcome == Outcome::acquired) held_ = &lock;
  may_read_ = outcome != Outcome::given_up;
}

Lock::Reading::~Reading() {
  if (held_ != nullptr) held_->unlock();
}

}  // namespace laptime::detail
