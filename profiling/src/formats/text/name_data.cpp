#include <nlohmann/json.hpp>
#include <ostream>

#include "formats/text/csv.hpp"
#include "formats/text/name_table.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

using NameRecord = nlohmann::ordered_json;

/// Every record has all keys, with null for what is not known.
NameRecord record_of(const Section& section, const ThreadGroup& group, const NameSum& name) {
  const Row& row = name.sum;
  const Region& region = row.region;
  const auto known_if = [](bool is_known, auto value) {
    return is_known ? NameRecord(value) : NameRecord();
  };
  const bool is_timed = row.times() != nullptr;
  const Times times = is_timed ? *row.times() : Times{};
  const Rates rates = row.rates.value_or(Rates{});
  return {{"name", valid_utf8(region.name)},
          {"calls", region.calls},
          {"executor", valid_utf8(section.summary.label)},
          {"lane", valid_utf8(region.lane)},
          {"on_workers", group.threads == ThreadGroup::Threads::workers},
          {"paths", name.rows.size()},
          {"clock", row.on_device ? "device" : "host"},
          {"total_ms", known_if(is_timed, times.total_ms)},
          {"self_ms", known_if(is_timed, times.self_ms)},
          {"estimated", times.estimated},
          {"error_ms", known_if(is_timed && has_error_figure(times), times.error_ms)},
          {"host_total_ms", region.host.total_ms},
          {"host_estimated", region.host.estimated},
          {"wait_ms", region.wait_ms},
          {"open_calls", region.open_calls},
          {"bytes", region.bytes},
          {"flops", region.flops},
          {"gb_per_s", known_if(rates.gbs > 0, rates.gbs)},
          {"gflop_per_s", known_if(rates.gflops > 0, rates.gflops)},
          {"percent_of_peak", known_if(rates.has_share(), 100 * rates.peak_share)},
          {"limit", limit_name(rates.limit)},
          {"near_resolution", row.near_resolution},
          {"ranks", row.spread.ranks},
          {"rank_mean_ms", known_if(is_timed, row.spread.mean_ms)},
          {"rank_max_ms", known_if(is_timed, row.spread.max_ms)},
          {"slowest_rank", known_if(is_timed, row.spread.slowest_rank)}};
}

NameRecord records_of(const Profile& profile, const ReportOptions& options) {
  NameRecord records = NameRecord::array();
  for (const Section& section : make_sections(profile)) {
    for (const ThreadGroup& group : section.groups) {
      std::vector<NameSum> names = chosen_names(section, group, options, Shapes::apart);
      names.resize(std::min(names.size(), options.top.value_or(names.size())));
      for (const NameSum& name : names) records.push_back(record_of(section, group, name));
    }
  }
  return records;
}

template <class CellOf>
void write_csv_line(std::ostream& out, const NameRecord& record, CellOf cell_of) {
  for (auto member = record.begin(); member != record.end(); ++member) {
    out << (member == record.begin() ? "" : ",") << cell_of(member.key(), member.value());
  }
  out << "\r\n";
}

}  // namespace

void write_names_json(std::ostream& out, const Profile& profile, const ReportOptions& options) {
  out << records_of(profile, options).dump(1) << '\n';
}

void write_names_csv(std::ostream& out, const Profile& profile, const ReportOptions& options) {
  const NameRecord records = records_of(profile, options);
  out << byte_order_mark;
  write_csv_line(out, record_of({}, {}, {}),
                 [](const std::string& key, const NameRecord& /*value*/) { return key; });
  for (const NameRecord& record : records) {
    write_csv_line(out, record, [](const std::string& /*key*/, const NameRecord& value) {
      if (value.is_string()) return text_cell(value.get<std::string>());
      return value.is_null() ? std::string() : value.dump();
    });
  }
}

}  // namespace laptime::detail
