#include "simulated/cupti.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace laptime::simulated {
namespace {

namespace records = test::cupti_records;

constexpr std::size_t records_per_delivery = 1000;

/// Far from the origin of every other clock.
std::uint64_t on_cupti_clock(Nanoseconds time) {
  return 1'234'567'890'000'000'000 + static_cast<std::uint64_t>(time);
}

template <class Record>
Record queued_work(CUpti_ActivityKind kind, std::uint32_t id, Nanoseconds start, const Job& job,
                   int device, std::uint32_t stream) {
  auto record =
      records::timed<Record>(kind, id, on_cupti_clock(start), on_cupti_clock(start + job.duration));
  record.deviceId = static_cast<std::uint32_t>(device);
  record.streamId = stream;
  return record;
}

/// Work that is still running loses its times. Says whether it had finished.
template <class Record>
bool keep_times_if_finished(Record& record) {
  if (record.end <= on_cupti_clock(now())) return true;
  record.start = record.end = 0;
  return false;
}

bool keep_times_if_finished(records::Marker& /*record*/) { return true; }
bool keep_times_if_finished(records::Tie& /*record*/) { return true; }

/// Plain data, since ids are still popped after thread-local objects have been destroyed.
struct ExternalIds {
  std::array<std::uint64_t, 8> ids;
  std::size_t depth;
};
thread_local std::array<ExternalIds, CUPTI_EXTERNAL_CORRELATION_KIND_SIZE> external_ids;

}  // namespace

Cupti& cupti() {
  static auto* const instance = new Cupti;
  return *instance;
}

void Cupti::reset() {
  const std::lock_guard lock(mutex_);
  calls_ = kernels_to_drop_ = dropped_ = 0;
  next_failures_.clear();
  is_subscribed_ = false;
  thread_id_type_ = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
  enabled_.clear();
  held_.clear();
  held_buffer_ = {};
  launch_delay_ = 0;
}

void Cupti::fail_next(std::string_view function, CUptiResult result) {
  const std::lock_guard lock(mutex_);
  next_failures_[function] = result;
}

void Cupti::drop_next_kernels(std::size_t count) {
  const std::lock_guard lock(mutex_);
  kernels_to_drop_ = count;
}

void Cupti::delay_next_launch(Nanoseconds time) {
  const std::lock_guard lock(mutex_);
  launch_delay_ = time;
}

void Cupti::hold_buffer(std::uint8_t* buffer, std::size_t size) {
  const std::lock_guard lock(mutex_);
  held_buffer_ = {buffer, size};
}

void Cupti::deliver_work_early() {
  const std::lock_guard lock(mutex_);
  const auto others = std::stable_partition(held_.begin(), held_.end(), [](const Record& record) {
    return std::holds_alternative<records::Kernel>(record) ||
           std::holds_alternative<records::Copy>(record);
  });
  const std::vector<Record> later(others, held_.end());
  held_.erase(others, held_.end());
  deliver(false);
  held_.insert(held_.end(), later.begin(), later.end());
}

std::size_t Cupti::calls() {
  const std::lock_guard lock(mutex_);
  return calls_;
}

bool Cupti::is_released() {
  const std::lock_guard lock(mutex_);
  const auto is_empty = [](const ExternalIds& stack) { return stack.depth == 0; };
  return std::all_of(external_ids.begin(), external_ids.end(), is_empty) && !is_subscribed_ &&
         enabled_.empty() && held_.empty() &&
         thread_id_type_ == CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
}

template <class Body>
CUptiResult Cupti::call(std::string_view function, Body body) {
  const std::lock_guard lock(mutex_);
  ++calls_;
  const auto failure = next_failures_.find(function);
  if (failure != next_failures_.end()) return next_failures_.extract(failure).mapped();
  return body();
}

