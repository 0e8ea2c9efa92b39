#include "runtime/process.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>

namespace laptime::detail {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

struct Launcher {
  const char* rank;
  const char* size;
};

// Slurm comes last: under mpirun in a batch job, every rank inherits one SLURM_PROCID.
constexpr std::array<Launcher, 7> launchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                             {"PMIX_RANK", ""},
                                             {"PMI_RANK", "PMI_SIZE"},
                                             {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                             {"PALS_RANKID", ""},
                                             {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                             {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};

std::optional<int> count_in(const char* variable) {
  const char* text = std::getenv(variable);
  int count = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), count);
  return count >= 0 ? std::optional(count) : std::nullopt;
}

/// One launcher often runs inside another, and only one that agrees on the rank knows the size.
int size_of_job(int rank) {
  for (const Launcher& launcher : launchers) {
    const std::optional<int> size = count_in(launcher.size);
    if (size > rank && count_in(launcher.rank) == rank) return *size;
  }
  // A batch script is itself rank 0 of the tasks that it may start, so only other ranks can tell.
  const std::optional<int> tasks = count_in("SLURM_NTASKS");
  return rank > 0 && tasks > rank && count_in("SLURM_PROCID") == rank ? *tasks : 0;
}

/// Slurm lists each node's tasks, as in "4(x2),3" for 4, 4 and 3.
int slurm_tasks_on_node() {
  const char* list = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  std::optional<int> nodes_before = count_in("SLURM_NODEID");
  while (list != nullptr && nodes_before) {
    int tasks = 0;
    int nodes = 1;
    const char* end = list + std::strlen(list);
    list = std::from_chars(list, end, tasks).ptr;
    if (std::strncmp(list, "(x", 2) == 0) std::from_chars(list + 2, end, nodes);
    if (tasks <= 0 || nodes <= 0) break;
    if (*nodes_before < nodes) return tasks;
    *nodes_before -= nodes;
    list = std::strchr(list, ',');
    if (list != nullptr) ++list;
  }
  return 0;
}

int count_ranks_on_node(int rank, int ranks) {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                               "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE", "PMI_LOCAL_SIZE"}) {
    if (const std::optional<int> count = count_in(variable); count > 0) return *count;
  }
  if (ranks == 1) return 1;
  // Under another launcher, the tasks of Slurm's step are that launcher's daemons.
  if (count_in("SLURM_PROCID") == rank && count_in("SLURM_STEP_NUM_TASKS") == ranks) {
    return slurm_tasks_on_node();
  }
  // A batch script has a rank, but no launcher has started it.
  const bool is_launched =
      std::any_of(launchers.begin(), launchers.end() - 1,
                  [](const Launcher& one) { return count_in(one.rank).has_value(); });
  return is_launched || rank > 0 || ranks > 0 || count_in("SLURM_STEP_ID") ? 0 : 1;
}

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
    if (line.rfind("VmHWM:", 0) == 0) return 1024 * std::strtoull(&line[6], nullptr, 10);
  }
  return 0;
}

bool is_main_thread() noexcept { return syscall(SYS_gettid) == getpid(); }

Launch Launch::from_environment() {
  Launch launch;
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    const char* job = std::getenv(variable);
    if (job != nullptr && launch.job.empty()) launch.job = job;
  }
  // torchrun starts its workers inside one task of another launcher. RANK alone is too common a
  // name.
  if (count_in("RANK") && count_in("WORLD_SIZE") && count_in("LOCAL_RANK")) {
    launch.rank = count_in("RANK");
    launch.ranks = *count_in("WORLD_SIZE");
    launch.ranks_on_node = count_in("LOCAL_WORLD_SIZE").value_or(launch.ranks == 1 ? 1 : 0);
    return launch;
  }
  for (const Launcher& launcher : launchers) {
    if (!launch.rank) launch.rank = count_in(launcher.rank);
  }
  if (launch.rank) launch.ranks = size_of_job(*launch.rank);
  if (launch.rank) launch.ranks_on_node = count_ranks_on_node(*launch.rank, launch.ranks);
  return launch;
}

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
