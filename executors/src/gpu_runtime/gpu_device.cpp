#include "gpu_runtime/gpu_device.hpp"

#include <fmt/format.h>

#include <future>
#include <mutex>
#include <utility>

#include "gpu_runtime/cache_size.hpp"
#include "gpu_runtime/event_clock.hpp"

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
  return {number, properties.name, properties.totalGlobalMem, last_level_cache_bytes(properties)};
}

// Even asking for HIP's version may erase the error, so until it is known every HIP is assumed to.
constexpr bool may_erase_errors = is_hip;

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  keep_pending_error(may_erase_errors, [&] {
    CallScope scope;
    const int count = count_devices(scope);
    for (int number = 0; number < count; ++number) devices.push_back(describe(scope, number));
  });
  return devices;
}

int current_device() {
  int count = 0;
  keep_pending_error(may_erase_errors, [&] {
    CallScope scope;
    count = count_devices(scope);
  });
  if (count == 1) return 0;
  // The current device belongs to the thread, so no helper can ask, even if the error is erased.
  CallScope scope;
  int number = 0;
  scope.check(LAPTIME_GPU_CALL(GetDevice, &number));
  return number;
}

std::unique_ptr<Device> open(int number, std::optional<void*> borrowed) {
  std::unique_ptr<Device> device;
  keep_pending_error(may_erase_errors,
                     [&] { device = std::make_unique<GpuDevice>(number, borrowed); });
  return device;
}

void run_beside_captures(int number, const std::function<void()>& calls) {
  // AMD's tools are switched through ROCTX, which makes no call into HIP.
  if (is_hip) return calls();
  CallScope scope;
  scope.select(number);
  const RelaxedCaptureMode relaxed(scope);
  calls();
}

/// False, without waiting, if that would ruin a capture. Throws DeviceError.
bool wait_unless_capturing(CallScope& scope, Stream stream) {
  auto capture = LAPTIME_GPU(StreamCaptureStatusNone);
  const Result asked = scope.note(LAPTIME_GPU_CALL(StreamIsCapturing, stream, &capture));
  if (asked.code == LAPTIME_GPU(ErrorStreamCaptureImplicit)) return false;
  scope.check(asked);
  if (capture != LAPTIME_GPU(StreamCaptureStatusNone)) return false;
  scope.check(LAPTIME_GPU_CALL(StreamSynchronize, stream));
  return true;
}

WaitResult wait_for_streams(CallScope& scope, Stream stream) {
  if (!wait_unless_capturing(scope, stream)) {
    return WaitResult::because(WaitResult::Code::capturing,
                               "the stream is being captured into a graph");
  }
  // The legacy stream waits for all blocking ones. If one of those is capturing, what is left
  // running shows up as incomplete records.
  if (!is_hip) wait_unless_capturing(scope, unambiguous(nullptr));
  return {};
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

constexpr DeviceCalls device_calls{list, current_device, open, run_beside_captures};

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
    int version = 0;
    scope.check(LAPTIME_GPU_CALL(RuntimeGetVersion, &version));
    site_.adapt_to_hip(version);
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

void GpuDevice::refuse_if_inherited() const {
  if (site_.process.is_inherited()) {
    throw DeviceError("a forked child cannot use its parent's GPU executor");
  }
}

std::shared_lock<std::shared_mutex> GpuDevice::keep_open() const {
  std::shared_lock lock(site_.gate->mutex);
  if (site_.gate->is_closed) throw DeviceError("the executor has been closed");
  return lock;
}

std::unique_ptr<DeviceClock> GpuDevice::make_clock() const { return make_event_clock(site_); }

std::unique_ptr<DeviceClock> GpuDevice::make_lane_clock(void* stream) const {
  refuse_if_inherited();
  StreamSite lane = site_;
  lane.stream = unambiguous(static_cast<Stream>(stream));
  lane.is_borrowed = true;
  return make_event_clock(lane);
}

void* GpuDevice::stream() const {
  refuse_if_inherited();
  const auto lock = keep_open();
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
  if (site_.process.is_inherited()) return;
  const std::unique_lock lock(site_.gate->mutex);
  if (std::exchange(site_.gate->is_closed, true) || site_.is_borrowed) return;
  site_.release(
      [&](CallScope& scope) { scope.note(LAPTIME_GPU_CALL(StreamDestroy, site_.stream)); });
}

WaitResult GpuDevice::wait_for_queued_work(Callback after_wait) noexcept {
  WaitResult result = WaitResult::because(WaitResult::Code::failed,
                                          "a wait would erase the application's pending HIP error");
  try {
    refuse_if_inherited();
    // With a per-thread stream, use() would wait on this thread and so erase the error.
    if (!site_.is_per_thread() || !site_.would_erase_error(CallScope())) {
      use([&](Access& access) {
        const RelaxedCaptureMode relaxed(access.scope());
        access.scope().check(relaxed.result());
        result = wait_for_streams(access.scope(), access.stream());
        if (after_wait != nullptr) std::exchange(after_wait, nullptr)();
      });
    }
  } catch (const std::exception& error) {
    result = WaitResult::because(WaitResult::Code::failed, error.what());
  }
  if (after_wait != nullptr && !site_.process.is_inherited()) {
    run_beside_captures(site_.device, after_wait);
  }
  return result;
}

}  // namespace laptime::detail::LAPTIME_VENDOR
