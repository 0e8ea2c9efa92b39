#include "peaks.hpp"

#include <algorithm>
#include <laptime/core/peaks.hpp>

#include "kernel_bodies.hpp"
#include "probes/host_probes.hpp"

namespace laptime {
namespace {

template <class Variant>
struct KernelNames;

template <class... Bodies>
struct KernelNames<std::variant<Bodies...>> {
  static constexpr const char* all[] = {Bodies::model.name...};
};

}  // namespace

void detail::declare_own_precision(Profiler& profiler) {
  profiler.set_precision("spmv", "fp64");
  for (const char* name : KernelNames<kernel::Update>::all) profiler.set_precision(name, "fp64");
  for (const char* name : KernelNames<kernel::Reduction>::all) profiler.set_precision(name, "fp64");
}

HardwareLimits measure_peaks(Executor& executor, int threads) {
  if (threads < 0) throw InputError("the number of threads must not be negative");
  HardwareLimits limits;
  if (executor.kind() == ExecutorKind::host) {
    limits = detail::host::probe_peaks(threads > 0 ? threads : detail::host::default_threads());
  } else {
    executor.measure_bandwidth();
    limits = executor.profiler().hardware();
  }
#if LAPTIME_HAS_CUDA
  if (executor.kind() == ExecutorKind::cuda) detail::cuda::add_kernel_peaks(executor, limits);
#endif
#if LAPTIME_HAS_HIP
  if (executor.kind() == ExecutorKind::hip) detail::hip::add_kernel_peaks(executor, limits);
#endif
  executor.profiler().set_hardware(limits);
  return limits;
}

int host_solver_threads(std::size_t nonzeros) {
  const auto most = static_cast<std::size_t>(detail::host::default_threads());
  return static_cast<int>(std::clamp<std::size_t>(nonzeros / detail::smallest_chunk, 1, most));
}

}  // namespace laptime
