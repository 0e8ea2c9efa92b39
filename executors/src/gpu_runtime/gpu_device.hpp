#pragma once

#include <shared_mutex>

#include "backends/device.hpp"
#include "gpu_runtime/stream_site.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

class LAPTIME_EXPORT GpuDevice final : public Device {
 public:
  /// Keeps the device selected and the stream open. Throws DeviceError.
  class Access {
   public:
    explicit Access(const GpuDevice& device)
        : lock_(device.keep_open()), site_(device.site_), scope_(site_.device) {}

    Stream stream() const noexcept { return site_.stream; }
    CallScope& scope() noexcept { return scope_; }

   private:
    std::shared_lock<std::shared_mutex> lock_;
    const StreamSite& site_;
    CallScope scope_;
  };

  GpuDevice(int number, std::optional<void*> borrowed);
  ~GpuDevice() override { close(); }

  const StreamSite& site() const noexcept { return site_; }

  /// Runs `calls(access)` and keeps the caller's pending error. Throws DeviceError.
  template <class Calls>
  void use(Calls calls) const {
    on_stream([&] {
      Access access(*this);
      calls(access);
    });
  }

  /// The milliseconds that the work which `queue` puts on the stream takes each time. Throws
  /// DeviceError.
  std::vector<double> time_repeatedly(int times, const std::function<void()>& queue) const;

  int number() const noexcept override { return site_.device; }
  std::string name() const override { return info_.name; }
  std::unique_ptr<DeviceClock> make_clock() const override;
  std::unique_ptr<DeviceClock> make_lane_clock(void* stream) const override;
  double clock_resolution_ms() const noexcept override { return event_resolution_ms; }
  void* stream() const override;
  void* allocate(std::size_t bytes) override;
  void deallocate(void* memory) noexcept override;
  void queue_copy(void* destination, const void* source, std::size_t bytes,
                  CopyDirection direction) override;
  void synchronize() override;
  void close() noexcept override;
  WaitResult wait_for_queued_work(Callback after_wait) noexcept override;
  HardwareLimits probe_memory() override;

 private:
  /// A helper thread has a per-thread stream of its own, so with that stream the error is lost.
  template <class Calls>
  void on_stream(const Calls& calls) const {
    refuse_if_inherited();
    keep_pending_error(site_.calls_erase_errors && !site_.is_per_thread(), calls);
  }

  /// close() waits until the lock is released. Throws DeviceError if it has been called.
  std::shared_lock<std::shared_mutex> keep_open() const;
  void refuse_if_inherited() const;

  DeviceInfo info_;
  StreamSite site_;
  void* users_stream_ = nullptr;
};

}  // namespace laptime::detail::LAPTIME_VENDOR
