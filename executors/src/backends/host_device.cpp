#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <laptime/profiling/error.hpp>
#include <set>

#include "backends/device.hpp"
#include "backends/fork_safety.hpp"

namespace laptime::detail {
namespace {

constexpr std::align_val_t cache_line{64};

const std::string& processor_name() {
  static std::atomic<const std::string*> name{nullptr};
  return get_or_make(name, []() -> std::string {
    std::ifstream cpuinfo("/proc/cpuinfo");
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
      const std::size_t value = line.find(": ");
      if (line.rfind("model name", 0) == 0 && value != std::string::npos)
        return line.substr(value + 2);
    }
    return "CPU";
  });
}

/// The last-level cache within reach of OpenMP's threads. Large processors have several.
std::size_t cache_bytes() {
  for (const char* level : {"/cache/index3/", "/cache/index2/"}) {
    std::set<std::string> caches;
    std::size_t kibibytes = 0;
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
      const std::string folder = "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + level;
      std::string sharers;
      if (std::ifstream(folder + "shared_cpu_list") >> sharers && caches.insert(sharers).second) {
        std::ifstream(folder + "size") >> kibibytes;
      }
    }
    const auto threads = static_cast<std::size_t>(omp_get_max_threads());
    if (kibibytes > 0) return 1024 * kibibytes * std::min(caches.size(), threads);
  }
  return 0;
}

/// The best rate of an in-place update, whose traffic is exactly what is counted, and of a sum.
double stream_bandwidth_gbs(double* left, double* right, std::ptrdiff_t size) {
  double best = 0;
  const auto time = [&](int arrays_moved, auto pass) {
    const auto begin = std::chrono::steady_clock::now();
    pass();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - begin;
    best = std::max(best, 8.0 * arrays_moved * static_cast<double>(size) / took.count());
  };
#pragma omp parallel for schedule(static)
  for (std::ptrdiff_t i = 0; i < size; ++i) left[i] = right[i] = 1;
  for (int attempt = 0; attempt < 4; ++attempt) {
    time(3, [&] {
#pragma omp parallel for simd schedule(static)
      for (std::ptrdiff_t i = 0; i < size; ++i) left[i] += right[i];
    });
    // A core that cannot fill the memory bus by itself gets further with more streams at once.
    time(3, [&, half = size / 2] {
#pragma omp parallel for simd schedule(static)
      for (std::ptrdiff_t i = 0; i < half; ++i) {
        left[i] += right[i];
        left[half + i] += right[half + i];
      }
    });
    time(2, [&] {
      double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
      for (std::ptrdiff_t i = 0; i < size; ++i) sum += left[i] * right[i];
      left[0] = sum;
    });
  }
  return best;
}

class HostDevice final : public Device {
 public:
  int number() const noexcept override { return 0; }
  std::string name() const override { return processor_name(); }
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

  HardwareLimits probe_memory() override {
    if (!can_use_openmp()) {
      throw DeviceError(
          "cannot measure the host's bandwidth after a fork: OpenMP's threads are gone");
    }
    constexpr std::size_t mebibyte = std::size_t{1} << 20;
    const std::size_t cache = cache_bytes();
    const std::size_t bytes = std::clamp(3 * cache, 64 * mebibyte, 2048 * mebibyte);
    const auto release = [this](void* memory) { deallocate(memory); };
    const std::unique_ptr<void, decltype(release)> left(allocate(bytes), release);
    const std::unique_ptr<void, decltype(release)> right(allocate(bytes), release);
    return {
        stream_bandwidth_gbs(static_cast<double*>(left.get()), static_cast<double*>(right.get()),
                             static_cast<std::ptrdiff_t>(bytes / sizeof(double))),
        static_cast<double>(cache), 0};
  }
};

std::vector<DeviceInfo> list_host() {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {{0, processor_name(), memory, cache_bytes()}};
}

std::unique_ptr<Device> open_host(int /*number*/, std::optional<void*> /*borrowed*/) {
  return std::make_unique<HostDevice>();
}

void run_on_host(int /*number*/, const std::function<void()>& calls) { calls(); }

}  // namespace

constexpr DeviceCalls host::device_calls{list_host, [] { return 0; }, open_host, run_on_host};

}  // namespace laptime::detail
