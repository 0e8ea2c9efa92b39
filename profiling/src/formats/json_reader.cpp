#include <laptime/profiling/error.hpp>
#include <laptime/profiling/options.hpp>

#include "formats/json.hpp"
#include "formats/json_object.hpp"

namespace laptime::detail {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr int deepest_metadata = 64;

/// Leaves NaN for an absent self time, which depends on the children.
void read_times(const JsonObject& json, bool some_untimed, Times& times) {
  json.read("total_ms", times.total_ms);
  times.self_ms = not_a_number;
  json.read_if_present("self_ms", times.self_ms);
  json.read_if_present("first_ms", times.first_ms);
  json.read_if_present("min_ms", times.min_ms);
  json.read_if_present("median_ms", times.median_ms);
  json.read_if_present("p99_ms", times.p99_ms);
  json.read_if_present("max_ms", times.max_ms);
  times.estimated = some_untimed;
  json.read_if_present("estimated", times.estimated);
  if (json.has_key("error_ms")) times.error_ms = std::numeric_limits<double>::infinity();
  json.read_if_present("error_ms", times.error_ms);
  json.read_rows("histogram", times.histogram, &HistogramBin::ms, &HistogramBin::count);
}

void fill_in_self_time(Times& times, double children_ms) {
  if (std::isnan(times.self_ms)) times.self_ms = std::max(times.total_ms - children_ms, 0.0);
}

/// Adding histories finds an interval by dividing, which is exact only under these rules.
History read_history(const JsonObject& json) {
  using Interval = History::Interval;
  constexpr double latest_ms = 0x1p53;
  History history;
  json.read_rows("intervals", history.intervals, &Interval::calls, &Interval::host_ms,
                 &Interval::device_ms);
  if (history.intervals.empty()) return history;
  if (history.intervals.size() > History::most_intervals) {
    must_be("intervals", fmt::format("a list of at most {} rows", History::most_intervals));
  }
  json.read("interval_ms", history.interval_ms);
  json.read_if_present("begin_ms", history.begin_ms);
  int exponent = 0;
  if (history.interval_ms < 1 || std::frexp(history.interval_ms, &exponent) != 0.5) {
    must_be("interval_ms", "a power of two, at least 1");
  }
  if (std::fmod(history.begin_ms, history.interval_ms) != 0) {
    must_be("begin_ms", "a multiple of \"interval_ms\"");
  }
  const double length_ms = history.interval_ms * static_cast<double>(history.intervals.size());
  if (history.begin_ms > latest_ms - length_ms) must_be("history", "over within 2^53 ms");
  return history;
}

/// Unlike other figures, a counter may be negative. One that was not finite was saved as null.
void read_counters(JsonValue json, std::map<std::string, double>& counters) {
  if (!json.is_object()) must_be("counters", "an object");
  for (const auto member : simdjson::dom::object(json)) {
    if (member.value.is_null()) continue;
    double& amount = counters[std::string(member.key)];
    if (member.value.get(amount) != simdjson::SUCCESS || std::abs(amount) > 1e100) {
      must_be("counters", "an object of numbers that are not too large");
    }
  }
}

void read_kernel(JsonValue value, KernelTimes& kernel) {
  const JsonObject json(value);
  json.read("name", kernel.name);
  json.read("calls", kernel.calls);
  if (kernel.calls == 0) must_be("calls", "at least 1 for a kernel");
  json.read("total_ms", kernel.total_ms);
  json.read_if_present("min_ms", kernel.min_ms);
  json.read_if_present("max_ms", kernel.max_ms);
  json.read_if_present("deviation_ms", kernel.deviation_ms);
}

void read_own_figures(const JsonObject& json, Region& region) try {
  json.read("calls", region.calls);
  region.timed_calls = region.calls;
  json.read_if_present("timed_calls", region.timed_calls);
  if (region.timed_calls > region.calls) must_be("timed_calls", "at most \"calls\"");
  json.read_if_present("captured_calls", region.captured_calls);
  json.read_if_present("open_calls", region.open_calls);
  json.read_if_present("threads", region.threads);
  json.read_if_present("bytes", region.bytes);
  json.read_if_present("flops", region.flops);
  json.read_if_present("wait_ms", region.wait_ms);
  json.read_if_present("open_ms", region.open_ms);
  json.read_if_present("worker_ms", region.worker_ms);
  json.read_if_present("lane", region.lane);
  json.read_if_present("precision", region.precision);
  if (const JsonValue* counters = json.find("counters")) read_counters(*counters, region.counters);
  json.read_list("kernels", region.kernels, read_kernel);
  json.read_if_present("busy_ms", region.busy_ms);
  json.read_if_present("idle_ms", region.idle_ms);
  json.read_if_present("kernels_incomplete", region.kernels_incomplete);
  const bool some_untimed = region.timed_calls < region.calls;
  read_times(JsonObject(json.require("host")), some_untimed, region.host);
  if (const JsonValue* device = json.find("device")) {
    read_times(JsonObject(*device), some_untimed, region.device.emplace());
  }
  if (const JsonValue* history = json.find("history")) {
    region.history = read_history(JsonObject(*history));
  }
} catch (const JsonDamage& damage) {
  throw JsonDamage(fmt::format("in region \"{:.80}\", {}", region.name, damage.what()));
}

/// A list of regions that is being read, with the time of those that are complete.
struct OpenRegionList {
  OpenRegionList(const std::optional<simdjson::dom::array>& list, std::vector<Region>& into)
      : regions(&into) {
    if (!list) return;
    regions->reserve(list->size());
    next = list->begin();
    end = list->end();
  }

