#include <fmt/format.h>

#include <cmath>
#include <ostream>

#include "formats/diff/diff_formats.hpp"
#include "formats/diff/diff_text.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string number_or_null(std::optional<double> value, bool is_known = true) {
  return is_known && value && std::isfinite(*value) ? fmt::format("{}", *value) : "null";
}

template <class Items, class ToJson>
std::string array_of(const Items& items, ToJson to_json, const char* before_each = "") {
  std::string text = "[";
  for (const auto& item : items)
    text.append(text.size() > 1 ? "," : "").append(before_each).append(to_json(item));
  return text + ']';
}

std::string json_of_counter(const CounterChange& counter) {
  return fmt::format(
      R"({{"name":{},"before":{},"after":{},"before_ms_each":{},"after_ms_each":{},"estimated":{}}})",
      json_string(counter.name), number_or_null(counter.before), number_or_null(counter.after),
      number_or_null(counter.before_ms_each), number_or_null(counter.after_ms_each),
      counter.estimated);
}

std::string json_of_change(const RegionChange& change) {
  using Change = RegionChange::Kind;
  const auto is_known = [&](double ms, Change absent) {
    return change.kind != absent && (change.kind != Change::unknown || ms > 0);
  };
  const bool has_before = is_known(change.before_ms, Change::appeared);
  const bool has_after = is_known(change.after_ms, Change::went);
  return fmt::format(
      R"({{"executor":{},"path":{},"kind":"{}","verdict":"{}","before_ms":{},"after_ms":{},)"
      R"("percent":{},"at_most_percent":{},"noise_percent":{},"before_calls":{},"after_calls":{},)"
      R"("counters":{}}})",
      json_string(change.executor), json_string(change.path), name_of(change.kind),
      to_string(change.verdict), number_or_null(change.before_ms, has_before),
      number_or_null(change.after_ms, has_after),
      number_or_null(change.percent(), has_after && change.before_ms > 0),
      number_or_null(change.at_most_percent), number_or_null(change.noise_percent),
      number_or_null(change.before_calls), number_or_null(change.after_calls),
      array_of(change.counters, json_of_counter));
}

std::string json_of_outlier(const OutlierRun& outlier) {
  return fmt::format(R"({{"run":{},"path":{},"ms":{},"usual_ms":{},"regions":{}}})",
                     json_string(outlier.run), json_string(outlier.path),
                     number_or_null(outlier.ms), number_or_null(outlier.usual_ms), outlier.regions);
}

}  // namespace

void write_diff_json(std::ostream& out, const Diff& diff) {
  out << fmt::format(
      R"({{"format":"laptime-diff","version":1,"verdict":"{}","reasons":{},"threshold_percent":{},)"
      R"("runs_before":{},"runs_after":{},"paired":{},"warnings":{},)",
      to_string(diff.verdict), array_of(diff.reasons, json_string),
      number_or_null(diff.threshold_percent), diff.runs_before, diff.runs_after, diff.paired,
      array_of(diff.warnings, json_string));
  out << "\n\"outliers\":" << array_of(diff.outliers, json_of_outlier, "\n")
      << ",\n\"regions\":" << array_of(diff.regions, json_of_change, "\n") << "}\n";
}

}  // namespace laptime::detail
