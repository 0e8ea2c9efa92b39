#include "runtime/launch.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace laptime::detail {
namespace {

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

}  // namespace

Launch Launch::from_environment() {
  Launch launch;
  launch.is_inside_rank = std::getenv(inside_rank_variable) != nullptr;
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

}  // namespace laptime::detail
