#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <laptime/profiling/region.hpp>

#include "engine/forks.hpp"
#include "runtime/listeners/roctx.hpp"
#include "runtime/symbols.hpp"

namespace laptime {
namespace {

/// The CUDA runtime that the program has loaded, if any. This library links none.
struct CudaProfilerControl {
  int (*start)() = nullptr;
  int (*stop)() = nullptr;
  int (*peek_error)() = nullptr;
  int (*clear_error)() = nullptr;

  bool bind(void* handle) noexcept {
    return detail::find_symbol(handle, "cudaProfilerStart", start) &&
           detail::find_symbol(handle, "cudaProfilerStop", stop) &&
           detail::find_symbol(handle, "cudaPeekAtLastError", peek_error) &&
           detail::find_symbol(handle, "cudaGetLastError", clear_error);
  }

  /// A program that linked the runtime statically exports none of it, so a shared one is opened.
  static CudaProfilerControl find() noexcept {
    CudaProfilerControl control;
    if (control.bind(RTLD_DEFAULT)) return control;
    for (const char* name : {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"}) {
      void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
      if (handle != nullptr && control.bind(handle)) return control;
    }
    return {};
  }
};

/// Nsight Systems sets the first variable in the programs that it starts, and Nsight Compute the
/// second. `laptime run --kernels` also sets the first, to a library of its own.
bool runs_under_nsight() noexcept {
  const char* const tool = std::getenv("CUDA_INJECTION64_PATH");
  return (tool != nullptr && std::strstr(tool, "liblaptime_attach") == nullptr) ||
         std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") != nullptr;
}

// CUDA's functions are declared here with int and void* for types that only its headers can name.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("function"))), apply_to = function)
#endif

/// Whether the runtime can be called without bringing CUDA into a program that does not use it,
/// and without making a context, as it would on device 0 for a thread that has none.
bool cuda_runtime_is_harmless() noexcept {
  const bool has_runtime = dlsym(RTLD_DEFAULT, "cudaProfilerStart") != nullptr;
  int (*get_context)(void**) = nullptr;
  if (!detail::find_symbol(RTLD_DEFAULT, "cuCtxGetCurrent", get_context)) {
    // Loading the driver does not initialise it.
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | (has_runtime ? 0 : RTLD_NOLOAD));
    // With no driver, no context can be made.
    if (driver == nullptr) return has_runtime;
    if (!detail::find_symbol(driver, "cuCtxGetCurrent", get_context)) return false;
  }
  void* context = nullptr;
  return get_context(&context) == 0 && context != nullptr;
}

void switch_cuda_capture(bool on) noexcept {
  // Nsight waits for the call, even if it comes before the program's first use of CUDA.
  if (!runs_under_nsight() && !cuda_runtime_is_harmless()) return;
  static detail::MadeOnce<CudaProfilerControl> found;
  const CudaProfilerControl& cuda = found.get(CudaProfilerControl::find);
  if (const auto call = on ? cuda.start : cuda.stop) {
    const bool application_has_error = cuda.peek_error() != 0;
    if (call() != 0 && !application_has_error) cuda.clear_error();
  }
}

#ifdef __clang__
#pragma clang attribute pop
#endif

void switch_capture(bool on) noexcept {
  switch_cuda_capture(on);
  const detail::roctx::Library& roctx = detail::roctx::library();
  constexpr std::uint64_t whole_process = 0;
  // A failure means that nobody is capturing, which is no concern of the program's.
  if (const auto call = on ? roctx.resume : roctx.pause) call(whole_process);
}

}  // namespace

void start_external_profiler() noexcept { switch_capture(true); }

void stop_external_profiler() noexcept { switch_capture(false); }

}  // namespace laptime
