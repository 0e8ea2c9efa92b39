#include <fmt/format.h>

#include <laptime/executors/executor.hpp>

#include "backends/backends.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime {
namespace {

using detail::CopyDirection;

Identity identity_of(ExecutorKind kind, const detail::Device& device) {
  std::string label = to_string(kind);
  if (kind != ExecutorKind::host) label += ':' + std::to_string(device.number());
  return {label, to_string(kind), device.name()};
}

void copy_and_wait(Executor& executor, void* destination, const void* source, std::size_t bytes,
                   CopyDirection direction) {
  if (bytes == 0) return;
  const auto region = executor.profiler().uncapturable_operation(
      direction == CopyDirection::to_host ? "copy to host" : "copy to device", Work{bytes});
  std::optional<Profiler::Wait> waiting;
  if (executor.kind() != ExecutorKind::host) waiting.emplace(executor.profiler());
  executor.device().queue_copy(destination, source, bytes, direction);
  executor.device().synchronize();
}

Lane lane_on(Executor& executor, std::string name, ExecutorKind vendor, void* stream) {
  if (executor.kind() == ExecutorKind::host) {
    throw InputError(
        fmt::format("the lane \"{}\" needs a GPU executor: the host has no streams", name));
  }
  if (executor.kind() != vendor) {
    throw InputError(fmt::format("the lane \"{}\" has a {} stream, but its executor uses {}", name,
                                 detail::backend_of(vendor).display_name,
                                 detail::backend_of(executor.kind()).display_name));
  }
  return executor.profiler().lane(std::move(name), executor.device().make_lane_clock(stream));
}

}  // namespace

Executor::Executor(ExecutorKind kind, std::unique_ptr<detail::Device> device)
    : kind_(kind),
      device_(std::move(device)),
      profiler_(identity_of(kind, *device_), device_->make_clock()) {
  profiler_.set_hardware({0, 0, device_->clock_resolution_ms()});
  if (kind == ExecutorKind::host) return;
  detail::kernel_sums::offer_tracer(profiler_, [kind, number = device_->number()] {
    return detail::start_tracer(kind, number, nullptr);
  });
}

Executor::~Executor() = default;

int Executor::device_number() const noexcept { return device_->number(); }

void Executor::synchronize() {
  if (kind_ == ExecutorKind::host) return;
  const auto region = profiler_.uncapturable_operation("wait");
  const Profiler::Wait waiting(profiler_);
  device_->synchronize();
}

void Executor::close() {
  profiler_.close();
  device_->close();
}

void* Executor::allocate(std::size_t bytes) {
  return bytes == 0 ? nullptr : device_->allocate(bytes);
}

void Executor::deallocate(void* memory) noexcept {
  if (memory != nullptr) device_->deallocate(memory);
}

void Executor::copy_to_device(void* destination, const void* source, std::size_t bytes) {
  copy_and_wait(*this, destination, source, bytes, CopyDirection::to_device);
}

void Executor::copy_to_host(void* destination, const void* source, std::size_t bytes) {
  copy_and_wait(*this, destination, source, bytes, CopyDirection::to_host);
}

void Executor::copy_on_device(void* destination, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  const auto region = profiler_.operation("copy", Work{2 * bytes});
  device_->queue_copy(destination, source, bytes, CopyDirection::on_device);
}

Lane Executor::lane(std::string name, CUstream_st* stream) {
  return lane_on(*this, std::move(name), ExecutorKind::cuda, stream);
}

Lane Executor::lane(std::string name, ihipStream_t* stream) {
  return lane_on(*this, std::move(name), ExecutorKind::hip, stream);
}

Lane Executor::lane(std::string name, std::nullptr_t) {
  return lane_on(*this, std::move(name), kind_, nullptr);
}

double Executor::measure_bandwidth() {
  HardwareLimits limits = device_->probe_memory();
  const HardwareLimits before = profiler_.hardware();
  limits.gflops = before.gflops;
  if (limits.cache_gbs <= 0) limits.cache_gbs = before.cache_gbs;
  profiler_.set_hardware(limits);
  return limits.bandwidth_gbs;
}

}  // namespace laptime
