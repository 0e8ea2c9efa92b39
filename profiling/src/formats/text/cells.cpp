#include "formats/text/cells.hpp"

#include <fmt/format.h>

#include "model/text.hpp"

namespace laptime::detail {

Cells operator+(Cells left, const Cells& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string marked(const Times& times, const std::string& figure) {
  return times.estimated ? '~' + figure : figure;
}

std::string time_cell(const Times& times, double ms) {
  return format_total({ms, times.error_ms, times.estimated});
}

std::string name_cell(const Section& section, const Region& region) {
  std::string name = section.brief_name(region);
  if (region.open_calls > 0) name += " [open]";
  if (region.captured_calls > 0) name += fmt::format(" [{} captured]", region.captured_calls);
  return name;
}

Cells rate_cells(const Times& times, const Rates& rates) {
  const auto cell = [&](double rate) { return rate > 0 ? marked(times, format_number(rate)) : ""; };
  return {cell(rates.gbs), cell(rates.gflops)};
}

Cells rate_cells(const Row& row) {
  if (!row.rates || row.times() == nullptr) return Cells(3);
  const std::string limit = describe_limit(*row.rates);
  return rate_cells(*row.times(), *row.rates) +
         Cells{row.rates->has_share() ? marked(*row.times(), limit) : limit};
}

Cells distribution_cells(const Times& times) {
  Cells cells;
  for (const double ms :
       {times.first_ms, times.min_ms, times.median_ms, times.p99_ms, times.max_ms}) {
    cells.push_back(is_known(times, ms) ? format_duration(ms) : "");
  }
  return cells;
}

std::string ranks_cell(const Section& section, const RankSpread& spread) {
  return fmt::format("{}/{}", spread.ranks, section.job_ranks());
}

std::string imbalance_cell(const RankSpread& spread) {
  return fmt::format("{:.0f}%", 100 * spread.imbalance());
}

}  // namespace laptime::detail
