#include <fmt/format.h>

#include <algorithm>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/options.hpp>
#include <limits>

#include "formats/json.hpp"
#include "formats/json_document.hpp"

namespace laptime::detail {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr int deepest_metadata = 64;
// Sums and differences of such values cannot overflow.
constexpr double largest_amount = 1e100;
constexpr std::int64_t latest_ns = std::int64_t{1} << 62;

/// What is wrong with a document that claims to be a profile.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void expected(const char* key, const char* what) {
  throw Damage(fmt::format("\"{}\" must be {}", key, what));
}

template <class Value>
Value convert(const Json& json, const char* key) {
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!json.is_string()) expected(key, "a string");
  } else if constexpr (std::is_same_v<Value, bool>) {
    if (!json.is_boolean()) expected(key, "true or false");
  } else {
    const double value = json.is_number() ? json.get<double>() : -1;
    if constexpr (std::is_integral_v<Value>) {
      const double largest = std::min(static_cast<double>(std::numeric_limits<Value>::max()),
                                      static_cast<double>(latest_ns));
      if (value < 0 || value > largest || value != std::floor(value)) {
        expected(key, "a whole number, not negative and not too large");
      }
    } else if (value < 0 || value > largest_amount) {
      expected(key, "a number, not negative and not too large");
    }
  }
  return json.get<Value>();
}

const Json* find(const Json& object, const char* key) {
  const auto entry = object.find(key);
  return entry == object.end() || entry->is_null() ? nullptr : &*entry;
}

const Json& require(const Json& object, const char* key) {
  const Json* entry = find(object, key);
  if (entry == nullptr) throw Damage(fmt::format("\"{}\" is missing", key));
  return *entry;
}

template <class Value>
void read(const Json& object, const char* key, Value& value) {
  value = convert<Value>(require(object, key), key);
}

template <class Value>
void read_if_present(const Json& object, const char* key, Value& value) {
  if (const Json* entry = find(object, key)) value = convert<Value>(*entry, key);
}

template <class Item, class ReadItem>
void read_list(const Json& object, const char* key, std::vector<Item>& items, ReadItem read_item) {
  const Json* list = find(object, key);
  if (list == nullptr) return;
  if (!list->is_array()) expected(key, "a list");
  items.reserve(list->size());
  for (const Json& item : *list) items.push_back(read_item(item));
}

void read_strings(const Json& object, const char* key, std::vector<std::string>& texts) {
  read_list(object, key, texts, [&](const Json& text) { return convert<std::string>(text, key); });
}

/// Reads a list of rows such as [[1, 2], [3, 4]] into the given members.
template <class Item, class... Members>
void read_rows(const Json& object, const char* key, std::vector<Item>& items,
               Members Item::*... members) {
  read_list(object, key, items, [&](const Json& row) {
    if (!row.is_array() || row.size() < sizeof...(members)) expected(key, "a list of full rows");
    Item item;
    std::size_t column = 0;
    ((item.*members = convert<Members>(row[column++], key)), ...);
    return item;
  });
}

Times read_times(const Json& json, bool some_untimed) {
  Times times;
  read(json, "total_ms", times.total_ms);
  times.self_ms = not_a_number;
  read_if_present(json, "self_ms", times.self_ms);
  read_if_present(json, "first_ms", times.first_ms);
  read_if_present(json, "min_ms", times.min_ms);
  read_if_present(json, "median_ms", times.median_ms);
  read_if_present(json, "p99_ms", times.p99_ms);
  read_if_present(json, "max_ms", times.max_ms);
  times.estimated = some_untimed;
  read_if_present(json, "estimated", times.estimated);
  if (json.contains("error_ms")) times.error_ms = std::numeric_limits<double>::infinity();
  read_if_present(json, "error_ms", times.error_ms);
  read_rows(json, "histogram", times.histogram, &HistogramBin::ms, &HistogramBin::count);
  return times;
}

void read_own_figures(const Json& json, Region& region) try {
  read(json, "calls", region.calls);
  region.timed_calls = region.calls;
  read_if_present(json, "timed_calls", region.timed_calls);
  if (region.timed_calls > region.calls) expected("timed_calls", "at most \"calls\"");
  read_if_present(json, "captured_calls", region.captured_calls);
  read_if_present(json, "open_calls", region.open_calls);
  read_if_present(json, "threads", region.threads);
  read_if_present(json, "bytes", region.bytes);
  read_if_present(json, "flops", region.flops);
  read_if_present(json, "wait_ms", region.wait_ms);
  const bool some_untimed = region.timed_calls < region.calls;
  region.host = read_times(require(json, "host"), some_untimed);
  if (const Json* device = find(json, "device")) region.device = read_times(*device, some_untimed);
} catch (const Damage& damage) {
  throw Damage(fmt::format("in region \"{:.80}\", {}", region.name, damage.what()));
}

double host_ms(const std::vector<Region>& regions) {
  double ms = 0;
  for (const Region& region : regions) ms += region.host.total_ms;
  return ms;
}

double device_ms(const std::vector<Region>& regions) {
  double ms = 0;
  for (const Region& region : regions) {
    ms += region.device ? region.device->total_ms : device_ms(region.children);
  }
  return ms;
}

void fill_in_self_times(Region& region) {
  const auto fill_in = [&](Times& times, auto children_ms) {
    if (!std::isnan(times.self_ms)) return;
    times.self_ms = std::max(times.total_ms - children_ms(region.children), 0.0);
  };
  fill_in(region.host, host_ms);
  if (region.device) fill_in(*region.device, device_ms);
}

