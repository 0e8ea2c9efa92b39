#include <initializer_list>
#include <laptime/profiling/region.hpp>

#include "engine/forks.hpp"
#include "runtime/listeners/roctx.hpp"
#include "runtime/listeners/symbols.hpp"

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

#ifdef __clang__
// The calls return cudaError_t, an int-sized enumeration that cannot be named here.
__attribute__((no_sanitize("function")))
#endif
void switch_capture(bool on) noexcept {
  static detail::MadeOnce<CudaProfilerControl> found;
  const CudaProfilerControl& cuda = found.get(CudaProfilerControl::find);
  if (const auto call = on ? cuda.start : cuda.stop) {
    const bool application_has_error = cuda.peek_error() != 0;
    if (call() != 0 && !application_has_error) cuda.clear_error();
  }
  const detail::roctx::Library& roctx = detail::roctx::library();
  constexpr std::uint64_t whole_process = 0;
  // A failure means that nobody is capturing, which is no concern of the program's.
  if (const auto call = on ? roctx.resume : roctx.pause) call(whole_process);
}

}  // namespace

void start_external_profiler() noexcept { switch_capture(true); }

void stop_external_profiler() noexcept { switch_capture(false); }

}  // namespace laptime
