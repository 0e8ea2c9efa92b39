#include "peaks/executor_peaks.hpp"

#include <laptime/core/peaks.hpp>
#include <laptime/executors/devices.hpp>

#include "peaks/peak_finder.hpp"
#include "probes/host_probes.hpp"

namespace laptime::cli {

std::vector<std::string> use_kept_peaks(Executor& executor, int threads) {
  const detail::Launch launch = detail::Launch::from_environment();
  if (launch.ranks_on_node == 0) return {ranks_unknown};
  const Probe probe = [&](int team) { return measure_peaks(executor, team); };
  PeakFinder finder(launch.is_one_of_several() ? Probe() : probe);
  std::optional<HardwareLimits> limits;
  if (executor.kind() == ExecutorKind::host) {
    limits = finder.of_host(threads, launch.ranks_on_node, detail::host::usable_processors());
  } else {
    const DeviceInfo device =
        list_devices(executor.kind()).at(static_cast<std::size_t>(executor.device_number()));
    limits =
        finder.find(PeakKey::of_gpu(to_string(executor.kind()), device.name, device.memory_bytes));
    if (limits && launch.ranks_on_node > 1) {
      limits->gflops = {};
      finder.notes.emplace_back("The peaks are those of a whole GPU, which ranks may share.");
    }
  }
  if (limits) {
    limits->resolution_ms = executor.profiler().hardware().resolution_ms;
    executor.profiler().set_hardware(*limits);
  }
  return finder.notes;
}

}  // namespace laptime::cli
