#pragma once

#include <laptime/profiling/export.hpp>
#include <optional>

#include "gpu_runtime/runtime.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000

/// Lends a device's primary context to a thread that has none, and then leaves it with none again.
/// Since CUDA 12, switching back with cudaSetDevice would make a context on device 0.
class LAPTIME_EXPORT ContextLoan {
 public:
  ContextLoan() = default;
  ContextLoan(const ContextLoan&) = delete;
  ContextLoan& operator=(const ContextLoan&) = delete;

  ~ContextLoan() {
    if (is_retained_) give_back();
  }

  /// Call it once, after cudaGetDevice. Empty if the caller must switch devices instead.
  std::optional<Result> take(int device) noexcept;

 private:
  /// Failures are ignored: the driver may have unloaded.
  void give_back() noexcept;

  int device_ = 0;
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
