#include "runtime/saving/handler_exit.hpp"

#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "runtime/attached_copy.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace laptime::detail::handler_exit {
namespace {

using namespace std::chrono_literals;

thread_local bool exit_is_under_way = false;
std::atomic<void*> exiting_threads_block{nullptr};
std::atomic<int> exit_status{0};

void save_first(int status, void* block) {
  exit_status = status;
  exiting_threads_block = block;
  Runtime::instance().saver().end_while_stopped(0);
}

/// exit() begins by destroying its caller's thread-local objects, and then runs the exit handlers,
/// newest first.
class Watch {
 public:
  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    exit_is_under_way = is_in_signal_handler();
    if (exit_is_under_way) {
      on_exit(save_first, block_);  // If that fails, the usual exit handler saves.
    } else {
      std::free(block_);
    }
  }

 private:
  /// Too large for malloc's per-thread cache, so freeing it takes the lock of this thread's heap.
  void* block_ = std::malloc(2048);
};

/// False if `work` has not finished in time, on a thread of its own.
template <class Work>
bool finishes_within(std::chrono::milliseconds limit, Work work) {
  const auto is_done = std::make_shared<std::atomic<bool>>(false);
  std::thread([work, is_done] {
    work();
    *is_done = true;
  }).detach();
  for (; !*is_done && limit > 0ms; limit -= 10ms) std::this_thread::sleep_for(10ms);
  return *is_done;
}

}  // namespace

void watch_this_thread() {
  // A thread-local object's destructor is registered under the dynamic linker's lock.
  if (is_attached_copy && !is_main_thread()) return;
  thread_local const Watch watch;
}

bool is_under_way() noexcept { return exit_is_under_way; }

bool is_in_signal_handler() noexcept {
  bool found = false;
  const auto visit = [](_Unwind_Context* frame, void* result) {
    int was_interrupted = 0;
    _Unwind_GetIPInfo(frame, &was_interrupted);
    *static_cast<bool*>(result) = was_interrupted != 0;
    return was_interrupted != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &found);
  return found;
}

void end_process_if_stuck() noexcept try {
  void* const block = exiting_threads_block.exchange(nullptr);
  // An exit that needs no memory freed is over long before this.
  if (block == nullptr || finishes_within(2s, [block] { std::free(block); })) return;
  finishes_within(1s, [] { std::fflush(nullptr); });
  _exit(exit_status);
} catch (const std::exception&) {
  // Without a further thread there is no safe way to find out.
}

}  // namespace laptime::detail::handler_exit
