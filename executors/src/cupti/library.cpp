#include "cupti/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "backends/fork_safety.hpp"
#include "runtime/tracing/tracer.hpp"

namespace laptime::detail::cupti {
namespace {

constexpr const char* override_variable = "LAPTIME_CUPTI_LIBRARY";

void* open_library() {
  constexpr int major = CUDA_VERSION / 1000;
  std::string name = fmt::format("libcupti.so.{}", major);
  if (major < 12) name += fmt::format(".{}", CUDA_VERSION % 1000 / 10);
  const char* chosen = std::getenv(override_variable);
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  // A second copy would not know of the subscriber of the one that the program has.
  if (!is_chosen && dlsym(RTLD_DEFAULT, "cuptiSubscribe") != nullptr) return RTLD_DEFAULT;
  if (void* handle = dlopen(is_chosen ? chosen : name.c_str(), RTLD_LAZY)) return handle;
  const char* error = dlerror();
  const std::string failure = error != nullptr ? error : name;
#if defined(LAPTIME_CUPTI_FOLDER)
  name.insert(0, LAPTIME_CUPTI_FOLDER "/");
  if (void* handle = is_chosen ? nullptr : dlopen(name.c_str(), RTLD_LAZY)) return handle;
#endif
  throw TracingUnavailable(fmt::format("CUPTI could not be loaded ({}); set {} to its path",
                                       failure, override_variable));
}

}  // namespace

Library::Library() : handle_(open_library()) {
  check(get_version(&version), "cuptiGetVersion");
  Dl_info place{};
  if (dladdr(reinterpret_cast<void*>(subscribe), &place) != 0 && place.dli_fname != nullptr) {
    path = place.dli_fname;
  }
}

void* Library::find(const char* name) const {
  if (void* const function = dlsym(handle_, name)) return function;
  throw TracingUnavailable(fmt::format("CUPTI has no {}", name));
}

std::string Library::describe(CUptiResult result, const char* call) const {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return "another tool, such as Nsight or a debugger, already holds CUPTI";
  }
  const char* text = nullptr;
  if (get_result_string(result, &text) != CUPTI_SUCCESS || text == nullptr) text = "an error";
  return fmt::format("{} failed with {} ({})", call, text, static_cast<int>(result));
}

void Library::check(CUptiResult result, const char* call) const {
  if (result != CUPTI_SUCCESS) throw TracingUnavailable(describe(result, call));
}

const Library& library() {
  static std::atomic<const Library*> loaded{nullptr};
  return get_or_make(loaded, [] { return Library(); });
}

const Library& safe_library() {
  // It can deadlock in disabling kernel records and crash in a flush, which end every trace. It
  // also crashes as NVTX's listener.
  constexpr std::uint32_t cuda_13_0_0 = 130000;
  if (library().version == cuda_13_0_0) {
    throw TracingUnavailable(
        fmt::format("the CUPTI of CUDA 13.0.0 can hang or crash the program; set {} to that of "
                    "13.0 Update 1 or later",
                    override_variable));
  }
  return library();
}

}  // namespace laptime::detail::cupti
