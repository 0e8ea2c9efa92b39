#include "gpu/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "runtime/runtime.hpp"
#include "runtime/this_thread.hpp"
#include "session/session.hpp"

namespace laptime::attach::gpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto longest_stall = 10s;
constexpr auto longest_unread = 100ms;

const std::shared_ptr<detail::ProfilerState>& profiler_state() noexcept {
  return detail::ProfilerAccess::state_of(*started_profiler);
}

/// A thread that stays locked for longer than `patience` is left out.
void read_early(Clock::duration patience) noexcept {
  StreamClock::is_reading_early = true;
  try {
    profiler_state()->read_pending({Clock::now() + patience});
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the events stay pending.
  }
  StreamClock::is_reading_early = false;
}

}  // namespace

void read_finished_events() noexcept { read_early(500ms); }

void read_finished_events_if_due() noexcept {
  static thread_local Clock::time_point due;
  const Clock::time_point now = Clock::now();
  if (now < due || detail::is_reentered()) return;
  const bool is_first_call = std::exchange(due, now + longest_unread) == Clock::time_point{};
  if (!is_first_call) read_early(1ms);
}

void drain(const std::vector<StreamClock*>& clocks) {
  if (clocks.empty()) return;
  StreamClock::Draining draining(clocks);
  const detail::Ticks began = detail::host_clock::now();
  std::uint64_t progress = draining.progress();
  Clock::time_point deadline = Clock::now() + longest_stall;
  for (auto pause = 20us;; pause = std::min(pause + pause / 4, 1000us)) {
    profiler_state()->read_pending({Clock::now() + longest_stall});
    if (!draining.take_is_behind() || StreamClock::is_stalled) break;
    if (const std::uint64_t read = draining.progress(); std::exchange(progress, read) != read) {
      deadline = Clock::now() + longest_stall;
    } else if (Clock::now() > deadline) {
      StreamClock::is_stalled = true;
      warn(fmt::format(
          "No timed GPU call finished for {} s, so laptime stopped waiting for the rest. A stream "
          "was blocked, or its work took longer than that.",
          longest_stall.count()));
      break;
    }
    std::this_thread::sleep_for(pause);
  }
  detail::this_thread::count_as_waiting(
      *profiler_state(), detail::host_clock::between(began, detail::host_clock::now()));
}

}  // namespace laptime::attach::gpu
