// The calls of a GpuDevice that measure its limits.

#include <algorithm>
#include <laptime/profiling/profiler.hpp>

#include "gpu_runtime/gpu_device.hpp"
#include "probes/steadiness.hpp"

namespace laptime::detail::LAPTIME_VENDOR {
namespace {

constexpr std::size_t probe_mebibyte = std::size_t{1} << 20;

auto device_buffer(GpuDevice& device, std::size_t bytes) {
  const auto release = [&device](void* memory) { device.deallocate(memory); };
  return std::unique_ptr<void, decltype(release)>(device.allocate(bytes), release);
}

/// Host memory that the device can reach directly. Copies of any other pass through a buffer.
class PinnedMemory {
 public:
  PinnedMemory(const GpuDevice& device, std::size_t bytes) : site_(device.site()), bytes_(bytes) {
    device.use([&](GpuDevice::Access& access) {
      access.scope().check(
          LAPTIME_GPU_CALL(HostRegister, data(), bytes, LAPTIME_GPU(HostRegisterDefault)));
    });
  }
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() {
    site_.release([&](CallScope& scope) { scope.note(LAPTIME_GPU_CALL(HostUnregister, data())); });
  }

  void* data() noexcept { return bytes_.data(); }

 private:
  const StreamSite& site_;
  std::vector<char> bytes_;
};

/// The faster direction; 0 on a system that lets no memory be pinned.
double link_gbs(GpuDevice& device, void* on_device, std::size_t bytes) {
  std::optional<PinnedMemory> pinned;
  try {
    pinned.emplace(device, bytes);
  } catch (const DeviceError&) {
    return 0;
  }
  const auto gbs_of = [&](void* destination, const void* source, CopyDirection direction) {
    const std::vector<double> ms = device.time_repeatedly(
        3, [&] { device.queue_copy(destination, source, bytes, direction); });
    return 1e-6 * static_cast<double>(bytes) / *std::min_element(ms.begin(), ms.end());
  };
  const double to_device = gbs_of(on_device, pinned->data(), CopyDirection::to_device);
  return std::max(to_device, gbs_of(pinned->data(), on_device, CopyDirection::to_host));
}

}  // namespace

// A timer of its own leaves the user's alone. All of this moves to the helper thread if need be,
// since the timer records nothing while an error is pending.
std::vector<double> GpuDevice::time_repeatedly(int times,
                                               const std::function<void()>& queue) const {
  std::vector<double> ms;
  on_stream([&] {
    Profiler timer({}, make_clock(), Profiler::Environment::ignored);
    timer.enable();
    for (int done = 0; done < times; ++done) {
      queue();  // Queueing behind this keeps the launch's latency out of the span.
      timer.start_timer();
      queue();
      timer.stop_timer();
      ms.push_back(std::max(timer.get_time_ms(), event_resolution_ms));
    }
  });
  return ms;
}

HardwareLimits GpuDevice::probe_memory() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  use([&](Access& access) {
    access.scope().check(LAPTIME_GPU_CALL(MemGetInfo, &free_bytes, &total_bytes));
  });
  const std::size_t bytes =
      std::min(std::max(512 * probe_mebibyte, 8 * info_.cache_bytes), free_bytes / 4) /
      probe_mebibyte * probe_mebibyte;
  if (bytes < std::max(2 * info_.cache_bytes, probe_mebibyte)) {
    throw DeviceError("too little device memory is free to measure the bandwidth");
  }
  const auto source = device_buffer(*this, bytes);
  const auto destination = device_buffer(*this, bytes);
  std::vector<double> gbs;
  for (const double ms : time_repeatedly(5, [&] {
         queue_copy(destination.get(), source.get(), bytes, CopyDirection::on_device);
       })) {
    gbs.push_back(2e-6 * static_cast<double>(bytes) / ms);
  }
  gbs.erase(gbs.begin());  // An idle device is still raising its clocks.
  HardwareLimits limits{0, static_cast<double>(info_.cache_bytes), event_resolution_ms};
  set_bandwidth(limits, gbs);
  limits.link_gbs = link_gbs(*this, destination.get(), std::min(bytes, 32 * probe_mebibyte));
  return limits;
}

}  // namespace laptime::detail::LAPTIME_VENDOR
