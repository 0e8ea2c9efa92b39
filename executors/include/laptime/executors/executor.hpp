#pragma once

#include <laptime/executors/devices.hpp>
#include <laptime/profiling/profiler.hpp>
#include <memory>

struct CUstream_st;
struct ihipStream_t;

namespace laptime {

namespace detail {
class Device;
}

/// A device, one stream on it, its memory and a profiler that times that stream.
/// Every call is safe from any thread, and leaves the caller's current device as it was.
class LAPTIME_EXPORT Executor {
 public:
  /// The current CUDA device, else the current HIP device, else the host.
  static std::shared_ptr<Executor> create();

  /// The same, adding to `passed_over` why each GPU backend before it was not taken.
  static std::shared_ptr<Executor> create(std::vector<std::string>& passed_over);

  /// Device `number` of one kind, with a stream of its own. The host has no number.
  /// Throws DeviceError.
  static std::shared_ptr<Executor> create(ExecutorKind kind, int number = 0);

  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor();

  /// Which device this is, as list_devices() describes it.
  ExecutorKind kind() const noexcept { return kind_; }
  int device_number() const noexcept;
  std::string device_name() const { return profiler_.identity().device; }

  /// The name in reports; by default "host", "cuda:0" and so on.
  std::string label() const { return profiler_.identity().label; }
  void set_label(std::string label) { profiler_.set_label(std::move(label)); }

  /// Waits for the stream. Throws DeviceError.
  void synchronize();

  /// Waits for pending events and reads them, frees them and an owned stream, and keeps the
  /// profile. Call it before destroying a borrowed stream or resetting the device. A GPU executor
  /// then throws DeviceError on any use of the stream.
  void close();

  /// Memory on the device. Throws DeviceError if there is not enough.
  void* allocate(std::size_t bytes);

  /// Frees what allocate() gave; null is ignored.
  void deallocate(void* memory) noexcept;

  /// These two return when the copy is complete. They throw DeviceError.
  void copy_to_device(void* destination, const void* source, std::size_t bytes);
  void copy_to_host(void* destination, const void* source, std::size_t bytes);

  /// Queues a copy within the device's memory. Throws DeviceError.
  void copy_on_device(void* destination, const void* source, std::size_t bytes);

  /// Measures the memory bandwidth in GB/s with a short probe, and keeps it for the reports.
  /// Call it outside timed work. Throws DeviceError.
  double measure_bandwidth();

  /// Times a further stream of this device in the same tree. The stream is borrowed, and null is
  /// the legacy default stream. Throws InputError for another vendor's stream, and as
  /// Profiler::lane().
  Lane lane(std::string name, CUstream_st* stream);
  Lane lane(std::string name, ihipStream_t* stream);
  Lane lane(std::string name, std::nullptr_t);

  /// The calls below are the profiler's; Profiler documents them.
  Profiler& profiler() noexcept { return profiler_; }

  void enable_profiling(const ProfilingOptions& options = {}) { profiler_.enable(options); }
  void disable_profiling() { profiler_.disable(); }
  bool profiling_enabled() const noexcept { return profiler_.enabled(); }

  void start_timer() noexcept { profiler_.start_timer(); }
  void stop_timer() noexcept { profiler_.stop_timer(); }
  double get_time_ms() { return profiler_.get_time_ms(); }
  std::optional<double> try_get_time_ms() { return profiler_.try_get_time_ms(); }

  [[nodiscard]] ScopedRegion region(RegionName name, Work work = {}) {
    return profiler_.region(name, work);
  }
  void push_region(RegionName name, Work work = {}) { profiler_.push_region(name, work); }
  void pop_region() noexcept { profiler_.pop_region(); }

  void add_work(Work work) noexcept { profiler_.add_work(work); }
  template <class Number = int>
  void count(RegionName counter, Number amount = 1) noexcept {
    profiler_.count(counter, amount);
  }
  [[nodiscard]] Span span(RegionName name, Work work = {}) noexcept {
    return profiler_.span(name, work);
  }

  void wait_for(const Lane& lane) { profiler_.wait_for(lane); }

  Profile profile() { return profiler_.profile(); }
  void reset_profile() { profiler_.reset(); }

  /// For laptime's own libraries.
  detail::Device& device() const noexcept { return *device_; }

 protected:
  Executor(ExecutorKind kind, std::unique_ptr<detail::Device> device);

 private:
  ExecutorKind kind_;
  std::unique_ptr<detail::Device> device_;
  Profiler profiler_;  // After the device, so that its events go before the stream.
};

/// The CPU, through OpenMP.
class LAPTIME_EXPORT HostExecutor final : public Executor {
 public:
  /// Always succeeds.
  static std::shared_ptr<HostExecutor> create();

 private:
  explicit HostExecutor(std::unique_ptr<detail::Device> device);
};

/// A stream on a GPU. Both create() calls throw DeviceError if the backend is not built or has
/// no such device.
template <ExecutorKind Kind, class Stream>
class LAPTIME_EXPORT GpuExecutor final : public Executor {
 public:
  /// Owns a blocking stream, so that work on the default stream falls inside its spans.
  static std::shared_ptr<GpuExecutor> create(int device = 0);

  /// Borrows `stream`, which must belong to `device`. Null is the legacy default stream.
  static std::shared_ptr<GpuExecutor> create(int device, Stream stream);

  /// Throws DeviceError after close().
  Stream stream() const;

 private:
  explicit GpuExecutor(std::unique_ptr<detail::Device> device);
};

using CudaExecutor = GpuExecutor<ExecutorKind::cuda, CUstream_st*>;
using HipExecutor = GpuExecutor<ExecutorKind::hip, ihipStream_t*>;

extern template class LAPTIME_EXPORT GpuExecutor<ExecutorKind::cuda, CUstream_st*>;
extern template class LAPTIME_EXPORT GpuExecutor<ExecutorKind::hip, ihipStream_t*>;

}  // namespace laptime
