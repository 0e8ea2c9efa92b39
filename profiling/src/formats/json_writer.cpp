#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "model/text.hpp"

// Written as a stream, a region to a line: a document tree would take ten times the file's size.
namespace laptime::detail {
namespace {

std::string number(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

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

void write_times(std::ostream& out, const Times& times) {
  out << fmt::format(
      R"({{"total_ms":{},"self_ms":{},"first_ms":{},"min_ms":{},"median_ms":{},"p99_ms":{},)"
      R"("max_ms":{},"estimated":{},"error_ms":{})",
      number(times.total_ms), number(times.self_ms), number(times.first_ms), number(times.min_ms),
      number(times.median_ms), number(times.p99_ms), number(times.max_ms), times.estimated,
      number(times.error_ms));
  write_array(out, "histogram", times.histogram, [&](const HistogramBin& bin) {
    out << fmt::format("[{},{}]", number(bin.ms), bin.count);
  });
  out << '}';
}

void write_region(std::ostream& out, const Region& region) {
  out << fmt::format(
      "\n"
      R"({{"name":{},"calls":{},"timed_calls":{},"captured_calls":{},"open_calls":{},"threads":{},)"
      R"("bytes":{},"flops":{},"wait_ms":{},"host":)",
      json_string(region.name), region.calls, region.timed_calls, region.captured_calls,
      region.open_calls, region.threads, number(region.bytes), number(region.flops),
      number(region.wait_ms));
  write_times(out, region.host);
  out << ",\"device\":";
  if (region.device) {
    write_times(out, *region.device);
  } else {
    out << "null";
  }
  write_array(out, "children", region.children,
              [&](const Region& child) { write_region(out, child); });
  out << '}';
}

void write_timeline(std::ostream& out, const Timeline& timeline) {
  out << fmt::format(",\n\"timeline\":{{\"dropped\":{},\"stream_per_thread\":{}", timeline.dropped,
                     timeline.stream_per_thread);
  write_array(out, "names", timeline.names, [&](const auto& name) { out << json_string(name); });
  write_array(out, "spans", timeline.spans, [&](const Timeline::Span& span) {
    out << fmt::format("\n[{},{},{},{},{},{}]", span.name, span.thread, span.host_begin_ns,
                       span.host_end_ns, span.device_begin_ns, span.device_end_ns);
  });
  write_array(out, "marks", timeline.marks, [&](const Timeline::Mark& mark) {
    out << fmt::format("\n[{},{},{}]", mark.name, mark.thread, mark.time_ns);
  });
  write_array(out, "activity", timeline.activity, [&](const Timeline::DeviceWork& work) {
    out << fmt::format("\n[{},{},{},{}]", work.name, work.stream, work.begin_ns, work.end_ns);
  });
  out << '}';
}

void write_executor(std::ostream& out, const ExecutorProfile& executor) {
  out << fmt::format(
      "\n"
      R"({{"label":{},"kind":{},"device":{},"hostname":{},"rank":{},"overhead_ms":{},)"
      R"("shared_stream":{},"hardware":{{"bandwidth_gbs":{},"cache_bytes":{},"resolution_ms":{}}})",
      json_string(executor.label), json_string(executor.kind), json_string(executor.device),
      json_string(executor.hostname), executor.rank, number(executor.overhead_ms),
      executor.shared_stream, number(executor.hardware.bandwidth_gbs),
      number(executor.hardware.cache_bytes), number(executor.hardware.resolution_ms));
  write_array(out, "warnings", executor.warnings,
              [&](const auto& text) { out << json_string(text); });
  write_array(out, "regions", executor.regions,
              [&](const Region& region) { write_region(out, region); });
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
  const std::string digits = number(*real);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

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
      out << fmt::format("[{},{}]", number(sample.ms), number(sample.residual));
    });
  }
  out << "}\n";
}

}  // namespace laptime::detail
