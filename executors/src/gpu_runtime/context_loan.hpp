#pragma once

#include <optional>

#include "gpu_runtime/runtime.hpp"

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000
#include <cuda.h>
#include <dlfcn.h>

#include <type_traits>
#endif

namespace laptime::detail::LAPTIME_VENDOR {

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000

/// Lends a device's primary context to a thread that has none, and then leaves it with none again.
/// Since CUDA 12, switching back with cudaSetDevice would make a context on device 0.
class ContextLoan {
 public:
  ContextLoan() = default;
  ContextLoan(const ContextLoan&) = delete;
  ContextLoan& operator=(const ContextLoan&) = delete;

  /// Failures are ignored: the driver may have unloaded.
  ~ContextLoan() {
    CUcontext popped = nullptr;
    if (is_current_) static_cast<void>(driver()->pop(&popped));
    if (is_retained_) static_cast<void>(driver()->release(device_));
  }

  /// Call it once, after cudaGetDevice. Empty if the caller must switch devices instead.
  std::optional<Result> take(int device) noexcept {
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

 private:
  struct Driver {
    decltype(&cuCtxGetCurrent) get_current = nullptr;
    decltype(&cuDeviceGet) get_device = nullptr;
    decltype(&cuDevicePrimaryCtxRetain) retain = nullptr;
    decltype(&cuDevicePrimaryCtxRelease_v2) release = nullptr;
    decltype(&cuCtxPushCurrent_v2) push = nullptr;
    decltype(&cuCtxPopCurrent_v2) pop = nullptr;

    bool bind(void* library) noexcept {
      const auto find = [library](const char* name, auto& function) {
        function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(library, name));
        return function != nullptr;
      };
      return find("cuCtxGetCurrent", get_current) && find("cuDeviceGet", get_device) &&
             find("cuDevicePrimaryCtxRetain", retain) &&
             find("cuDevicePrimaryCtxRelease_v2", release) && find("cuCtxPushCurrent_v2", push) &&
             find("cuCtxPopCurrent_v2", pop);
    }
  };

  /// The one that the runtime has loaded, or null. Linking it would stop programs from starting
  /// on a machine without one.
  static const Driver* driver() noexcept {
    static Driver found;
    static const bool is_bound = [] {
      if (found.bind(RTLD_DEFAULT)) return true;
      void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
      return library != nullptr && found.bind(library);
    }();
    return is_bound ? &found : nullptr;
  }

  CUdevice device_ = 0;
  bool is_retained_ = false;
  bool is_current_ = false;
};

#else

/// With HIP and older CUDA, switching devices makes no context, so no loan is needed.
struct ContextLoan {
  static std::optional<Result> take(int /*device*/) noexcept { return std::nullopt; }
};

#endif

}  // namespace laptime::detail::LAPTIME_VENDOR
