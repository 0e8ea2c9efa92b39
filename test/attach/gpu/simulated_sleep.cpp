// laptime waits by asking and sleeping, so virtual time must pass during such a sleep.

#include "attach/gpu/simulated_sleep.hpp"

#include <atomic>
#include <cerrno>
#include <ctime>

#include "simulated/runtime.hpp"

namespace {

std::atomic<int> sleeps{0};
std::atomic<std::size_t> queries_at_last_sleep{0};

}  // namespace

int laptime::simulated::polling_sleeps() { return sleeps; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" int nanosleep(const timespec* duration, timespec* left) {
  using namespace laptime::simulated;
  const std::size_t queries = cuda().calls("EventQuery") + hip().calls("EventQuery");
  if (queries_at_last_sleep.exchange(queries) != queries) {
    ++sleeps;
    advance(duration->tv_sec * 1'000'000'000 + duration->tv_nsec);
  }
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, duration, left);
  if (error != 0) errno = error;
  return error != 0 ? -1 : 0;
}
