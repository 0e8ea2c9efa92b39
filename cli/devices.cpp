#include <fmt/format.h>

#include <laptime/core/peaks.hpp>
#include <set>

#include "cupti/cupti.hpp"
#include "model/text.hpp"
#include "output.hpp"
#include "peaks/peak_store.hpp"
#include "probes/host_probes.hpp"
#include "runtime/launch.hpp"
#include "runtime/listeners/markers.hpp"
#include "solve.hpp"

namespace laptime::cli {
namespace {

/// Enough for the peaks of any other number to be interpolated.
std::set<int> thread_counts(detail::host::Processors usable) {
  std::set<int> counts{usable.cores, usable.cpus};
  for (int threads = 1; threads < usable.cpus; threads *= 2) counts.insert(threads);
  return counts;
}

std::string describe_peaks(const HardwareLimits& limits) {
  std::string text =
      fmt::format("memory {} GB/s measured", detail::format_number(limits.bandwidth_gbs));
  const auto add = [&](const char* name, double peak, const char* unit) {
    if (peak > 0) text += fmt::format(", {} {} {}", name, detail::format_number(peak), unit);
  };
  add("cache", limits.cache_gbs, "GB/s");
  add("link", limits.link_gbs, "GB/s");
  add("fp64", limits.gflops.fp64, "GFLOP/s");
  add("fp32", limits.gflops.fp32, "GFLOP/s");
  return text;
}

class DeviceSurvey {
 public:
  /// Of a job's ranks only the first probes, since the others would disturb it.
  DeviceSurvey()
      : may_probe_(detail::Launch::from_environment().rank.value_or(0) == 0 &&
                   store_.wait_for_turn()) {}

  void show(ExecutorKind kind, const DeviceInfo& device) {
    const bool is_host = kind == ExecutorKind::host;
    print_field(is_host ? "host" : fmt::format("{}:{}", to_string(kind), device.number),
                fmt::format("{}, {} memory, {} cache", device.name,
                            detail::format_bytes(static_cast<double>(device.memory_bytes)),
                            detail::format_bytes(static_cast<double>(device.cache_bytes))));
    if (!is_host)
      return show_peaks("", PeakKey::of_gpu(to_string(kind), device.name, device.memory_bytes),
                        kind, device.number);
    const detail::host::Processors usable = detail::host::usable_processors();
    for (const int threads : thread_counts(usable)) {
      show_peaks(detail::counted(threads, "thread") + ": ", PeakKey::of_host(threads, usable), kind,
                 0);
    }
  }

  void show_outcome() const { print_field("peaks", outcome_); }

 private:
  void show_peaks(const std::string& prefix, const PeakKey& key, ExecutorKind kind,
                  int number) try {
    const std::optional<HardwareLimits> limits =
        may_probe_ ? measure_peaks(*Executor::create(kind, number), key.threads) : store_.find(key);
    if (!limits) return print_field("", prefix + "no peaks are kept");
    if (limits->gflops.threads != key.threads) {
      throw DeviceError(fmt::format("OpenMP gave the probe only {}", limits->gflops.threads));
    }
    print_field("", prefix + describe_peaks(*limits));
    const bool is_outdone = may_probe_ && !keep(key, *limits);
    if (limits->unsteady_low_gbs <= 0) return;
    print_field("", fmt::format("  unsteady, down to {} GB/s: {}",
                                detail::format_number(limits->unsteady_low_gbs),
                                is_outdone ? "an earlier, higher measurement stays"
                                           : "measure again when the machine is quiet"));
  } catch (const DeviceError& error) {
    print_field("", prefix + "peaks unknown: " + error.what());
  }

  /// False if the store has a better measurement.
  bool keep(const PeakKey& key, const HardwareLimits& limits) try {
    outcome_ = "kept in " + store_.file().string();
    return store_.keep(key, limits);
  } catch (const InputError& error) {
    outcome_ = std::string("not kept: ") + error.what();
    return true;
  }

  PeakStore store_;
  bool may_probe_;
  std::string outcome_ = may_probe_
                             ? "none could be measured"
                             : "not measured now, as another rank or process is measuring them";
};

/// It comes after the probes, since launches may stay slower once CUPTI has started.
void show_tools() {
  const detail::markers::Availability markers = detail::markers::availability();
  print_field("NVTX", markers.has_nvtx ? "available"
                                       : "not available: laptime was built without its headers");
  print_field("ROCTX",
              markers.has_roctx ? "available" : "not available: its library was not found");
  try {
    print_field("CUPTI", "available: " + detail::cupti::describe_library());
  } catch (const Error& error) {
    print_field("CUPTI", std::string("not available: ") + error.what());
  }
}

}  // namespace

ExitStatus run_host_probe(int threads, const std::string& file) {
  Profile measured;
  measured.executors.emplace_back().hardware = detail::host::probe_peaks(threads);
  measured.save(file);
  return done;
}

ExitStatus run_devices() {
  DeviceSurvey survey;
  for (const ExecutorKind kind : executor_kinds()) {
    try {
      for (const DeviceInfo& device : list_devices(kind)) survey.show(kind, device);
    } catch (const DeviceError& error) {
      print_field(to_string(kind), error.what());
    }
  }
  survey.show_outcome();
  show_tools();
  return done;
}

}  // namespace laptime::cli
