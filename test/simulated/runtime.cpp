// Runtime: time, errors, devices and memory.

#include "simulated/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <numeric>
#include <utility>

namespace laptime::simulated {
namespace {

std::atomic<Nanoseconds> virtual_time{1'000'000};

}  // namespace

Nanoseconds now() { return virtual_time; }

void advance(Nanoseconds time) { virtual_time += std::max<Nanoseconds>(time, 0); }

void die(std::string_view why) {
  std::cerr << "simulated runtime: " << why << std::endl;
  std::abort();
}

Runtime& cuda() {
  static auto* const runtime = new Runtime(Flavor::cuda);
  return *runtime;
}

Runtime& hip() {
  static auto* const runtime = new Runtime(Flavor::hip7);
  return *runtime;
}

void Runtime::reset(Flavor flavor) {
  const std::lock_guard lock(mutex_);
  flavor_ = flavor;
  ++generation_;
  costs = {};
  visible_devices = devices;
  hip_version = flavor == Flavor::hip6 ? 60'241'134 : 70'051'831;
  architecture = "gfx90a:sramecc+:xnack-";
  while_waiting = nullptr;
  before_mode_changes = nullptr;
  observer = nullptr;
  profiler_switches.clear();
  calls_.clear();
  pinned_.clear();
  next_failures_.clear();
  lasting_failure_ = success;
  false_elapsed_.reset();
  touched_ = {};
  retained_contexts_ = {};
  created_streams_ = 0;
  streams_.clear();
  events_.clear();
  allocations_.clear();
  for (int device = 0; device < devices; ++device) {
    Stream& legacy = streams_[legacy_streams_[device] = new_handle()];
    legacy.device = device;
    legacy.is_legacy = true;
  }
}

Runtime::ThreadState& Runtime::this_thread() const {
  thread_local std::array<ThreadState, 2> by_vendor{};
  ThreadState& state = by_vendor[flavor_ == Flavor::cuda ? 0 : 1];
  if (state.generation != generation_)
    state = {generation_, success, 0, CaptureMode::global, {}, false};
  return state;
}

Handle Runtime::new_handle() {
  return reinterpret_cast<Handle>(last_handle_ += 16);  // NOLINT(performance-no-int-to-ptr)
}

Code Runtime::enter(std::string_view function) {
  ++calls_[function];
  if (observer != nullptr) observer->call_begins();
  if (flavor_ == Flavor::cuda) bind_context_for(function);
  const auto failure = next_failures_.find(function);
  if (failure != next_failures_.end()) return next_failures_.extract(failure).mapped();
  return lasting_failure_;
}

Code Runtime::leave(std::string_view function, Code code) {
  const bool is_not_an_error = code == success || (code == not_ready && function == "EventQuery");
  if (flavor_ == Flavor::hip6 || !is_not_an_error) this_thread().last_error = code;
  if (observer != nullptr) observer->call_ends(function);
  return code;
}

Code Runtime::last_error(bool clear) {
  const std::lock_guard lock(mutex_);
  const std::string_view function = clear ? "GetLastError" : "PeekAtLastError";
  ++calls_[function];
  if (observer != nullptr) {
    observer->call_begins();
    observer->call_ends(function);
  }
  const Code code = this_thread().last_error;
  // A fault, like a missing driver, comes back however often it is cleared.
  if (clear && code != lasting_failure_) this_thread().last_error = success;
  return code;
}

std::size_t Runtime::calls(std::string_view function) {
  const std::lock_guard lock(mutex_);
  std::size_t total = 0;
  for (const auto& [name, count] : calls_)
    total += function.empty() || name == function ? count : 0;
  return total;
}

std::size_t Runtime::live_events() {
  const std::lock_guard lock(mutex_);
  return events_.size();
}

std::size_t Runtime::live_handles() {
  const std::lock_guard lock(mutex_);
  return std::accumulate(retained_contexts_.begin(), retained_contexts_.end(),
                         events_.size() + created_streams_ + allocations_.size() + pinned_.size());
}

bool Runtime::has_touched(int device) {
  const std::lock_guard lock(mutex_);
  return touched_.at(device);
}

void Runtime::fail_next(std::string_view function, Code code) {
  const std::lock_guard lock(mutex_);
  next_failures_[function] = code;
}

void Runtime::fail_always(Code code) {
  const std::lock_guard lock(mutex_);
  lasting_failure_ = code;
}

Code Runtime::version(int& number) {
  return call("RuntimeGetVersion", [&] {
    number = hip_version;
    return success;
  });
}

Code Runtime::device_count(int& count) {
  return call("GetDeviceCount", [&] {
    count = visible_devices;
    return success;
  });
}

Code Runtime::check_device(const char* function, int device) {
  return call(function, [&] { return device >= 0 && device < devices ? success : invalid_device; });
}

Code Runtime::get_device(int& device) {
  return call("GetDevice", [&] {
    device = this_thread().device;
    return success;
  });
}

Code Runtime::set_device(int device) {
  const std::lock_guard lock(mutex_);
  const Code code = check_device("SetDevice", device);
  if (code == success) touched_[this_thread().device = device] = this_thread().has_context = true;
  return code;
}

/// Nearly any call gives a thread without a context that of its current device.
void Runtime::bind_context_for(std::string_view function) {
  for (const std::string_view needs_none :
       {"GetDevice", "GetDeviceCount", "GetDeviceProperties", "InitDevice", "SetDevice"}) {
    if (function == needs_none) return;
  }
  if (function.rfind("cu", 0) == 0) return;
  touched_[this_thread().device] = this_thread().has_context = true;
}

Code Runtime::driver_call(std::string_view function, const std::function<void()>& body) {
  const std::lock_guard lock(mutex_);
  const Code injected = enter(function);
  if (injected == success) body();
  if (observer != nullptr) observer->call_ends(function);
  return injected;
}

Code Runtime::init_device(int device) {
  return call("InitDevice", [&] {
    touched_.at(device) = true;
    return success;
  });
}

std::optional<int> Runtime::current_context() {
  const std::lock_guard lock(mutex_);
  return this_thread().has_context ? std::optional(this_thread().device) : std::nullopt;
}

Code Runtime::get_driver_device(int device) {
  return driver_call("cuDeviceGet", [&] {
    if (device < 0 || device >= devices) die("asked the driver for a missing device");
  });
}

Code Runtime::retain_context(int device) {
  return driver_call("cuDevicePrimaryCtxRetain", [&] {
    if (!touched_.at(device)) die("retained a context that its release would destroy");
    ++retained_contexts_.at(device);
  });
}

Code Runtime::release_context(int device) {
  return driver_call("cuDevicePrimaryCtxRelease_v2", [&] {
    if (retained_contexts_.at(device)-- == 0) die("released a context twice");
  });
}

Code Runtime::push_context(int device) {
  return driver_call("cuCtxPushCurrent_v2", [&] {
    if (std::exchange(this_thread().has_context, true)) die("only one context can be pushed");
    this_thread().device = device;
  });
}

Code Runtime::pop_context() {
  return driver_call("cuCtxPopCurrent_v2", [&] {
    if (!std::exchange(this_thread().has_context, false)) die("popped a context twice");
    this_thread().device = 0;
  });
}

Code Runtime::switch_profiler(bool on) {
  return call(on ? "ProfilerStart" : "ProfilerStop", [&] {
    profiler_switches.push_back({on, this_thread().device, now(), this_thread().capture_mode});
    return success;
  });
}

Code Runtime::allocate(void*& memory, std::size_t bytes) {
  return call("Malloc", [&] {
    if (const Code refusal = refuse_if_unsafe()) return refusal;
    if (bytes > memory_bytes) return out_of_memory;
    touched_[this_thread().device] = true;
    auto* block = new char[bytes];
    std::memset(block, 0xFF, bytes);  // NaN, should anything read it before writing.
    allocations_[block] = bytes;
    memory = block;
    return success;
  });
}

Code Runtime::free(void* memory) {
  const std::lock_guard lock(mutex_);
  if (allocations_.erase(static_cast<char*>(memory)) == 0)
    die("freed memory that is not allocated");
  delete[] static_cast<char*>(memory);
  return call("Free", [] { return success; });
}

Code Runtime::pin(const void* memory) {
  return call("HostRegister", [&] {
    if (const Code refusal = refuse_if_unsafe()) return refusal;
    pinned_.insert(memory);
    return success;
  });
}

Code Runtime::unpin(const void* memory) {
  const std::lock_guard lock(mutex_);
  if (pinned_.erase(memory) == 0) die("unpinned memory that is not pinned");
  return call("HostUnregister", [] { return success; });
}

bool Runtime::owns(const void* memory, std::size_t bytes) const {
  const auto* first = static_cast<const char*>(memory);
  auto block = allocations_.upper_bound(first);
  if (block == allocations_.begin()) return false;
  --block;
  return !std::less<>{}(block->first + block->second, first + bytes);
}

Code Runtime::copy(void* to, const void* from, std::size_t bytes, bool to_device, bool from_device,
                   Handle stream) {
  return call("MemcpyAsync", [&] {
    if (owns(to, bytes) != to_device || owns(from, bytes) != from_device) {
      die("a copy is out of bounds or has the wrong direction");
    }
    const auto move = [&, to] { std::memmove(to, from, bytes); };
    const Job::Kind kind = !to_device    ? Job::Kind::copy_to_host
                           : from_device ? Job::Kind::copy_on_device
                                         : Job::Kind::copy_to_device;
    Nanoseconds duration = kernel_time(to_device && from_device ? 2 * bytes : bytes);
    if (to_device != from_device && costs.link_bytes_per_ns > 0) {
      const double slowdown = pinned_.count(to_device ? from : to) > 0 ? 1 : 2;
      duration = kernel_time(0) + static_cast<Nanoseconds>(slowdown * static_cast<double>(bytes) /
                                                           costs.link_bytes_per_ns);
    }
    return enqueue(stream, {kind, duration, "", bytes}, std::cref(move));
  });
}

Nanoseconds Runtime::kernel_time(std::size_t bytes) const {
  return costs.kernel_latency +
         static_cast<Nanoseconds>(static_cast<double>(bytes) / costs.bytes_per_ns);
}

}  // namespace laptime::simulated
