#include <cstring>
#include <laptime/profiling/error.hpp>

#include "backends/device.hpp"
#include "backends/fork_safety.hpp"
#include "probes/host_probes.hpp"

namespace laptime::detail {
namespace {

constexpr std::align_val_t cache_line{64};

const std::string& known_processor_name() {
  static std::atomic<const std::string*> name{nullptr};
  return get_or_make(name, host::processor_name);
}

class HostDevice final : public Device {
 public:
  int number() const noexcept override { return 0; }
  std::string name() const override { return known_processor_name(); }
  std::unique_ptr<DeviceClock> make_clock() const override { return nullptr; }
  std::unique_ptr<DeviceClock> make_lane_clock(void* /*stream*/) const override { return nullptr; }
  double clock_resolution_ms() const noexcept override { return 0; }
  void* stream() const override { return nullptr; }

  void* allocate(std::size_t bytes) override {
    const bool is_possible = bytes <= static_cast<std::size_t>(PTRDIFF_MAX);
    void* memory = is_possible ? ::operator new(bytes, cache_line, std::nothrow) : nullptr;
    if (memory == nullptr) {
      throw DeviceError("the host is out of memory: cannot allocate " + std::to_string(bytes) +
                        " bytes");
    }
    return memory;
  }

  void deallocate(void* memory) noexcept override { ::operator delete(memory, cache_line); }

  void queue_copy(void* destination, const void* source, std::size_t bytes,
                  CopyDirection /*direction*/) override {
    std::memmove(destination, source, bytes);
  }

  void synchronize() override {}
  void close() noexcept override {}

  WaitResult wait_for_queued_work(Callback after_wait) noexcept override {
    if (after_wait != nullptr) after_wait();
    return {};
  }

  HardwareLimits probe_memory() override { return host::probe_bandwidths(host::default_threads()); }
};

std::vector<DeviceInfo> list_host() {
  return {{0, known_processor_name(), host::memory_bytes(),
           host::cache_bytes(host::default_threads())}};
}

std::unique_ptr<Device> open_host(int /*number*/, std::optional<void*> /*borrowed*/) {
  return std::make_unique<HostDevice>();
}

void run_on_host(int /*number*/, const std::function<void()>& calls) { calls(); }

}  // namespace

constexpr DeviceCalls host::device_calls{list_host, [] { return 0; }, open_host, run_on_host};

}  // namespace laptime::detail