CUptiResult Cupti::get_version(std::uint32_t& number) {
  return call("GetVersion", [&] {
    number = version;
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::subscribe() {
  return call("Subscribe", [&] {
    if (cuda().observer != this) cuda().observer = this;  // For programs with no test fixture.
    return std::exchange(is_subscribed_, true) ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                               : CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::unsubscribe() {
  return call("Unsubscribe", [&] {
    if (!std::exchange(is_subscribed_, false)) die("unsubscribed from CUPTI twice");
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::get_thread_id_type(CUpti_ActivityThreadIdType& type) {
  return call("GetThreadIdType", [&] {
    type = thread_id_type_;
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::set_thread_id_type(CUpti_ActivityThreadIdType type) {
  return call("SetThreadIdType", [&] {
    if (!enabled_.empty()) die("changed CUPTI's thread numbers during a trace");
    thread_id_type_ = type;
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::register_callbacks(CUpti_BuffersCallbackRequestFunc request,
                                      CUpti_BuffersCallbackCompleteFunc complete) {
  return call("ActivityRegisterCallbacks", [&] {
    request_ = request;
    complete_ = complete;
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::enable(CUpti_ActivityKind kind) {
  return call("ActivityEnable", [&] {
    if (!is_subscribed_ || request_ == nullptr) die("enabled records before claiming CUPTI");
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL) die("enabled the records that serialise kernels");
    enabled_.insert(kind);
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::disable(CUpti_ActivityKind kind) {
  return call("ActivityDisable", [&] {
    enabled_.erase(kind);
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::flush(bool is_forced) {
  return call("ActivityFlushAll", [&] {
    deliver(is_forced);
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::take_dropped(std::size_t& count) {
  return call("ActivityGetNumDroppedRecords", [&] {
    count = std::exchange(dropped_, 0);
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::push_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t id) {
  return call("ActivityPushExternalCorrelationId", [&] {
    ExternalIds& stack = external_ids.at(kind);
    if (stack.depth == stack.ids.size()) die("kept pushing external ids without popping them");
    stack.ids[stack.depth++] = id;
    return CUPTI_SUCCESS;
  });
}

CUptiResult Cupti::pop_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t& id) {
  return call("ActivityPopExternalCorrelationId", [&] {
    ExternalIds& stack = external_ids.at(kind);
    if (stack.depth == 0) return CUPTI_ERROR_QUEUE_EMPTY;
    id = stack.ids[--stack.depth];
    return CUPTI_SUCCESS;
  });
}

const char* Cupti::callback_name(std::uint32_t id) {
  const std::lock_guard lock(names_mutex_);
  for (const auto& [name, number] : call_names_) {
    if (number == id) return name.c_str();
  }
  return nullptr;
}

std::uint64_t Cupti::timestamp() {
  // On a real clock, no call shares an instant with a reading.
  advance(1);
  const std::uint64_t time = on_cupti_clock(now());
  advance(1);
  return time;
}

std::size_t Cupti::record_size(CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return sizeof(records::Call);
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return sizeof(records::Kernel);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(records::Copy);
    case CUPTI_ACTIVITY_KIND_MARKER:
      return sizeof(records::Marker);
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
      return sizeof(records::Tie);
    default:
      return 0;
  }
}

std::uint32_t Cupti::thread_id() const {
  return thread_id_type_ == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM
             ? static_cast<std::uint32_t>(syscall(SYS_gettid))
             : static_cast<std::uint32_t>(pthread_self());
}

void Cupti::add_marker(CUpti_ActivityFlag flag, const char* name) {
  thread_local std::vector<std::uint32_t> open_ranges;
  const std::lock_guard lock(mutex_);
  std::uint32_t id = ++last_marker_id_;
  if (flag == CUPTI_ACTIVITY_FLAG_MARKER_START) open_ranges.push_back(id);
  if (flag == CUPTI_ACTIVITY_FLAG_MARKER_END) {
    if (open_ranges.empty()) die("popped an NVTX range that was not pushed");
    id = open_ranges.back();
    open_ranges.pop_back();
  }
  if (!is_enabled(CUPTI_ACTIVITY_KIND_MARKER)) return;
  const char* kept = name != nullptr ? marker_names_.insert(name).first->c_str() : nullptr;
  held_.emplace_back(records::marker(flag, id, timestamp(), thread_id(), kept));
}

void Cupti::call_begins() {
  const std::lock_guard lock(mutex_);
  ++last_call_id_;
  call_start_ = now();
  if (!enabled_.empty()) advance(traced_call_cost);
}

void Cupti::job_queued(const Job& job, int device, std::uint32_t stream, Nanoseconds start) {
  const std::lock_guard lock(mutex_);
  if (job.kind != Job::Kind::kernel) {
    if (!is_enabled(CUPTI_ACTIVITY_KIND_MEMCPY)) return;
    auto copy = queued_work<records::Copy>(CUPTI_ACTIVITY_KIND_MEMCPY, last_call_id_, start, job,
                                           device, stream);
    copy.bytes = job.bytes;
    copy.copyKind = job.kind == Job::Kind::copy_to_device ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                    : job.kind == Job::Kind::copy_to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                                          : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
    held_.emplace_back(copy);
    return;
  }
  if (!is_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) return;
  advance(std::exchange(launch_delay_, 0));
  if (kernels_to_drop_ > 0) {
    --kernels_to_drop_;
    ++dropped_;
    return;
  }
  auto kernel = queued_work<records::Kernel>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, last_call_id_,
                                             start, job, device, stream);
  kernel.name = job.symbol;
  kernel.gridX = kernel.gridY = kernel.gridZ = kernel.blockX = kernel.blockY = kernel.blockZ = 1;
  kernel.registersPerThread = 16;
  held_.emplace_back(kernel);
}

void Cupti::call_ends(std::string_view function) {
  const std::lock_guard lock(mutex_);
  if (enabled_.empty()) return;
  if (function.rfind("cu", 0) == 0) {
    return add_call(CUPTI_ACTIVITY_KIND_DRIVER, std::string(function), call_start_, now());
  }
  add_call(CUPTI_ACTIVITY_KIND_RUNTIME, "cuda" + std::string(function) + "_v3020", call_start_,
           now());
  // Traces of CUDA 13 show this question for each launch, and no cuLaunchKernel.
  const char* in_driver = function == "LaunchKernel"        ? "cuKernelGetName"
                          : function == "StreamSynchronize" ? "cuStreamSynchronize"
                          : function == "GetDevice"         ? "cuCtxGetCurrent"
                                                            : nullptr;
  if (in_driver != nullptr)
    add_call(CUPTI_ACTIVITY_KIND_DRIVER, in_driver, call_start_ + 1, now() - 1);
  if (held_.size() >= records_per_delivery) deliver(false);
}

void Cupti::add_call(CUpti_ActivityKind kind, const std::string& name, Nanoseconds start,
                     Nanoseconds end) {
  if (!is_enabled(kind)) return;
  for (std::size_t index = 0; index < external_ids.size(); ++index) {
    const ExternalIds& stack = external_ids[index];
    if (stack.depth == 0 || !is_enabled(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION)) continue;
    held_.emplace_back(records::tie(static_cast<CUpti_ExternalCorrelationKind>(index),
                                    stack.ids[stack.depth - 1], last_call_id_));
  }
  auto record = records::timed<records::Call>(kind, last_call_id_, on_cupti_clock(start),
                                              on_cupti_clock(end));
  record.threadId = thread_id();
  const std::lock_guard lock(names_mutex_);
  record.cbid = call_names_.try_emplace(name, call_names_.size() + 1).first->second;
  held_.emplace_back(record);
}

void Cupti::deliver(bool is_forced) {
  if (held_.empty()) return;
  std::uint8_t* buffer = std::exchange(held_buffer_.first, nullptr);
  std::size_t size = held_buffer_.second;
  std::size_t most_records = 0;
  if (buffer == nullptr) request_(&buffer, &size, &most_records);
  if (buffer == nullptr || reinterpret_cast<std::uintptr_t>(buffer) % 8 != 0)
    die("gave CUPTI no usable buffer");
  std::size_t used = 0;
  std::vector<Record> unfinished;
  std::reverse(held_.begin(), held_.end());
  for (const Record& held : held_) {
    std::visit(
        [&](auto record) {
          if (!keep_times_if_finished(record) && !is_forced) {
            unfinished.push_back(held);
          } else if (used + sizeof record > size) {
            ++dropped_;
          } else {
            std::memcpy(buffer + used, &record, sizeof record);
            used += sizeof record;
          }
        },
        held);
  }
  held_ = std::move(unfinished);
  std::thread(complete_, nullptr, 0, buffer, size, used).join();
}

}  // namespace laptime::simulated
