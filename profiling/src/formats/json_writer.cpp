#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "model/text.hpp"

// Written as a stream, a region to a line: a document tree would take ten times the file's size.
namespace laptime::detail {
namespace {

template <class Items, class WriteItem>
void write_array(std::ostream& out, const char* key, const Items& items, WriteItem write_item) {
  out << ",\"" << key << "\":[";
  const char* separator = "";
  for (const auto& item : items) {
    out << separator;
    write_item(item);
    separator = ",";
  }
  out << ']';
}

/// The members of a Times, without the braces round them.
void write_times(std::ostream& out, const Times& times) {
  out << fmt::format(
      R"("total_ms":{},"self_ms":{},"first_ms":{},"min_ms":{},"median_ms":{},"p99_ms":{},)"
      R"("max_ms":{},"estimated":{},"error_ms":{})",
      json_number(times.total_ms), json_number(times.self_ms), json_number(times.first_ms),
      json_number(times.min_ms), json_number(times.median_ms), json_number(times.p99_ms),
      json_number(times.max_ms), times.estimated, json_number(times.error_ms));
  write_array(out, "histogram", times.histogram, [&](const HistogramBin& bin) {
    out << fmt::format("[{},{}]", json_number(bin.ms), bin.count);
  });
}

void write_history(std::ostream& out, const History& history) {
  out << fmt::format(R"(,"history":{{"begin_ms":{},"interval_ms":{})",
                     json_number(history.begin_ms), json_number(history.interval_ms));
  write_array(out, "intervals", history.intervals, [&](const History::Interval& interval) {
    out << fmt::format("[{},{},{}]", interval.calls, json_number(interval.host_ms),
                       json_number(interval.device_ms));
  });
  out << '}';
}

/// The members of a region apart from its children.
void write_own_figures(std::ostream& out, const Region& region) {
  out << fmt::format(
      R"("name":{},"calls":{},"timed_calls":{},"captured_calls":{},"open_calls":{},"threads":{},)"
      R"("bytes":{},"flops":{},"wait_ms":{})",
      json_string(region.name), region.calls, region.timed_calls, region.captured_calls,
      region.open_calls, region.threads, json_number(region.bytes), json_number(region.flops),
      json_number(region.wait_ms));
  if (region.open_ms != 0) out << ",\"open_ms\":" << json_number(region.open_ms);
  if (region.worker_ms != 0) out << ",\"worker_ms\":" << json_number(region.worker_ms);
  if (!region.lane.empty()) out << ",\"lane\":" << json_string(region.lane);
  if (!region.precision.empty()) out << ",\"precision\":" << json_string(region.precision);
  if (!region.counters.empty()) out << ",\"counters\":" << json_object(region.counters);
  out << ",\"host\":{";
  write_times(out, region.host);
  out << "},\"device\":";
  if (region.device) {
    write_times(out << '{', *region.device);
    out << '}';
  } else {
    out << "null";
  }
  if (!region.history.intervals.empty()) write_history(out, region.history);
  if (region.busy_ms != 0) out << ",\"busy_ms\":" << json_number(region.busy_ms);
  if (region.idle_ms) out << ",\"idle_ms\":" << json_number(*region.idle_ms);
  if (region.kernels_incomplete) out << ",\"kernels_incomplete\":true";
  if (region.kernels.empty()) return;
  write_array(out, "kernels", region.kernels, [&](const KernelTimes& kernel) {
    out << fmt::format(
        R"({{"name":{},"calls":{},"total_ms":{},"min_ms":{},"max_ms":{},"deviation_ms":{}}})",
        json_string(kernel.name), kernel.calls, json_number(kernel.total_ms),
        json_number(kernel.min_ms), json_number(kernel.max_ms), json_number(kernel.deviation_ms));
  });
}

/// Does not recurse, since the calling thread may have a small stack.
void write_regions(std::ostream& out, const std::vector<Region>& outermost) {
  struct OpenList {
    const std::vector<Region>* regions;
    std::size_t written;
  };
  out << ",\"regions\":[";
  std::vector<OpenList> open{{&outermost, 0}};
  while (!open.empty()) {
    OpenList& list = open.back();
    if (list.written == list.regions->size()) {
      open.pop_back();
      out << (open.empty() ? "]" : "]}");
      continue;
    }
    out << (list.written == 0 ? "\n{" : ",\n{");
    const Region& region = (*list.regions)[list.written++];
    write_own_figures(out, region);
    out << ",\"children\":[";
    open.push_back({&region.children, 0});
  }
}

void write_timeline(std::ostream& out, const Timeline& timeline) {
  out << fmt::format(",\n\"timeline\":{{\"dropped\":{},\"stream_per_thread\":{}", timeline.dropped,
                     timeline.stream_per_thread);
  write_array(out, "names", timeline.names, [&](const auto& name) { out << json_string(name); });
  const bool has_lanes = !timeline.lanes.empty();
  if (has_lanes) {
    write_array(out, "lanes", timeline.lanes, [&](const auto& name) { out << json_string(name); });
  }
  write_array(out, "spans", timeline.spans, [&](const Timeline::Span& span) {
    out << fmt::format("\n[{},{},{},{},{},{}{}]", span.name, span.thread, span.host_begin_ns,
                       span.host_end_ns, span.device_begin_ns, span.device_end_ns,
                       has_lanes ? fmt::format(",{}", span.lane) : "");
  });
  write_array(out, "marks", timeline.marks, [&](const Timeline::Mark& mark) {
    out << fmt::format("\n[{},{},{}]", mark.name, mark.thread, mark.time_ns);
  });
  write_array(out, "activity", timeline.activity, [&](const Timeline::DeviceWork& work) {
    out << fmt::format("\n[{},{},{},{}]", work.name, work.stream, work.begin_ns, work.end_ns);
  });
  out << '}';
}

void write_hardware(std::ostream& out, const HardwareLimits& hardware) {
  out << fmt::format(R"(,"hardware":{{"bandwidth_gbs":{},"cache_bytes":{},"resolution_ms":{})",
                     json_number(hardware.bandwidth_gbs), json_number(hardware.cache_bytes),
                     json_number(hardware.resolution_ms));
  if (const ArithmeticPeaks& peaks = hardware.gflops;
      peaks.fp64 != 0 || peaks.fp32 != 0 || peaks.threads != 0) {
    out << fmt::format(R"(,"gflops":{{"fp64":{},"fp32":{},"threads":{}}})", json_number(peaks.fp64),
                       json_number(peaks.fp32), peaks.threads);
  }
  if (hardware.link_gbs != 0) out << ",\"link_gbs\":" << json_number(hardware.link_gbs);
  if (hardware.cache_gbs != 0) out << ",\"cache_gbs\":" << json_number(hardware.cache_gbs);
  if (hardware.unsteady_low_gbs != 0) {
    out << ",\"unsteady_low_gbs\":" << json_number(hardware.unsteady_low_gbs);
  }
  out << '}';
}

void write_executor(std::ostream& out, const ExecutorProfile& executor) {
  out << fmt::format(
      "\n"
      R"({{"label":{},"kind":{},"device":{},"hostname":{},"rank":{},"overhead_ms":{},)"
      R"("shared_stream":{})",
      json_string(executor.label), json_string(executor.kind), json_string(executor.device),
      json_string(executor.hostname), executor.rank, json_number(executor.overhead_ms),
      executor.shared_stream);
  write_hardware(out, executor.hardware);
  if (executor.asynchronous) out << fmt::format(R"(,"asynchronous":{})", *executor.asynchronous);
  if (executor.kernels_complete) out << R"(,"kernels_complete":true)";
  if (executor.run) out << ",\"run\":{" << json_members(*executor.run) << '}';
  if (executor.timer) {
    out << fmt::format(R"(,"timer":{{"calls":{},)", executor.timer->calls);
    write_times(out, *executor.timer);
    out << '}';
  }
  write_array(out, "warnings", executor.warnings,
              [&](const auto& text) { out << json_string(text); });
  write_regions(out, executor.regions);
  if (!executor.spans.empty()) {
    write_array(out, "spans", executor.spans, [&](const Region& span) {
      write_own_figures(out << "\n{", span);
      out << '}';
    });
  }
  if (!executor.timeline.empty() || executor.timeline.dropped > 0 ||
      executor.timeline.stream_per_thread) {
    write_timeline(out, executor.timeline);
  }
  out << '}';
}

std::string metadata_json(const MetadataValue& entry) {
  if (const auto* text = std::get_if<std::string>(&entry.value())) return json_string(*text);
  const auto* real = std::get_if<double>(&entry.value());
  if (real == nullptr) return entry.text();
  // With the point, a whole number comes back as the double it was.
  const std::string digits = json_number(*real);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

/// Adding 0 drops the sign of a negative zero, which would not survive being read as an integer.
std::string json_number(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{}", *value + 0.0) : "null";
}

std::string json_members(const RunInfo& run) {
  std::string members = fmt::format(
      R"("started":{},"wall_ms":{},"program":{},"pid":{},"threads":{},"ranks":{},"job":{},)"
      R"("peak_rss_bytes":{},"ended":{})",
      json_string(run.started), json_number(run.wall_ms), json_string(run.program), run.pid,
      run.threads, run.ranks, json_string(run.job), run.peak_rss_bytes, json_string(run.ended));
  if (run.outside_ms) members += ",\"outside_ms\":" + json_number(*run.outside_ms);
  if (run.outside_ms || run.outside_estimated) {
    members += fmt::format(R"(,"outside_estimated":{})", run.outside_estimated);
  }
  return members;
}

std::string json_object(const std::map<std::string, double>& counters) {
  std::string members;
  for (const auto& [name, amount] : counters) {
    members +=
        fmt::format("{}{}:{}", members.empty() ? "" : ",", json_string(name), json_number(amount));
  }
  return '{' + members + '}';
}

void write_json(std::ostream& out, const Profile& profile) {
  out << fmt::format(R"({{"format":"{}","version":{},"metadata":{{)", format_name, format_version);
  const char* separator = "";
  for (const auto& [key, value] : profile.metadata) {
    out << separator << json_string(key) << ':' << metadata_json(value);
    separator = ",";
  }
  out << '}';
  write_array(out, "executors", profile.executors,
              [&](const ExecutorProfile& executor) { write_executor(out, executor); });
  if (!profile.residuals.empty()) {
    write_array(out, "residuals", profile.residuals, [&](const ResidualSample& sample) {
      out << fmt::format("[{},{}]", json_number(sample.ms), json_number(sample.residual));
    });
  }
  out << "}\n";
}

}  // namespace laptime::detail