  /// To be called once the last region's children are read.
  void complete_last(OpenRegionList& children) {
    Region& region = regions->back();
    fill_in_self_time(region.host, children.host_ms);
    host_ms += region.host.total_ms;
    if (region.device) {
      // The span covers what ran inside it on its own lane. Other lanes' times pass further up.
      double& covered_ms = children.device_ms[region.lane];
      fill_in_self_time(*region.device, covered_ms);
      covered_ms = region.device->total_ms;
    }
    for (const auto& [lane, ms] : children.device_ms) device_ms[lane] += ms;
  }

  std::vector<Region>* regions;
  simdjson::dom::array::iterator next{};
  simdjson::dom::array::iterator end{};
  double host_ms = 0;
  std::map<std::string, double> device_ms;  ///< By lane.
};

/// Does not recurse, since the calling thread may have a small stack.
void read_regions(const JsonObject& executor, std::vector<Region>& outermost) {
  executor.require("regions");
  std::vector<OpenRegionList> open{{executor.find_list("regions"), outermost}};
  while (!open.empty()) {
    OpenRegionList& list = open.back();
    if (list.next == list.end) {
      if (open.size() > 1) open[open.size() - 2].complete_last(list);
      open.pop_back();
      continue;
    }
    if (open.size() > limits::region_depth) {
      throw JsonDamage(
          fmt::format("regions nest deeper than the limit of {}", limits::region_depth));
    }
    const JsonObject json(*list.next);
    ++list.next;
    Region& region = list.regions->emplace_back();
    json.read("name", region.name);
    read_own_figures(json, region);
    open.emplace_back(json.find_list("children"), region.children);
  }
}

void read_span(JsonValue value, Region& span) {
  const JsonObject json(value);
  json.read("name", span.name);
  read_own_figures(json, span);
  fill_in_self_time(span.host, 0);
  span.device.reset();
}

/// A row has a seventh column, for the lane, only in a timeline that has lanes.
void read_timeline_span(JsonValue row, std::size_t lanes, Timeline::Span& span) {
  read_row(row, "spans", span.name, span.thread, span.host_begin_ns, span.host_end_ns,
           span.device_begin_ns, span.device_end_ns);
  JsonValue lane;
  if (lanes == 0 || row.at(6).get(lane) != simdjson::SUCCESS) return;
  read_value(lane, "spans", span.lane);
  if (span.lane > lanes) must_be("lanes", "as long as the timeline needs");
}

void read_timeline(const JsonObject& json, Timeline& timeline) {
  using Mark = Timeline::Mark;
  using DeviceWork = Timeline::DeviceWork;
  json.read_if_present("dropped", timeline.dropped);
  json.read_if_present("stream_per_thread", timeline.stream_per_thread);
  json.read_strings("names", timeline.names);
  json.read_strings("lanes", timeline.lanes);
  json.read_list("spans", timeline.spans, [&](JsonValue row, Timeline::Span& span) {
    read_timeline_span(row, timeline.lanes.size(), span);
  });
  json.read_rows("marks", timeline.marks, &Mark::name, &Mark::thread, &Mark::time_ns);
  json.read_rows("activity", timeline.activity, &DeviceWork::name, &DeviceWork::stream,
                 &DeviceWork::begin_ns, &DeviceWork::end_ns);
  const auto check_names = [&](const auto& entries) {
    for (const auto& entry : entries) {
      if (entry.name >= timeline.names.size()) must_be("names", "as long as the timeline needs");
    }
  };
  check_names(timeline.spans);
  check_names(timeline.marks);
  check_names(timeline.activity);
}

void read_run(const JsonObject& json, RunInfo& run) try {
  json.read_if_present("started", run.started);
  json.read_if_present("wall_ms", run.wall_ms);
  json.read_if_present("program", run.program);
  json.read_if_present("pid", run.pid);
  json.read_if_present("threads", run.threads);
  json.read_if_present("ranks", run.ranks);
  json.read_if_present("job", run.job);
  json.read_if_present("peak_rss_bytes", run.peak_rss_bytes);
  json.read_if_present("ended", run.ended);
  json.read_if_present("outside_ms", run.outside_ms);
  json.read_if_present("outside_estimated", run.outside_estimated);
} catch (const JsonDamage& damage) {
  throw JsonDamage(fmt::format("in \"run\", {}", damage.what()));
}

void read_timer(const JsonObject& json, TimerSpans& timer) try {
  json.read("calls", timer.calls);
  read_times(json, false, timer);
  fill_in_self_time(timer, 0);
} catch (const JsonDamage& damage) {
  throw JsonDamage(fmt::format("in \"timer\", {}", damage.what()));
}

void read_hardware(const JsonObject& json, HardwareLimits& hardware) {
  json.read_if_present("bandwidth_gbs", hardware.bandwidth_gbs);
  json.read_if_present("cache_bytes", hardware.cache_bytes);
  json.read_if_present("resolution_ms", hardware.resolution_ms);
  json.read_if_present("link_gbs", hardware.link_gbs);
  json.read_if_present("cache_gbs", hardware.cache_gbs);
  json.read_if_present("unsteady_low_gbs", hardware.unsteady_low_gbs);
  if (const JsonValue* value = json.find("gflops")) {
    if (!value->is_object()) must_be("gflops", "an object");
    const JsonObject gflops(*value);
    gflops.read_if_present("fp64", hardware.gflops.fp64);
    gflops.read_if_present("fp32", hardware.gflops.fp32);
    gflops.read_if_present("threads", hardware.gflops.threads);
  }
}

void read_executor(JsonValue value, ExecutorProfile& executor) {
  const JsonObject json(value);
  json.read("label", executor.label);
  json.read_if_present("kind", executor.kind);
  json.read_if_present("device", executor.device);
  json.read_if_present("hostname", executor.hostname);
  json.read_if_present("rank", executor.rank);
  json.read_if_present("overhead_ms", executor.overhead_ms);
  json.read_if_present("shared_stream", executor.shared_stream);
  json.read_if_present("asynchronous", executor.asynchronous);
  json.read_if_present("kernels_complete", executor.kernels_complete);
  if (const JsonValue* hardware = json.find("hardware")) {
    read_hardware(JsonObject(*hardware), executor.hardware);
  }
  if (const JsonValue* run = json.find("run")) {
    if (!run->is_object()) must_be("run", "an object");
    read_run(JsonObject(*run), executor.run.emplace());
  }
  if (const JsonValue* timer = json.find("timer")) {
    read_timer(JsonObject(*timer), executor.timer.emplace());
  }
  json.read_strings("warnings", executor.warnings);
  read_regions(json, executor.regions);
  json.read_list("spans", executor.spans, read_span);
  if (const JsonValue* timeline = json.find("timeline")) {
    read_timeline(JsonObject(*timeline), executor.timeline);
  }
}

MetadataValue read_metadata(JsonValue json) {
  if (json.is_bool()) return bool(json);
  if (json.is_string()) return std::string(std::string_view(json));
  if (json.is_null()) return not_a_number;
  if (json.type() == simdjson::dom::element_type::DOUBLE) return double(json);
  if (json.is_int64()) return std::int64_t(json);
  if (!nests_at_most(json, deepest_metadata)) must_be("metadata", "nested at most 64 deep");
  return MetadataValue::Json{compact_json(json)};
}

/// A residual may be negative, huge or null: it is whatever the solver found.
void read_residual(JsonValue row, ResidualSample& sample) {
  if (!row.is_array() || simdjson::dom::array(row).size() < 2) {
    must_be("residuals", "a list of full rows");
  }
  read_row(row, "residuals", sample.ms);
  if (row.at(1).get(sample.residual) != simdjson::SUCCESS) sample.residual = not_a_number;
}

Profile read_profile(const JsonObject& json) {
  Profile profile;
  if (const JsonValue* metadata = json.find("metadata")) {
    if (!metadata->is_object()) must_be("metadata", "an object");
    for (const auto member : simdjson::dom::object(*metadata)) {
      profile.metadata[std::string(member.key)] = read_metadata(member.value);
    }
  }
  json.require("executors");
  json.read_list("executors", profile.executors, read_executor);
  json.read_list("residuals", profile.residuals, read_residual);
  return profile;
}

}  // namespace
}  // namespace laptime::detail

laptime::Profile laptime::Profile::from_json(std::string_view text, const std::string& source) {
  using namespace detail;
  const JsonDocument document(text, source);
  const JsonObject json(document.root());
  const JsonValue* format = json.find("format");
  if (format == nullptr || !format->is_string() || std::string_view(*format) != format_name) {
    throw InputError(source + " is not a laptime profile: " +
                     (json.has_key("traceEvents") ? "it is a trace, which opens in Perfetto"
                                                  : R"(it lacks "format": "laptime-profile")"));
  }
  try {
    std::int64_t version = 0;
    json.read("version", version);
    if (version < 1) must_be("version", "at least 1");
    if (version > format_version) {
      throw InputError(fmt::format(
          "{} has format version {}, newer than this laptime reads ({}): upgrade laptime", source,
          version, format_version));
    }
    return read_profile(json);
  } catch (const JsonDamage& damage) {
    throw InputError(fmt::format("{} is damaged: {}", source, damage.what()));
  }
}
