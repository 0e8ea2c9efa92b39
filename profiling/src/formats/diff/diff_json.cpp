#include <fmt/format.h>

#include <ostream>

#include "formats/diff/diff_formats.hpp"
#include "formats/diff/diff_text.hpp"
#include "formats/json.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string json_of_counter(const CounterChange& counter) {
  return fmt::format(
      R"({{"name":{},"before":{},"after":{},"before_ms_each":{},"after_ms_each":{},"estimated":{}}})",
      json_string(counter.name), json_number(counter.before), json_number(counter.after),
      json_number(counter.before_ms_each), json_number(counter.after_ms_each), counter.estimated);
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
      to_string(change.verdict), has_before ? json_number(change.before_ms) : "null",
      has_after ? json_number(change.after_ms) : "null",
      has_after && change.before_ms > 0 ? json_number(change.percent()) : "null",
      json_number(change.at_most_percent), json_number(change.noise_percent),
      json_number(change.before_calls), json_number(change.after_calls),
      json_list(change.counters, json_of_counter));
}

std::string json_of_outlier(const OutlierRun& outlier) {
  return fmt::format(R"({{"run":{},"path":{},"ms":{},"usual_ms":{},"regions":{}}})",
                     json_string(outlier.run), json_string(outlier.path), json_number(outlier.ms),
                     json_number(outlier.usual_ms), outlier.regions);
}

}  // namespace

void write_diff_json(std::ostream& out, const Diff& diff) {
  out << fmt::format(
      R"({{"format":"laptime-diff","version":1,"verdict":"{}","reasons":{},"threshold_percent":{},)"
      R"("runs_before":{},"runs_after":{},"paired":{},"warnings":{},)",
      to_string(diff.verdict), json_list(diff.reasons, json_string),
      json_number(diff.threshold_percent), diff.runs_before, diff.runs_after, diff.paired,
      json_list(diff.warnings, json_string));
  out << "\n\"outliers\":" << json_list(diff.outliers, json_of_outlier, "\n")
      << ",\n\"regions\":" << json_list(diff.regions, json_of_change, "\n") << "}\n";
}

}  // namespace laptime::detail
