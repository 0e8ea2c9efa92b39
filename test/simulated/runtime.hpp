#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

/// A GPU runtime without a GPU, linked in place of cudart and amdhip64. Time is virtual and passes
/// only when a call costs some, a wait needs some, or a test says so. Streams are asynchronous in
/// time, while data moves at once. Any use of a dead handle aborts the process.
namespace laptime::simulated {

using Nanoseconds = std::int64_t;

Nanoseconds now();
void advance(Nanoseconds time);
inline Nanoseconds from_ms(double ms) { return std::llround(ms * 1e6); }

[[noreturn]] void die(std::string_view why);

/// The codes that both vendors share.
enum Code : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  unloading = 4,
  insufficient_driver = 35,
  no_device = 100,
  invalid_device = 101,
  invalid_handle = 400,
  not_ready = 600,
  launch_failure = 719,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  unknown = 999
};

enum class Flavor { cuda, hip6, hip7 };
enum class CaptureMode { global, thread_local_only, relaxed };
enum class CaptureStatus { none, active, invalidated };

using Handle = void*;

/// What calls and work take. By default only work does, which makes expected times exact.
struct Costs {
  Nanoseconds record = 0;
  Nanoseconds record_on_device = 0;
  Nanoseconds launch = 0;
  Nanoseconds read = 0;  ///< A query or an elapsed time.
  Nanoseconds kernel_latency = 2000;
  double bytes_per_ns = 1000;
  double device_clock_drift = 0;  ///< 1e-4 runs 100 ppm fast.
  double link_bytes_per_ns = 0;   ///< Of pinned memory, and twice that of other; 0 is bytes_per_ns.
  double cache_bytes_per_ns = 4000;
  double fp64_flops_per_ns = 10'000;
  double fp32_flops_per_ns = 20'000;
};

/// The flags of EventCreateWithFlags. Only HIP has the last.
enum EventFlag : unsigned {
  blocking_sync = 1,
  disable_timing = 2,
  disable_system_fence = 0x20000000
};

struct Graph {
  std::size_t nodes = 0;
  Nanoseconds duration = 0;  ///< Of its longest path.
};

/// What a call puts on a stream.
struct Job {
  enum class Kind { kernel, copy_to_device, copy_to_host, copy_on_device };

  Kind kind = Kind::kernel;
  Nanoseconds duration = 0;
  const char* symbol = "";  ///< Of a kernel.
  std::size_t bytes = 0;    ///< Of a copy.
};

/// Sees each call as a tracer does, on the calling thread and under the runtime's lock.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void call_begins() = 0;
  virtual void job_queued(const Job& job, int device, std::uint32_t stream, Nanoseconds start) = 0;
  virtual void call_ends(std::string_view function) = 0;
};

/// A call of cudaProfilerStart or cudaProfilerStop.
struct ProfilerSwitch {
  bool on = false;
  int device = 0;
  Nanoseconds time = 0;
  CaptureMode mode = CaptureMode::global;  ///< Of the calling thread.
};

class Runtime {
 public:
  static constexpr int devices = 2;
  static constexpr std::size_t cache_bytes = std::size_t{1} << 20;
  static constexpr std::size_t memory_bytes = std::size_t{256} << 20;

  explicit Runtime(Flavor flavor) { reset(flavor); }

  // For tests.

  /// Forgets all handles, counts and faults, on every thread.
  void reset(Flavor flavor);
  Flavor flavor() const { return flavor_; }
  Costs costs;
  int visible_devices = devices;  ///< What GetDeviceCount says.
  int hip_version = 0;            ///< What RuntimeGetVersion says.
  std::string architecture;       ///< HIP's gcnArchName.

  /// Calls since reset(): of one function such as "EventRecord", or of all.
  std::size_t calls(std::string_view function = {});
  std::size_t waits() { return calls("EventSynchronize") + calls("StreamSynchronize"); }
  std::size_t live_events();
  std::size_t live_fenceless_events();
  CaptureMode capture_mode();  ///< Of this thread.
  std::size_t live_handles();  ///< Events, streams, allocations and retained contexts.
  int device_of_events();      ///< -1 unless all live events belong to one.
  bool has_touched(int device);

  void fail_next(std::string_view function, Code code);
  /// Every later call gives `code`: a faulted kernel, an unloaded runtime or a missing driver.
  void fail_always(Code code);
  void falsify_next_elapsed(float milliseconds);
  /// Runs inside each EventSynchronize, before any time passes.
  std::function<void()> while_waiting;
  /// Runs inside each ThreadExchangeStreamCaptureMode, while the old mode holds.
  std::function<void()> before_mode_changes;
  Observer* observer = nullptr;
  std::vector<ProfilerSwitch> profiler_switches;

  // The runtime's functions, without their prefix.

