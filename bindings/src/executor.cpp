// Making, finding, switching and destroying executors.

#include "executor.hpp"

#include <algorithm>

#include "engine/forks.hpp"
#include "gpu_module.hpp"
#include "handles.hpp"
#include "runtime/c_interface.hpp"
#include "runtime/process_profiler.hpp"

namespace laptime::bindings {
namespace {

constexpr handles::Of<Executor> living_executors("executor");

std::shared_ptr<Executor> process_executor() {
  static detail::MadeOnce<std::shared_ptr<Executor>> once;
  Profiler& profiler = detail::process_profiler::instance();
  return once.get([&] {
    auto executor = std::make_shared<Executor>(profiler);
    executor->id = handles::reserved_id;
    return executor;
  });
}

std::shared_ptr<Executor> make_executor(int backend, void* stream, int device, const char* label) {
  Identity identity{"host", "host", ""};
  std::unique_ptr<detail::Device> gpu;
  if (backend == LAPTIME_CUDA || backend == LAPTIME_HIP) {
    const std::string vendor = backend == LAPTIME_CUDA ? "cuda" : "hip";
    const detail::DeviceCalls& calls = load_gpu_module(vendor);
    gpu = calls.open(device == LAPTIME_CURRENT_DEVICE ? calls.current_device() : device, stream);
    identity = {vendor + ':' + std::to_string(gpu->number()), vendor, gpu->name()};
  } else if (backend != LAPTIME_HOST) {
    throw InputError("the backend is " + std::to_string(backend) +
                     ", but must be LAPTIME_HOST, LAPTIME_CUDA or LAPTIME_HIP");
  }
  if (label != nullptr && *label != '\0') identity.label = label;
  auto profiler = std::make_unique<Profiler>(identity, gpu ? gpu->make_clock() : nullptr);
  if (gpu) profiler->set_hardware({0, 0, gpu->clock_resolution_ms()});
  return std::make_shared<Executor>(std::move(profiler), std::move(gpu));
}

ProfilingOptions options_from(const laptime_options& given) {
  ProfilingOptions options;
  options.timeline = given.timeline != 0;
  options.timeline_keeps_newest = given.timeline_keeps_newest != 0;
  options.device_time = given.host_times_only == 0;
  if (given.timeline_limit != 0) options.timeline_limit = given.timeline_limit;
  options.overhead_budget = given.overhead_budget;
  return options;
}

}  // namespace

std::shared_ptr<Executor> executor_of(laptime_executor handle) {
  return handle.id == handles::reserved_id ? process_executor() : living_executors.get(handle.id);
}

std::vector<std::shared_ptr<Executor>> executors_of(const laptime_executor* handles,
                                                    std::size_t count) {
  if (count == 0) throw InputError("no executor was given");
  std::vector<std::shared_ptr<Executor>> executors;
  for (std::size_t index = 0; index < count; ++index) {
    std::shared_ptr<Executor> executor = executor_of(not_null(handles, "executors")[index]);
    // Reports sum executors of one label, so its calls would count twice.
    if (std::count(executors.begin(), executors.end(), executor) > 0)
      throw InputError("an executor was given twice");
    executors.push_back(std::move(executor));
  }
  return executors;
}

Profiler* find_and_remember_profiler(laptime_executor handle) noexcept try {
  const detail::KeptErrno kept;
  std::shared_ptr<Executor> executor =
      handle.id == handles::reserved_id ? process_executor() : living_executors.find(handle.id);
  if (executor == nullptr) return nullptr;
  auto& executors = calling_thread().executors;
  return &(executors[handle.id % executors.size()] = std::move(executor))->profiler;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace laptime::bindings

using namespace laptime::bindings;

laptime_executor laptime_process() { return {handles::reserved_id}; }

laptime_status laptime_executor_create(laptime_executor* executor, int backend, void* stream,
                                       int device, const char* label) {
  return with_status(__func__, [&] {
    laptime_executor& handle = cleared(executor, "executor");
    const std::shared_ptr<Executor> made = make_executor(backend, stream, device, label);
    made->id = handle.id = living_executors.add(made);
  });
}

laptime_status laptime_executor_close(laptime_executor executor) {
  return with_status(__func__, [&] { executor_of(executor)->profiler.close(); });
}

laptime_status laptime_executor_destroy(laptime_executor executor) {
  return with_status(__func__, [&] {
    if (executor.id == handles::reserved_id)
      throw laptime::InputError("the process profiler cannot be destroyed");
    const std::shared_ptr<Executor> removed = living_executors.remove(executor.id);
    removed->id = 0;
    // Other threads may keep the object for long, but the stream must be left alone from now on.
    laptime::detail::c_interface::retire(removed->profiler);
    if (known_thread == nullptr) return;
    auto& remembered = known_thread->executors[executor.id % known_thread->executors.size()];
    if (remembered == removed) remembered.reset();
  });
}

laptime_status laptime_enable(laptime_executor executor, const laptime_options* options) {
  return with_status(__func__, [&] {
    executor_of(executor)->profiler.enable(
        options_from(options != nullptr ? *options : laptime_options{}));
  });
}

laptime_status laptime_disable(laptime_executor executor) {
  return with_status(__func__, [&] { executor_of(executor)->profiler.disable(); });
}

int laptime_is_enabled(laptime_executor executor) {
  const laptime::Profiler* profiler = find_profiler(executor);
  return profiler != nullptr && profiler->enabled() ? 1 : 0;
}

laptime_status laptime_reset(laptime_executor executor) {
  return with_status(__func__, [&] { executor_of(executor)->profiler.reset(); });
}
