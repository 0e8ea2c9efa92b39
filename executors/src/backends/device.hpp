#pragma once

#include <array>
#include <functional>
#include <laptime/executors/devices.hpp>
#include <laptime/profiling/device_clock.hpp>
#include <laptime/profiling/profile.hpp>
#include <memory>
#include <optional>

namespace laptime::detail {

enum class CopyDirection { to_device, to_host, on_device };

struct WaitResult {
  enum class Code { done, capturing, failed };

  Code code = Code::done;
  std::array<char, 200> reason{};  ///< A C string, so that destructors can wait without allocating.

  bool ok() const noexcept { return code == Code::done; }

  static WaitResult because(Code code, std::string_view why) noexcept {
    WaitResult result{code};
    why.copy(result.reason.data(), result.reason.size() - 1);
    return result;
  }
};

using Callback = void (*)() noexcept;

/// What a backend gives an executor.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  virtual int number() const noexcept = 0;
  virtual std::string name() const = 0;

  /// Null where the host's clock is the device's.
  virtual std::unique_ptr<DeviceClock> make_clock() const = 0;
  /// The same for a further, borrowed stream of this device. Throws DeviceError.
  virtual std::unique_ptr<DeviceClock> make_lane_clock(void* stream) const = 0;
  virtual double clock_resolution_ms() const noexcept = 0;

  /// The stream as the user knows it.
  virtual void* stream() const = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory) noexcept = 0;
  virtual void queue_copy(void* destination, const void* source, std::size_t bytes,
                          CopyDirection direction) = 0;
  virtual void synchronize() = 0;
  virtual void close() noexcept = 0;

  /// Waits for the stream and, on CUDA, for the device's blocking streams. It never waits for the
  /// whole device: that would ruin a graph capture on any stream, and no call tells whether there
  /// is one. `after_wait` runs even if the wait fails, if possible with this device selected, but
  /// not in a forked child that inherited a GPU.
  virtual WaitResult wait_for_queued_work(Callback after_wait) noexcept = 0;

  /// The bandwidth and the cache size.
  virtual HardwareLimits probe_memory() = 0;
};

/// How a backend finds and opens its devices. The first three throw DeviceError.
struct DeviceCalls {
  std::vector<DeviceInfo> (*list)();
  int (*current_device)();
  /// Without a stream to borrow, the device makes its own.
  std::unique_ptr<Device> (*open)(int number, std::optional<void*> borrowed);
  /// Runs `calls` into a vendor's tool so that they cannot ruin a graph capture on any thread. They
  /// run even if the device has failed, and only what they throw is passed on.
  void (*run_beside_captures)(int number, const std::function<void()>& calls);
};

namespace host {
extern const DeviceCalls device_calls;
}
namespace cuda {
extern const DeviceCalls device_calls;
}
namespace hip {
extern const DeviceCalls device_calls;
}

}  // namespace laptime::detail
