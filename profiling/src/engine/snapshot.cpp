#include "engine/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/estimate.hpp"

namespace laptime::detail {
namespace {

/// What recording has cost the threads, and how long they have been at it.
struct Overhead {
  double ticks = 0;
  double run_ticks = 0;

  void add(const ThreadCopy& thread, const OwnCost& cost) {
    for (const NodeId id : thread.tree.in_use) {
      ticks += static_cast<double>(thread.tree.nodes[id].host.sums.count) * cost.timed;
    }
    ticks += static_cast<double>(thread.usage.sampled_calls) * (cost.sampled() - cost.timed) +
             static_cast<double>(thread.usage.skipped_calls) * cost.skipped +
             static_cast<double>(thread.usage.in_device_calls);
    run_ticks += static_cast<double>(thread.since_first_call());
  }
};

void warn_if_over_budget(ExecutorProfile& profile, const Overhead& overhead, double budget) {
  constexpr double accuracy_of_own_cost = 1.5;
  if (budget == 0 || overhead.ticks <= accuracy_of_own_cost * budget * overhead.run_ticks) return;
  profile.warnings.push_back(
      fmt::format("Profiling took about {:.1f}% of the host's time, more than the budget of {:g}%: "
                  "first calls are always timed, and every call is counted.",
                  100 * std::min(overhead.ticks / overhead.run_ticks, 1.0), 100 * budget));
}

void limit_timeline(ExecutorProfile& profile, const ProfilingOptions& options) {
  if (options.timeline_keeps_newest) keep_newest(profile.timeline, options.timeline_limit);
  if (profile.timeline.dropped == 0) return;
  profile.warnings.push_back(
      fmt::format("The timeline is full at its limit of {}: {} {} entries were dropped.",
                  options.timeline_limit, profile.timeline.dropped,
                  options.timeline_keeps_newest ? "earlier" : "later"));
}

std::string locked_thread_warning(const ThreadCopy& earlier, double ms_per_tick) {
  const std::string cause = "A thread stayed inside the profiler, perhaps in the device's driver: ";
  if (earlier.taken_at == 0) return cause + "its regions are missing.";
  const auto age = static_cast<double>(host_clock::between(earlier.taken_at, host_clock::now()));
  return cause +
         fmt::format("its regions are as they were {:.1f} s before.", age * ms_per_tick / 1e3);
}

}  // namespace

ExecutorProfile take_snapshot(const ProfilerSettings& settings,
                              const std::vector<std::shared_ptr<Recorder>>& recorders, Timer& timer,
                              const LaneNames& lane_names, const SnapshotRequest& request) {
  ExecutorProfile profile;
  profile.label = settings.identity.label;
  profile.kind = settings.identity.kind;
  profile.device = settings.identity.device;
  profile.hardware = settings.hardware;
  // A profiler of the user's own may time a GPU's launches without a clock, and name only its kind.
  if (settings.is_asynchronous || (profile.kind != "cuda" && profile.kind != "hip")) {
    profile.asynchronous = settings.is_asynchronous;
  }
  timer.add_spans_to(profile, request.patience);
  if (recorders.empty()) return profile;

  EarlierCopies* const earlier = request.earlier;
  if (earlier != nullptr) {
    if (std::exchange(earlier->resets, settings.resets) != settings.resets)
      earlier->threads.clear();
    earlier->threads.resize(recorders.size());
  }
  const double ms_per_tick = host_clock::nanoseconds_per_tick() * 1e-6;
  const OwnCost& cost = own_cost();
  Tally tally;
  IncidentReport incidents;
  Overhead overhead;
  for (std::uint32_t thread = 0; thread < recorders.size(); ++thread) {
    ThreadCopy fresh;
    ThreadCopy& copy = earlier != nullptr ? earlier->threads[thread] : fresh;
    if (!recorders[thread]->copy_to(copy, request.with_timeline ? &profile.timeline : nullptr,
                                    thread, request.patience)) {
      profile.warnings.push_back(locked_thread_warning(copy, ms_per_tick));
    }
    if (copy.taken_at == 0) continue;
    tally.add(copy);
    incidents.add(copy);
    overhead.add(copy, cost);
  }
  overhead.ticks +=
      static_cast<double>(profile.timeline.spans.size()) * (cost.timed_with_timeline - cost.timed);

  const std::vector<std::string> lanes = lane_names();
  if (!profile.timeline.spans.empty()) profile.timeline.lanes = lanes;
  profile.regions = estimate_regions(std::move(tally), lanes, ms_per_tick);
  profile.overhead_ms = std::max(overhead.ticks, 0.0) * ms_per_tick;
  if (!settings.is_asynchronous && (lanes.empty() || profile.hardware.resolution_ms == 0)) {
    profile.hardware.resolution_ms = std::max(cost.empty_span, 1.0) * ms_per_tick;
  }
  profile.timeline.stream_per_thread = settings.stream_per_thread;
  profile.shared_stream = incidents.stream_was_shared();
  for (std::string& warning : incidents.warnings(request.has_read_device)) {
    profile.warnings.push_back(std::move(warning));
  }
  if (profile.shared_stream) {
    profile.warnings.emplace_back(
        "Several threads share the stream, so their device spans overlap and include each "
        "other's work. No rates are shown.");
  }
  warn_if_over_budget(profile, overhead, settings.options.overhead_budget);
  limit_timeline(profile, settings.options);
  return profile;
}

void add_spans(ExecutorProfile& profile, SpanTable& table, const Patience& patience) {
  const std::optional<ThreadCopy> copy = table.copy(patience);
  if (!copy) {
    profile.warnings.emplace_back("The spans stayed locked, and are missing.");
    return;
  }
  Tally tally;
  tally.add(*copy);
  profile.spans = estimate_regions(std::move(tally), {}, 1e-6 * host_clock::nanoseconds_per_tick());
  for (Region& span : profile.spans) span.threads = 0;  // A span belongs to no thread.
  const CallTree::LimitsPassed& passed = copy->tree.limits_passed;
  if (passed.regions || passed.memory) {
    profile.warnings.push_back(
        fmt::format("Spans past the limit of {} names, or without memory, were left out.",
                    limits::regions_per_thread));
  }
}

}  // namespace laptime::detail
