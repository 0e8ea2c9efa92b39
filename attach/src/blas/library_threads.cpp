#include "blas/library_threads.hpp"

#include "interposer/real_symbols.hpp"
#include "model/caller_state.hpp"
#include "runtime/runtime.hpp"
#include "session/session.hpp"

namespace laptime::attach::blas {
namespace {

int threads_of(const link_map& library) noexcept {
  for (const char* name :
       {"openblas_get_num_threads", "openblas_get_num_threads64_", "scipy_openblas_get_num_threads",
        "scipy_openblas_get_num_threads64_", "MKL_Get_Max_Threads", "flexiblas_get_num_threads",
        "lbt_get_num_threads", "bli_thread_get_num_threads"}) {
    if (const auto ask = real_function<int()>(library, name)) return std::max(ask(), 0);
  }
  return 0;
}

}  // namespace

void note_threads_of(const link_map& library) noexcept {
  static bool is_first = true;
  const detail::KeptErrno kept;
  const int threads = threads_of(library);
  const detail::Runtime::Change no_fork;
  HardwareLimits hardware = profiler()->hardware();
  const bool agrees = std::exchange(is_first, false) || hardware.gflops.threads == threads;
  hardware.gflops.threads = agrees ? threads : 0;
  profiler()->set_hardware(hardware);
}

}  // namespace laptime::attach::blas