  Code last_error(bool clear);
  Code version(int& number);
  Code device_count(int& count);
  Code check_device(const char* function, int device);
  Code get_device(int& device);
  Code set_device(int device);
  Code switch_profiler(bool on);
  Code allocate(void*& memory, std::size_t bytes);
  Code free(void* memory);
  Code pin(const void* memory);
  Code unpin(const void* memory);
  Code copy(void* to, const void* from, std::size_t bytes, bool to_device, bool from_device,
            Handle stream);
  /// `body` runs at once, unless the stream is capturing.
  Code launch(Handle stream, Nanoseconds duration, const std::function<void()>& body = {},
              const char* symbol = "kernel");
  Code launch_graph(Handle stream, const Graph& graph);
  Nanoseconds kernel_time(std::size_t bytes) const;

  // CUDA's contexts, of which there are only the primary ones. The driver's calls keep their "cu".

  Code init_device(int device);
  /// The device whose context is current on this thread, if one is.
  std::optional<int> current_context();
  Code get_driver_device(int device);
  Code retain_context(int device);
  Code release_context(int device);
  Code push_context(int device);
  Code pop_context();

  Code create_stream(Handle& stream, bool is_blocking);
  Code destroy_stream(Handle stream);
  Code synchronize_stream(Handle stream);

  Code create_event(Handle& event, unsigned flags = 0);
  Code destroy_event(Handle event);
  Code record(Handle event, Handle stream);
  Code wait_event(Handle stream, Handle event, unsigned flags);
  Code query(Handle event);
  Code synchronize_event(Handle event);
  Code elapsed(float& milliseconds, Handle start, Handle stop);

  Code begin_capture(Handle stream, CaptureMode mode);
  Code end_capture(Handle stream, Graph& graph);
  Code capture_status(Handle stream, CaptureStatus& status);
  Code exchange_capture_mode(CaptureMode& mode);

 private:
  /// What the streams in one capture share.
  struct Capture {
    Handle origin = nullptr;
    CaptureStatus status = CaptureStatus::active;
    CaptureMode mode = CaptureMode::global;
    std::thread::id thread;
    Graph graph;
  };

  /// A place in a capture: the nodes that come before it, and when the last of them ends.
  struct CapturePoint {
    std::shared_ptr<Capture> capture;
    std::set<std::size_t> nodes_before;
    Nanoseconds time = 0;
  };

  struct Stream {
    int device = 0;
    bool is_blocking = true;
    bool is_legacy = false;
    Nanoseconds busy_until = 0;
    CapturePoint captured;

    CaptureStatus capture() const {
      return captured.capture != nullptr ? captured.capture->status : CaptureStatus::none;
    }
    void ruin_capture() const { captured.capture->status = CaptureStatus::invalidated; }
  };

  struct Event {
    int device = 0;
    std::optional<Nanoseconds> completes_at;
    Handle stream = nullptr;
    unsigned flags = 0;
    CapturePoint captured;  ///< Has no capture unless the last record was inside one.
  };

  struct ThreadState {
    unsigned generation;
    Code last_error;
    int device;
    CaptureMode capture_mode;
    std::array<Handle, devices> own_streams;
    bool has_context;
  };

  /// Counts the call, applies injected faults, runs `body` and keeps the last error.
  template <class Body>
  Code call(std::string_view function, Body body) {
    const std::lock_guard lock(mutex_);
    const Code injected = enter(function);
    return leave(function, injected != success ? injected : body());
  }
  Code enter(std::string_view function);
  Code leave(std::string_view function, Code code);

  /// As call(), but the driver keeps no last error.
  Code driver_call(std::string_view function, const std::function<void()>& body);
  void bind_context_for(std::string_view function);

  ThreadState& this_thread() const;
  Handle new_handle();
  Handle resolve(Handle stream);
  Stream& stream_of(Handle stream);
  Event& event_of(Handle event);
  bool owns(const void* memory, std::size_t bytes) const;
  Code implicit_capture_conflict(const Stream& stream, bool ruins);
  Code refuse_if_unsafe();
  Code check_readable(const Event& event);
  Nanoseconds next_start(const Stream& stream) const;
  Code enqueue(Handle stream, const Job& job, const std::function<void()>& body);

  std::recursive_mutex mutex_;
  Flavor flavor_ = Flavor::cuda;
  unsigned generation_ = 0;
  std::uintptr_t last_handle_ = 0x1000;
  std::map<std::string_view, std::size_t> calls_;
  std::map<std::string_view, Code> next_failures_;
  Code lasting_failure_ = success;
  std::optional<float> false_elapsed_;
  std::array<bool, devices> touched_{};
  std::array<std::size_t, devices> retained_contexts_{};
  std::array<Handle, devices> legacy_streams_{};
  std::size_t created_streams_ = 0;
  std::unordered_map<Handle, Stream> streams_;
  std::unordered_map<Handle, Event> events_;
  std::map<const char*, std::size_t> allocations_;
  std::set<const void*> pinned_;
};

/// Never destroyed, like the real ones as far as a program can tell.
Runtime& cuda();
Runtime& hip();

}  // namespace laptime::simulated