void read_regions(const Json& parent, const char* key, std::vector<Region>& regions,
                  std::size_t depth) {
  read_list(parent, key, regions, [&](const Json& json) {
    if (depth > limits::region_depth) {
      throw Damage(fmt::format("regions nest deeper than the limit of {}", limits::region_depth));
    }
    Region region;
    read(json, "name", region.name);
    read_own_figures(json, region);
    read_regions(json, "children", region.children, depth + 1);
    fill_in_self_times(region);
    return region;
  });
}

Timeline read_timeline(const Json& json) {
  using Span = Timeline::Span;
  using Mark = Timeline::Mark;
  using DeviceWork = Timeline::DeviceWork;
  Timeline timeline;
  read_if_present(json, "dropped", timeline.dropped);
  read_if_present(json, "stream_per_thread", timeline.stream_per_thread);
  read_strings(json, "names", timeline.names);
  read_rows(json, "spans", timeline.spans, &Span::name, &Span::thread, &Span::host_begin_ns,
            &Span::host_end_ns, &Span::device_begin_ns, &Span::device_end_ns);
  read_rows(json, "marks", timeline.marks, &Mark::name, &Mark::thread, &Mark::time_ns);
  read_rows(json, "activity", timeline.activity, &DeviceWork::name, &DeviceWork::stream,
            &DeviceWork::begin_ns, &DeviceWork::end_ns);
  const auto check_names = [&](const auto& entries) {
    for (const auto& entry : entries) {
      if (entry.name >= timeline.names.size()) expected("names", "as long as the timeline needs");
    }
  };
  check_names(timeline.spans);
  check_names(timeline.marks);
  check_names(timeline.activity);
  return timeline;
}

ExecutorProfile read_executor(const Json& json) {
  ExecutorProfile executor;
  read(json, "label", executor.label);
  read_if_present(json, "kind", executor.kind);
  read_if_present(json, "device", executor.device);
  read_if_present(json, "hostname", executor.hostname);
  read_if_present(json, "rank", executor.rank);
  read_if_present(json, "overhead_ms", executor.overhead_ms);
  read_if_present(json, "shared_stream", executor.shared_stream);
  if (const Json* hardware = find(json, "hardware")) {
    read_if_present(*hardware, "bandwidth_gbs", executor.hardware.bandwidth_gbs);
    read_if_present(*hardware, "cache_bytes", executor.hardware.cache_bytes);
    read_if_present(*hardware, "resolution_ms", executor.hardware.resolution_ms);
  }
  read_strings(json, "warnings", executor.warnings);
  require(json, "regions");
  read_regions(json, "regions", executor.regions, 1);
  if (const Json* timeline = find(json, "timeline")) executor.timeline = read_timeline(*timeline);
  return executor;
}

bool is_shallow(const Json& json, int levels) {
  return !json.is_structured() ||
         (levels > 0 && std::all_of(json.begin(), json.end(), [&](const Json& inner) {
            return is_shallow(inner, levels - 1);
          }));
}

MetadataValue read_metadata(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return not_a_number;
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number() && json.is_number_unsigned() == (json.get<std::int64_t>() >= 0)) {
    return json.get<std::int64_t>();
  }
  if (!is_shallow(json, deepest_metadata)) expected("metadata", "nested at most 64 deep");
  return MetadataValue::Json{json.dump()};
}

ResidualSample read_residual(const Json& row) {
  if (!row.is_array() || row.size() < 2) expected("residuals", "a list of full rows");
  return {convert<double>(row[0], "residuals"),
          row[1].is_number() ? row[1].get<double>() : not_a_number};
}

Profile read_profile(const Json& json) {
  Profile profile;
  if (const Json* metadata = find(json, "metadata")) {
    if (!metadata->is_object()) expected("metadata", "an object");
    for (const auto& entry : metadata->items()) {
      profile.metadata[entry.key()] = read_metadata(entry.value());
    }
  }
  require(json, "executors");
  read_list(json, "executors", profile.executors, read_executor);
  read_list(json, "residuals", profile.residuals, read_residual);
  return profile;
}

Json parse_document(std::string_view text, const std::string& source) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (text.empty()) throw InputError(source + " is empty, not a laptime profile");
    if (error.byte > text.size()) throw InputError(source + " is cut off: its JSON ends too soon");
    const auto line = 1 + std::count(text.begin(), text.begin() + error.byte - 1, '\n');
    throw InputError(fmt::format("{} is not a laptime profile: line {} is not valid JSON in UTF-8",
                                 source, line));
  } catch (const Json::out_of_range&) {
    throw InputError(source + " is damaged: it holds a number too large to read");
  }
}

}  // namespace

}  // namespace laptime::detail

laptime::Profile laptime::Profile::from_json(std::string_view text, const std::string& source) {
  using namespace detail;
  DocumentArena arena;
  const Json json = parse_document(text, source);
  const Json* format = detail::find(json, "format");
  if (format == nullptr || !format->is_string() || *format != format_name) {
    throw InputError(source + " is not a laptime profile: " +
                     (json.contains("traceEvents") ? "it is a trace, which opens in Perfetto"
                                                   : R"(it lacks "format": "laptime-profile")"));
  }
  try {
    std::int64_t version = 0;
    read(json, "version", version);
    if (version < 1) expected("version", "at least 1");
    if (version > format_version) {
      throw InputError(fmt::format(
          "{} has format version {}, newer than this laptime reads ({}): upgrade laptime", source,
          version, format_version));
    }
    return read_profile(json);
  } catch (const Damage& damage) {
    throw InputError(fmt::format("{} is damaged: {}", source, damage.what()));
  }
}
