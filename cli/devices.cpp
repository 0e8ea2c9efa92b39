#include <fmt/format.h>

#include <laptime/executors.hpp>

#include "model/text.hpp"
#include "output.hpp"
#include "solve.hpp"

namespace laptime::cli {
namespace {

std::string measured_bandwidth(ExecutorKind kind, int number) try {
  return detail::format_number(Executor::create(kind, number)->measure_bandwidth()) +
         " GB/s measured";
} catch (const DeviceError& error) {
  return std::string("bandwidth unknown: ") + error.what();
}

}  // namespace

ExitStatus run_devices() {
  for (const ExecutorKind kind : executor_kinds()) {
    try {
      for (const DeviceInfo& device : list_devices(kind)) {
        print_field(kind == ExecutorKind::host
                        ? "host"
                        : fmt::format("{}:{}", to_string(kind), device.number),
                    fmt::format("{}, {} memory, {} cache, {}", device.name,
                                detail::format_bytes(static_cast<double>(device.memory_bytes)),
                                detail::format_bytes(static_cast<double>(device.cache_bytes)),
                                measured_bandwidth(kind, device.number)));
      }
    } catch (const DeviceError& error) {
      print_field(to_string(kind), error.what());
    }
  }
  return done;
}

}  // namespace laptime::cli
