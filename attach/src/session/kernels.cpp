#include "session/kernels.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include "cupti/cupti.hpp"
#include "model/caller_state.hpp"
#include "model/launch_records.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tracing/kernel_sums.hpp"
#include "session/session.hpp"
#include "variables.hpp"

namespace laptime::attach::kernels {
namespace {

std::atomic<bool> cuda_has_started{false};

/// A range is often opened before CUDA starts, and must still tell of its end.
void follow_regions() { detail::markers::set_tracing(detail::markers::kernel_tags, true); }

}  // namespace

bool prepare(Profiler& profiler) {
  const char* const tool = std::getenv(cuda_tool_variable);
  if (tool == nullptr || std::strstr(tool, library_name) == nullptr) return false;
  detail::kernel_sums::offer_tracer(profiler, [] {
    if (!cuda_has_started) throw detail::TracingUnavailable(detail::no_cuda_reason);
    // CUPTI is called only as CUDA starts and as the program exits, when no graph is captured.
    return detail::cupti::start_tracer(nullptr, [](const auto& calls) { calls(); });
  });
  follow_regions();
  if (pthread_atfork(nullptr, nullptr, follow_regions) != 0) throw std::bad_alloc();
  return true;
}

bool are_recorded() noexcept {
  const Profiler* const started = started_profiler;
  return started != nullptr &&
         detail::kernel_sums::is_recording(*detail::ProfilerAccess::state_of(*started));
}

/// The driver calls this from cuInit, in the library that `cuda_tool_variable` names.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() try {
  const detail::KeptCallerState kept;
  if (const Profiler* const recording = profiler()) {
    cuda_has_started = true;
    detail::kernel_sums::start_recording(detail::ProfilerAccess::state_of(*recording));
    detail::Runtime::instance().saver().note_recording();
  }
  dlerror();  // The program must not find a failed search for CUPTI there.
  return 1;
} catch (const std::bad_alloc&) {
  return 1;  // CUDA must start all the same.
}

}  // namespace laptime::attach::kernels
