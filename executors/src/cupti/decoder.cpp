// The loaded library chooses the version of each record, and new versions only append fields.
// So the oldest structs are read here, whatever the toolkit.

#include "cupti/decoder.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "model/text.hpp"
#include "runtime/tracing/kernel_sums.hpp"
#include "runtime/tracing/nvtx_relay.hpp"

namespace laptime::detail::cupti {
namespace {

constexpr std::size_t most_cached_names = 4096;
constexpr std::size_t most_unsummed = 65'536;
constexpr std::size_t most_late_calls = 65'536;

/// Calls that only ask about state. The runtime and its libraries make several for each launch.
bool is_question(std::string_view name) {
  constexpr std::string_view questions =
      " cuCtxGetApiVersion cuCtxGetCurrent cuCtxGetDevice cuCtxGetId cuDeviceGetAttribute"
      " cuDeviceGetMemPool cuDevicePrimaryCtxGetState cuGetProcAddress cuKernelGetAttribute"
      " cuKernelGetFunction cuKernelGetName cuOccupancyMaxPotentialBlockSize cuPointerGetAttribute"
      " cuStreamGetCaptureInfo cuStreamGetId cuStreamIsCapturing cuStreamQuery"
      " cuThreadExchangeStreamCaptureMode cudaGetDevice cudaGetLastError cudaPeekAtLastError"
      " cudaStreamIsCapturing cudaThreadExchangeStreamCaptureMode ";
  const std::string_view stem = name.substr(0, name.find('_'));  // Without "_v2_ptsz" or the like.
  return questions.find(fmt::format(" {} ", stem)) != std::string_view::npos;
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

template <class Record>
ActivityRecord timed(ActivityKind kind, std::string name, const Record& source) {
  ActivityRecord record;
  record.kind = kind;
  record.name = std::move(name);
  record.id = source.correlationId;
  record.start_ns = static_cast<std::int64_t>(source.start);
  record.end_ns = static_cast<std::int64_t>(source.end);
  return record;
}

template <class Record>
ActivityRecord device_work(ActivityKind kind, std::string name, const Record& source) {
  ActivityRecord record = timed(kind, std::move(name), source);
  record.device = source.deviceId;
  record.stream = source.streamId;
  return record;
}

template <class Record>
ActivityRecord transfer(ActivityKind kind, const char* name, const Record& source) {
  ActivityRecord record = device_work(kind, name, source);
  record.bytes = source.bytes;
  return record;
}

/// CUDA arrays count as device memory.
const char* copy_name(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "[copy host to device]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "[copy device to host]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
      return "[copy device to device]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return "[copy host to host]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return "[copy peer to peer]";
    default:
      return "[copy]";
  }
}

/// Drops the "_v7000" of "cudaLaunchKernel_v7000".
std::string_view without_version(std::string_view name) {
  const std::size_t suffix = name.rfind("_v");
  const bool is_version =
      suffix != std::string_view::npos && suffix + 2 < name.size() &&
      name.find_first_not_of("0123456789", suffix + 2) == std::string_view::npos;
  return is_version ? name.substr(0, suffix) : name;
}

std::string demangle(const char* name) {
  // The demangler also reads types, and would call a C kernel "f" "float".
  if (!starts_with(name, "_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return readable != nullptr ? readable.get() : name;
}

}  // namespace

void Decoder::decode(std::uint8_t* buffer, std::size_t valid_bytes) noexcept {
  if (valid_bytes == 0) return;
  std::uint64_t dropped = 0;
  const auto for_each_record = [&](auto visit) {
    CUpti_Activity* record = nullptr;
    for (;;) {
      const CUptiResult result = cupti_.get_next_record(buffer, valid_bytes, &record);
      if (result != CUPTI_SUCCESS) return result == CUPTI_ERROR_MAX_LIMIT_REACHED;
      try {
        visit(*record);
      } catch (const std::exception&) {
        ++dropped;
      }
    }
  };
  for_each_record([&](const CUpti_Activity& record) { note_tag(record); });
  const bool was_readable = for_each_record([&](const CUpti_Activity& record) { add(record); });
  sum_work_of_known_calls();
  launches_.limit_late_calls(most_late_calls);
  if (dropped > 0 || !was_readable || unsummed_.size() > most_unsummed) {
    settle(dropped, !was_readable);
  }
}

void Decoder::settle(std::uint64_t dropped, bool has_failed) noexcept {
  if (log != nullptr) log->count_lost(dropped, has_failed ? 1 : 0);
  if (feeds_sums) kernel_sums::count_lost(dropped + (has_failed ? 1 : 0) + unsummed_.size());
  unsummed_.clear();
}

void Decoder::note_tag(const CUpti_Activity& record) {
  if (record.kind != CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) return;
  const auto& tie = as<CUpti_ActivityExternalCorrelation>(record);
  if (tie.externalKind != tag_kind) return;
  launches_.note_tag(tie.correlationId, static_cast<CallTag>(tie.externalId));
}

void Decoder::sum_work_of_known_calls() noexcept {
  const auto known = std::partition(unsummed_.begin(), unsummed_.end(), [&](const auto& work) {
    return launches_.find(work.id) == nullptr;
  });
  std::sort(known, unsummed_.end(),
            [](const auto& left, const auto& right) { return left.start_ns < right.start_ns; });
  for (auto work = known; work != unsummed_.end(); ++work) {
    const LaunchCall& launch = *launches_.find(work->id);
    work->thread = launch.thread;
    kernel_sums::add(launch.tag, *work);
  }
  unsummed_.erase(known, unsummed_.end());
}

void Decoder::add(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API:
      return add_call(as<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return add_kernel(as<CUpti_ActivityKernel4>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy>(record);
      return add_work(transfer(ActivityKind::copy, copy_name(copy.copyKind), copy));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP>(record);
      return add_work(transfer(ActivityKind::copy, copy_name(copy.copyKind), copy));
    }
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_work(transfer(ActivityKind::fill, "[fill]", as<CUpti_ActivityMemset>(record)));
    case CUPTI_ACTIVITY_KIND_MARKER:
      return add_marker(as<CUpti_ActivityMarker2>(record));
    default:
      return;  // A tag, or a kind that someone else enabled.
  }
}

void Decoder::add_work(ActivityRecord work, const char* symbol) {
  if (feeds_sums) unsummed_.push_back(work);
  if (log == nullptr) return;
  if (symbol != nullptr && log->options().raw) work.name = symbol;
  log->add(std::move(work));
}

std::string Decoder::name_of(const CUpti_ActivityAPI& call) const {
  if (call.kind == CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API) return "[launch inside the driver]";
  const bool is_runtime = call.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  const char* name = nullptr;
  const CUptiResult result = cupti_.get_callback_name(
      is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, call.cbid, &name);
  if (result == CUPTI_SUCCESS && name != nullptr) return std::string(without_version(name));
  // The driver may be newer than CUPTI.
  return fmt::format("[{} call {}]", is_runtime ? "runtime" : "driver", std::uint32_t{call.cbid});
}

void Decoder::add_call(const CUpti_ActivityAPI& call) {
  const bool is_runtime = call.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  ActivityRecord record = timed(is_runtime ? ActivityKind::runtime_call : ActivityKind::driver_call,
                                name_of(call), call);
  if (record.name.find("GraphLaunch") != std::string::npos) saw_graph_launch_ = true;
  record.thread = call.threadId;
  const LaunchCall& launch = launches_.note_call(record);
  if (log == nullptr) return;
  record.housekeeping = launch.tag == own_call || is_question(record.name);
  log->add(std::move(record));
}

std::string Decoder::kernel_name(const char* mangled) {
  if (mangled == nullptr) return "[kernel]";
  const auto known = demangled_.find(std::string_view(mangled));
  if (known != demangled_.end()) return known->second;
  if (demangled_.size() >= most_cached_names) demangled_.clear();
  return demangled_[mangled] = demangle(mangled);
}

void Decoder::add_kernel(const CUpti_ActivityKernel4& kernel) {
  const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  ActivityRecord record = device_work(ActivityKind::kernel, kernel_name(kernel.name), kernel);
  record.shape = {{size(kernel.gridX), size(kernel.gridY), size(kernel.gridZ)},
                  {size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)},
                  kernel.registersPerThread,
                  size(kernel.staticSharedMemory) + size(kernel.dynamicSharedMemory)};
  add_work(std::move(record), kernel.name);
}

void Decoder::add_marker(const CUpti_ActivityMarker2& marker) {
  const std::string_view domain = marker.domain != nullptr ? marker.domain : "";
  if (log == nullptr || domain == "laptime") return;  // The log has laptime's at first hand.
  const std::uint64_t key = ActivityLog::first_tracer_key + marker.id;
  const auto time_ns = static_cast<std::int64_t>(marker.timestamp);
  if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) != 0) {
    return log->close_range_later(key, time_ns);
  }
  const std::uint32_t thread =
      marker.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? marker.objectId.pt.threadId : 0;
  if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0) {
    log->open_range(key,
                    nvtx_record(ActivityKind::range, marker.domain, marker.name, thread, time_ns));
  } else if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) != 0) {
    log->add(nvtx_record(ActivityKind::mark, marker.domain, marker.name, thread, time_ns));
  }
}

}  // namespace laptime::detail::cupti
