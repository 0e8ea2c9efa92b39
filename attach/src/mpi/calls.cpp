#include "mpi/routines.hpp"
#include "session/library_call.hpp"

namespace laptime::attach {
namespace mpi {
namespace {

/// The wait of the thread's outermost call. One that a longjmp leaves owns nothing.
alignas(Profiler::Wait) __thread char wait_storage[sizeof(Profiler::Wait)];

bool before(Call& call) noexcept {
  if (library_call::is_nested(call)) return false;
  Profiler* const recording = profiler();
  if (recording == nullptr ||
      !library_call::begin(call, *recording, routines[call.slot.routine.index])) {
    return false;
  }
  call.state = new (wait_storage) Profiler::Wait(*recording);
  return true;
}

void after(Call& call, Word /*result*/) noexcept {
  if (library_call::this_thread.outermost != &call) return;
  static_cast<Profiler::Wait*>(call.state)->~Wait();
  library_call::abandon();  // It has no work to add.
}

}  // namespace
}  // namespace mpi

const Hooks mpi_hooks{mpi::before, mpi::after};

}  // namespace laptime::attach
