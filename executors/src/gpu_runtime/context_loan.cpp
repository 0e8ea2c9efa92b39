#include "gpu_runtime/context_loan.hpp"

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000
#include <cuda.h>
#include <dlfcn.h>

#include <type_traits>

#include "backends/fork_safety.hpp"
#include "runtime/symbols.hpp"
#include "runtime/tracing/call_tags.hpp"

namespace laptime::detail::cuda {
namespace {

struct Driver {
  decltype(&cuCtxGetCurrent) get_current = nullptr;
  decltype(&cuDeviceGet) get_device = nullptr;
  decltype(&cuDevicePrimaryCtxRetain) retain = nullptr;
  decltype(&cuDevicePrimaryCtxRelease_v2) release = nullptr;
  decltype(&cuCtxPushCurrent_v2) push = nullptr;
  decltype(&cuCtxPopCurrent_v2) pop = nullptr;

  bool bind(void* library) noexcept {
    const auto find = [library](const char* name, auto& function) {
      return find_symbol(library, name, function);
    };
    return find("cuCtxGetCurrent", get_current) && find("cuDeviceGet", get_device) &&
           find("cuDevicePrimaryCtxRetain", retain) &&
           find("cuDevicePrimaryCtxRelease_v2", release) && find("cuCtxPushCurrent_v2", push) &&
           find("cuCtxPopCurrent_v2", pop);
  }
};

/// The one that the runtime has loaded, or null. Linking it would stop programs from starting
/// on a machine without one.
const Driver* driver() noexcept try {
  static std::atomic<const std::optional<Driver>*> slot{nullptr};
  const std::optional<Driver>& loaded = get_or_make(slot, []() -> std::optional<Driver> {
    Driver found;
    if (found.bind(RTLD_DEFAULT)) return found;
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return library != nullptr && found.bind(library) ? std::optional(found) : std::nullopt;
  });
  return loaded ? &*loaded : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace

void ContextLoan::give_back() noexcept {
  const OwnCalls own;
  CUcontext popped = nullptr;
  if (is_current_) static_cast<void>(driver()->pop(&popped));
  static_cast<void>(driver()->release(device_));
}

std::optional<Result> ContextLoan::take(int device) noexcept {
  const Driver* const calls = driver();
  CUcontext context = nullptr;
  if (calls == nullptr || calls->get_current(&context) != CUDA_SUCCESS || context != nullptr) {
    return std::nullopt;
  }
  // The runtime then holds the context too, so that releasing it does not destroy it.
  const Result result = LAPTIME_GPU_CALL(InitDevice, device, 0, 0);
  if (!result.ok()) return result;
  is_retained_ = calls->get_device(&device_, device) == CUDA_SUCCESS &&
                 calls->retain(&context, device_) == CUDA_SUCCESS;
  is_current_ = is_retained_ && calls->push(context) == CUDA_SUCCESS;
  return is_current_ ? std::optional(result) : std::nullopt;
}

}  // namespace laptime::detail::cuda

#endif
