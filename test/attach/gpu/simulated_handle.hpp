#pragma once

#include "simulated/runtime.hpp"

namespace laptime::simulated {

/// The handle of any simulated library. Each routine queues one kernel of a millisecond.
struct LibraryHandle {
  void* stream = nullptr;
  int status = 0;  ///< Unless it is 0, routines queue nothing and give this.

  int run(Runtime& runtime, void* on) const {
    return status != 0 ? status : runtime.launch(on, from_ms(1));
  }

  template <class VendorHandle>
  operator VendorHandle*() {
    return reinterpret_cast<VendorHandle*>(this);
  }
};

/// Stands for device memory: whoever reads it crashes.
struct DevicePointer {
  template <class Value>
  operator Value*() const {
    return reinterpret_cast<Value*>(256);  // NOLINT(performance-no-int-to-ptr)
  }
};

inline constexpr DevicePointer on_device;

/// The statuses of a subject's calls must all be 0.
inline void check(int status, int line = __builtin_LINE()) {
  if (status != 0) die("status " + std::to_string(status) + " in line " + std::to_string(line));
}

}  // namespace laptime::simulated
