#include "runtime/process.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

std::int64_t read_clock(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * ns_per_second + time.tv_nsec;
}

std::int64_t ns_per_clock_tick() noexcept { return ns_per_second / sysconf(_SC_CLK_TCK); }

}  // namespace

std::string hostname() {
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "";
}

/// Some programs write their arguments or their state over argv[0], so it ends at the first space.
std::string program_name() {
  const std::string_view name = program_invocation_short_name;
  return std::string(name.substr(0, name.find(' ')));
}

/// getrusage would also count the program that this one replaced.
std::uint64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (starts_with(line, "VmHWM:")) return 1024 * std::strtoull(&line[6], nullptr, 10);
  }
  return 0;
}

bool is_main_thread() noexcept { return syscall(SYS_gettid) == getpid(); }

ProcessStatus ProcessStatus::of(std::int64_t pid) {
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), text, '\0');
  // proc(5) numbers the fields from 1. The second is the name, which may hold any character.
  std::array<const char*, 29> field{};
  std::size_t space = text.find(' ', text.rfind(')'));
  for (std::size_t number = 3; number < field.size(); ++number) {
    if (space == std::string::npos) return {};
    field[number] = &text[space + 1];
    space = text.find(' ', space + 1);
  }
  const auto value = [&](std::size_t number) { return std::strtoull(field[number], nullptr, 10); };
  return {*field[3] == 'Z', static_cast<std::int64_t>(value(4)), value(20), value(22), value(28)};
}

std::uint64_t current_clock_tick() noexcept {
  return static_cast<std::uint64_t>(read_clock(CLOCK_BOOTTIME) / ns_per_clock_tick());
}

ProcessStart ProcessStart::now() noexcept {
  ProcessStart start;
  start.since_boot_ns_ = read_clock(CLOCK_BOOTTIME);
  start.unix_ns_ = read_clock(CLOCK_REALTIME);
  return start;
}

/// The system knows a process's start only to a clock tick of 10 ms. The latest moment in that tick
/// is taken, so that the wall time is never too long.
ProcessStart ProcessStart::of_this_process() {
  ProcessStart start = now();
  const auto tick = static_cast<std::int64_t>(ProcessStatus::of(getpid()).start_tick);
  const std::int64_t age_ns = start.since_boot_ns_ - (tick + 1) * ns_per_clock_tick();
  if (tick > 0 && age_ns > 0) {
    start.since_boot_ns_ -= age_ns;
    start.unix_ns_ -= age_ns;
  }
  return start;
}

double ProcessStart::age_ms() const noexcept {
  return 1e-6 * static_cast<double>(read_clock(CLOCK_BOOTTIME) - since_boot_ns_);
}

/// Worked out here because gmtime takes the time zone's lock, which a stopped thread may hold.
std::string ProcessStart::text() const {
  const std::int64_t ms = unix_ns_ / 1'000'000;
  std::int64_t day = ms / 86'400'000;
  int year = 1970;
  int month = 0;
  for (;;) {
    constexpr std::array<int, 12> days_in{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    const int days =
        days_in[static_cast<std::size_t>(month)] + (month == 1 && is_leap_year ? 1 : 0);
    if (day < days) break;
    day -= days;
    month = (month + 1) % 12;
    if (month == 0) ++year;
  }
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", year, month + 1, day + 1,
                     ms / 3'600'000 % 24, ms / 60'000 % 60, ms / 1000 % 60, ms % 1000);
}

}  // namespace laptime::detail
