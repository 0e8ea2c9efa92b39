#include "petsc/regions.hpp"

#include <fmt/format.h>

#include <utility>

#include "petsc/library.hpp"
#include "ranges/kept_text.hpp"
#include "ranges/nested.hpp"
#include "session/session.hpp"

namespace laptime::attach::petsc::regions {
namespace {

/// The names of events, or those of stages.
class Names {
 public:
  explicit constexpr Names(const char* kind) noexcept : kind_(kind) {}

  void restart(const link_map& library, const char* getter) noexcept {
    get_ = real_function<int(int, const char**)>(library, getter);
    registered_.locked([](auto& map) { map.clear(); });
  }

  void add(int id, std::string_view name) noexcept try {
    if (get_ != nullptr) return;
    const std::string* const kept = kept_text(name);
    registered_.locked([&](auto& map) { map[id] = kept; });
  } catch (const std::bad_alloc&) {
    // It is then known by its number.
  }

  std::string_view of(int id) noexcept try {
    const char* name = nullptr;
    if (get_ != nullptr && get_(id, &name) == 0 && name != nullptr) return name;
    const std::string* kept = registered_.locked([&](auto& map) { return map[id]; });
    if (kept != nullptr) return *kept;
    const detail::KeptErrno errno_of_caller;
    warn("PETSc registered some names out of laptime's sight, so they are shown as numbers.");
    kept = kept_text(fmt::format("{} {}", kind_, id));
    registered_.locked([&](auto& map) { map[id] = kept; });
    return kept != nullptr ? std::string_view(*kept) : kind_;
  } catch (const std::bad_alloc&) {
    return kind_;
  }

 private:
  const char* kind_;
  int (*get_)(int, const char**) = nullptr;
  SharedMap<int, const std::string*> registered_;
};

/// PETSc's running total of a thread's flops.
struct FlopCounter {
  unsigned run;
  const double* total;
  double seen;
};

Names event_names("PETSc event");
Names stage_names("PETSc stage");
constexpr nested::Stack stages{&stage_names};

const link_map* counting_library = nullptr;
unsigned current_run = 0;
std::atomic<const double*> gpu_flops{nullptr};
__thread FlopCounter flop_counter{};

void warn_once_of_gpu() noexcept {
  const double* const flops = gpu_flops.load(std::memory_order_relaxed);
  if (flops == nullptr || *flops == 0 || gpu_flops.exchange(nullptr) == nullptr) return;
  warn(
      "PETSc ran on a GPU, but its events are timed on the host. Those that only queue kernels "
      "seem "
      "too fast, unless -log_view and -log_view_gpu_time make them wait.");
}

/// Gives the flops since the last beginning or end to the innermost event or stage.
void hand_over_flops() noexcept {
  FlopCounter& counter = flop_counter;
  if (counter.run != current_run) {
    const detail::KeptErrno kept;
    const double* total = variable<double>(*counting_library, "petsc_TotalFlops_th");
    if (total == nullptr) total = variable<double>(*counting_library, "petsc_TotalFlops");
    counter = {current_run, total, total != nullptr ? *total : 0};
  }
  if (counter.total == nullptr || *counter.total == counter.seen) return;
  nested::add_flops(*counter.total - std::exchange(counter.seen, *counter.total));
  warn_once_of_gpu();
}

}  // namespace

void read_from(const link_map& library) noexcept {
  counting_library = &library;
  ++current_run;
  gpu_flops = variable<double>(library, "petsc_gflops");
  event_names.restart(library, "PetscLogEventGetName");
  stage_names.restart(library, "PetscLogStageGetName");
}

void name_event(int event, const char* name) noexcept {
  event_names.add(event, RegionName(name).text());
}

void name_stage(int stage, const char* name) noexcept {
  stage_names.add(stage, RegionName(name).text());
}

void begin_event(int event) noexcept {
  hand_over_flops();
  // -log_view does not count an event again inside itself, as KSPSolve is in a multigrid cycle.
  const nested::Stack stack{&event_names, event};
  nested::push(
      stack, event_names.of(event), {},
      nested::is_open(stack, stages) ? nested::Kind::unrecorded : nested::Kind::counts_flops);
}

void end_event(int event) noexcept {
  hand_over_flops();
  nested::pop({&event_names, event});
}

void hide_event(int event) noexcept {
  nested::push({&event_names, event}, "", {}, nested::Kind::unrecorded);
}

void push_stage(int stage) noexcept {
  hand_over_flops();
  nested::push(stages, stage_names.of(stage), {}, nested::Kind::counts_flops);
}

bool pop_stage() noexcept {
  hand_over_flops();
  return nested::pop(stages);
}

}  // namespace laptime::attach::petsc::regions
