#include "backends/backends.hpp"

namespace laptime {
namespace {

template <class Kind>
std::shared_ptr<Executor> create_as(int number) {
  return Kind::create(number);
}

std::shared_ptr<Executor> create_host(int /*number*/) { return HostExecutor::create(); }

// Executor::create() tries the GPU backends in this order.
constexpr detail::Backend backends[] = {
    {ExecutorKind::host, "host", "host", &detail::host::device_calls, create_host, nullptr},
    {ExecutorKind::cuda, "cuda", "CUDA", LAPTIME_HAS_CUDA ? &detail::cuda::device_calls : nullptr,
     create_as<CudaExecutor>, detail::cupti::start_tracer},
    {ExecutorKind::hip, "hip", "HIP", LAPTIME_HAS_HIP ? &detail::hip::device_calls : nullptr,
     create_as<HipExecutor>, nullptr}};

const detail::DeviceCalls& calls_of(ExecutorKind kind) {
  const detail::Backend& backend = detail::backend_of(kind);
  if (backend.calls != nullptr) return *backend.calls;
  throw DeviceError(std::string("laptime was built without ") + backend.display_name);
}

}  // namespace

const detail::Backend& detail::backend_of(ExecutorKind kind) noexcept {
  for (const Backend& backend : backends) {
    if (backend.kind == kind) return backend;
  }
  return backends[0];
}

std::unique_ptr<detail::Tracer> detail::start_tracer(ExecutorKind kind, int number,
                                                     ActivityLog* log) {
  const Backend& backend = backend_of(kind);
  if (backend.start_tracer == nullptr) {
    throw TracingUnavailable(backend.display_name +
                             std::string(" kernel records are not implemented"));
  }
  return backend.start_tracer(log, [calls = backend.calls, number](const auto& into_tool) {
    calls->run_beside_captures(number, into_tool);
  });
}

std::vector<ExecutorKind> executor_kinds() {
  std::vector<ExecutorKind> kinds;
  for (const detail::Backend& backend : backends) kinds.push_back(backend.kind);
  return kinds;
}

const char* to_string(ExecutorKind kind) noexcept { return detail::backend_of(kind).name; }

std::vector<DeviceInfo> list_devices(ExecutorKind kind) { return calls_of(kind).list(); }

std::shared_ptr<Executor> Executor::create() {
  std::vector<std::string> passed_over;
  return create(passed_over);
}

std::shared_ptr<Executor> Executor::create(std::vector<std::string>& passed_over) {
  for (const ExecutorKind kind : executor_kinds()) {
    if (kind == ExecutorKind::host) continue;
    try {
      return create(kind, calls_of(kind).current_device());
    } catch (const DeviceError& error) {
      passed_over.emplace_back(error.what());
    }
  }
  return HostExecutor::create();
}

std::shared_ptr<Executor> Executor::create(ExecutorKind kind, int number) {
  return detail::backend_of(kind).create(number);
}

HostExecutor::HostExecutor(std::unique_ptr<detail::Device> device)
    : Executor(ExecutorKind::host, std::move(device)) {}

template <ExecutorKind Kind, class Stream>
GpuExecutor<Kind, Stream>::GpuExecutor(std::unique_ptr<detail::Device> device)
    : Executor(Kind, std::move(device)) {}

std::shared_ptr<HostExecutor> HostExecutor::create() {
  return std::shared_ptr<HostExecutor>(new HostExecutor(calls_of(ExecutorKind::host).open(0, {})));
}

template <ExecutorKind Kind, class Stream>
std::shared_ptr<GpuExecutor<Kind, Stream>> GpuExecutor<Kind, Stream>::create(int device) {
  return std::shared_ptr<GpuExecutor>(new GpuExecutor(calls_of(Kind).open(device, std::nullopt)));
}

template <ExecutorKind Kind, class Stream>
std::shared_ptr<GpuExecutor<Kind, Stream>> GpuExecutor<Kind, Stream>::create(int device,
                                                                             Stream stream) {
  return std::shared_ptr<GpuExecutor>(
      new GpuExecutor(calls_of(Kind).open(device, static_cast<void*>(stream))));
}

template <ExecutorKind Kind, class Stream>
Stream GpuExecutor<Kind, Stream>::stream() const {
  return static_cast<Stream>(device().stream());
}

template class GpuExecutor<ExecutorKind::cuda, CUstream_st*>;
template class GpuExecutor<ExecutorKind::hip, ihipStream_t*>;

}  // namespace laptime
