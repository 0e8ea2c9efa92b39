#include "gpu/gpu_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <laptime/profiling/profiler.hpp>
#include <mutex>
#include <utility>

#include "gpu/event_clock.hpp"

namespace laptime::detail::LAPTIME_VENDOR {
namespace {

int count_devices(CallScope& scope) {
  int count = 0;
  const Result result = scope.note(LAPTIME_GPU_CALL(GetDeviceCount, &count));
  if (result.ok() && count > 0) return count;
  if (result.ok() || result.code == LAPTIME_GPU(ErrorNoDevice)) {
    throw DeviceError(fmt::format("no {} device was found", vendor_name));
  }
  if (result.code == LAPTIME_GPU(ErrorInsufficientDriver)) {
    throw DeviceError(fmt::format("no {} device: the driver is missing or too old", vendor_name));
  }
  throw DeviceError(fmt::format("no {} device: {} failed: {}", vendor_name, result.call,
                                LAPTIME_GPU(GetErrorString)(result.code)));
}

DeviceInfo describe(CallScope& scope, int number) {
  DeviceProperties properties{};
  scope.check(LAPTIME_GPU_CALL(GetDeviceProperties, &properties, number));
  return {number, properties.name, properties.totalGlobalMem,
          static_cast<std::size_t>(properties.l2CacheSize)};
}

/// Even asking for HIP's version would erase the error, so every version gets the helper thread.
void run_keeping_error(const std::function<void()>& calls) {
  if (is_hip && CallScope().error_was_pending()) {
    run_on_helper_thread(calls);
  } else {
    calls();
  }
}

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  run_keeping_error([&] {
    CallScope scope;
    const int count = count_devices(scope);
    for (int number = 0; number < count; ++number) devices.push_back(describe(scope, number));
  });
  return devices;
}

int current_device() {
  int count = 0;
  run_keeping_error([&] {
    CallScope scope;
    count = count_devices(scope);
  });
  if (count == 1) return 0;
  // Only this thread knows, whatever asking does to its error.
  CallScope scope;
  int number = 0;
  scope.check(LAPTIME_GPU_CALL(GetDevice, &number));
  return number;
}

std::unique_ptr<Device> open(int number, std::optional<void*> borrowed) {
  std::unique_ptr<Device> device;
  run_keeping_error([&] { device = std::make_unique<GpuDevice>(number, borrowed); });
  return device;
}

}  // namespace

void run_on_helper_thread(const std::function<void()>& calls) {
  std::future<void> done;
  try {
    done = std::async(std::launch::async, std::cref(calls));
  } catch (const std::system_error& error) {
    throw DeviceError(fmt::format("no thread could be started to keep the pending {} error: {}",
                                  vendor_name, error.what()));
  }
  done.get();
}

const GpuBackend& backend() {
  static constexpr GpuBackend entry_points{list, current_device, open};
  return entry_points;
}

GpuDevice::GpuDevice(int number, std::optional<void*> borrowed) {
  CallScope scope;
  const int count = count_devices(scope);
  if (number < 0 || number >= count) {
    throw DeviceError(fmt::format("there is no {} device {}: the devices are numbered 0 to {}",
                                  vendor_name, number, count - 1));
  }
  info_ = describe(scope, number);
  site_.device = number;
  site_.is_borrowed = borrowed.has_value();
  if constexpr (is_hip) {
    constexpr int hip_7 = 70'000'000;
    int version = 0;
    scope.check(LAPTIME_GPU_CALL(RuntimeGetVersion, &version));
    site_.calls_erase_errors = version < hip_7;
  }
  if (borrowed) {
    users_stream_ = *borrowed;
    site_.stream = unambiguous(static_cast<Stream>(*borrowed));
  } else {
    scope.check(scope.select(number));
    scope.check(LAPTIME_GPU_CALL(StreamCreate, &site_.stream));
    users_stream_ = site_.stream;
  }
}

const StreamSite& GpuDevice::open_site() const {
  if (closed_) throw DeviceError("the executor has been closed");
  return site_;
}

std::unique_ptr<DeviceClock> GpuDevice::make_clock() const { return make_event_clock(site_); }

void* GpuDevice::stream() const {
  const std::shared_lock lock(open_mutex_);
  open_site();
  return users_stream_;
}

void* GpuDevice::allocate(std::size_t bytes) {
  void* memory = nullptr;
  use([&](Access& access) { access.scope().check(LAPTIME_GPU_CALL(Malloc, &memory, bytes)); });
  return memory;
}

void GpuDevice::deallocate(void* memory) noexcept {
  site_.release([&](CallScope& scope) { scope.note(LAPTIME_GPU_CALL(Free, memory)); });
}

void GpuDevice::queue_copy(void* destination, const void* source, std::size_t bytes,
                           CopyDirection direction) {
  const auto kind = direction == CopyDirection::to_device ? LAPTIME_GPU(MemcpyHostToDevice)
                    : direction == CopyDirection::to_host ? LAPTIME_GPU(MemcpyDeviceToHost)
                                                          : LAPTIME_GPU(MemcpyDeviceToDevice);
  use([&](Access& access) {
    access.scope().check(
        LAPTIME_GPU_CALL(MemcpyAsync, destination, source, bytes, kind, access.stream()));
  });
}

void GpuDevice::synchronize() {
  use([](Access& access) {
    access.scope().check(LAPTIME_GPU_CALL(StreamSynchronize, access.stream()));
  });
}

void GpuDevice::close() noexcept {
  const std::unique_lock lock(open_mutex_);
  if (std::exchange(closed_, true) || site_.is_borrowed) return;
  site_.release(
      [&](CallScope& scope) { scope.note(LAPTIME_GPU_CALL(StreamDestroy, site_.stream)); });
}

// As a whole on one thread, since its timer records nothing while an error is pending.
HardwareLimits GpuDevice::probe_memory() {
  if (!site_.needs_helper_thread()) return run_probe();
  HardwareLimits limits;
  run_on_helper_thread([&] { limits = run_probe(); });
  return limits;
}

HardwareLimits GpuDevice::run_probe() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  Access(*this).scope().check(LAPTIME_GPU_CALL(MemGetInfo, &free_bytes, &total_bytes));
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  const std::size_t bytes =
      std::min(std::max(512 * mebibyte, 8 * info_.cache_bytes), free_bytes / 4) / mebibyte *
      mebibyte;
  if (bytes < std::max(2 * info_.cache_bytes, mebibyte)) {
    throw DeviceError("too little device memory is free to measure the bandwidth");
  }
  const auto release = [this](void* memory) { deallocate(memory); };
  const std::unique_ptr<void, decltype(release)> source(allocate(bytes), release);
  const std::unique_ptr<void, decltype(release)> destination(allocate(bytes), release);
  const auto copy = [&] {
    queue_copy(destination.get(), source.get(), bytes, CopyDirection::on_device);
  };

  // A timer of its own leaves the user's alone. Each timed copy is queued behind an untimed one,
  // which keeps the launch's latency out of the span.
  Profiler timer({}, make_clock(), Profiler::Environment::ignored);
  timer.enable();
  double best_gbs = 0;
  for (int attempt = 0; attempt < 5; ++attempt) {
    copy();
    timer.start_timer();
    copy();
    timer.stop_timer();
    const double ms = std::max(timer.get_time_ms(), event_resolution_ms);
    best_gbs = std::max(best_gbs, 2e-6 * static_cast<double>(bytes) / ms);
  }
  return {best_gbs, static_cast<double>(info_.cache_bytes), event_resolution_ms};
}

}  // namespace laptime::detail::LAPTIME_VENDOR
