#include "model/lanes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"
#include "model/tree_walk.hpp"

namespace laptime::detail {
namespace {

/// One executor's time on a lane, and its waits for that lane.
struct LaneUse {
  double busy_ms = 0;
  Total waited;
  double wait_floor_ms = 0;
  bool has_wait = false;
  bool has_untimed_wait = false;
};

/// On an idle stream a wait's span is merely the host's cost of the call, or a few steps of the
/// clock. The median leaves out the calls in which the host itself was held up.
double floor_of_waits_ms(const Region& wait, const HardwareLimits& hardware) {
  const auto calls = static_cast<double>(wait.calls);
  const double host_ms =
      is_known(wait.host, wait.host.median_ms) ? calls * wait.host.median_ms : wait.host.total_ms;
  return std::max(2 * host_ms, 10 * calls * hardware.resolution_ms);
}

std::map<std::string_view, LaneUse> lane_uses(const ExecutorProfile& executor) {
  std::map<std::string_view, LaneUse> uses;
  std::vector<std::string_view> covered;  // The lanes of the timed regions around the current one.
  walk_regions(executor.regions, std::size_t{0}, [&](const Region& region, std::size_t around) {
    covered.resize(around);
    if (const auto lane = awaited_lane(region)) {
      LaneUse& use = uses[*lane];
      use.has_wait = true;
      use.wait_floor_ms += floor_of_waits_ms(region, executor.hardware);
      use.has_untimed_wait |= !region.device;
      if (region.device) use.waited.add(*region.device);
    } else if (region.device && !region.lane.empty() &&
               std::find(covered.begin(), covered.end(), region.lane) == covered.end()) {
      uses[region.lane].busy_ms += region.device->total_ms;
      covered.emplace_back(region.lane);
    }
    return covered.size();
  });
  return uses;
}

std::string describe_hiding(const Overlap& overlap) {
  const std::string unknown = ", so how much was hidden is not known.";
  if (!overlap.has_wait) return ". No wait for it was recorded" + unknown;
  if (overlap.has_untimed_wait) return ". A wait for it was not timed" + unknown;
  if (overlap.shared_stream) return ". Threads share a stream" + unknown;
  if (!overlap.is_known()) return ". An estimate has no error bound" + unknown;
  const char* mark = estimate_mark(overlap.is_estimated());
  std::string text = fmt::format(
      ", {0}{1} ({0}{2:.0f}%) hidden, {3}{4} waited for.", mark, format_duration(overlap.hidden_ms),
      overlap.total.ms > 0 ? 100 * overlap.hidden_ms / overlap.total.ms : 0,
      estimate_mark(overlap.waited.estimated), format_duration(overlap.waited.ms));
  if (overlap.never_awaited_ms > 0) {
    text += fmt::format(" {}{} of it ran on executors that recorded no wait.", mark,
                        format_duration(overlap.never_awaited_ms));
  }
  return text;
}

}  // namespace

std::map<std::string, Total> lane_totals(const std::vector<Row>& rows, const WeightOf& weight_of) {
  std::map<std::string, Total> totals;
  std::vector<bool> is_covered(rows.size());  // By its own span, or by an ancestor's on its lane.
  double weight = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    const Region& region = row.region;
    if (row.depth == 0) weight = weight_of(region);
    const bool is_inside = row.parent_on_lane != Row::no_parent && is_covered[row.parent_on_lane];
    is_covered[index] = is_inside || region.device;
    if (!is_inside && region.device && !region.lane.empty() && weight > 0) {
      totals[region.lane].add_device(*region.device, weight);
    }
  }
  return totals;
}

void add_device_sums(std::vector<Row>& rows) {
  // For each row on the way up, the time of the outermost timed regions inside it, by lane.
  std::vector<std::map<std::string_view, Total>> inside_by_depth;
  for (std::size_t index = rows.size(); index-- > 0;) {
    Row& row = rows[index];
    const Region& region = row.region;
    inside_by_depth.resize(row.depth + 2);
    std::map<std::string_view, Total>& inside = inside_by_depth.back();
    if (region.device) {
      (inside[region.lane] = {}).add(*region.device);
    } else if (const auto same_lane = inside.find(region.lane); same_lane != inside.end()) {
      row.device_sum = same_lane->second;
    } else if (!inside.empty()) {
      Total& sum = row.device_sum.emplace();
      for (const auto& [lane, total] : inside) sum.add(total);
    }
    for (const auto& [lane, total] : inside) inside_by_depth[row.depth][lane].add(total);
    inside_by_depth.pop_back();
  }
}

std::vector<Overlap> overlaps(const Section& section) {
  if (section.all.lane_totals.empty()) return {};
  std::vector<Overlap> all;
  std::map<std::string_view, std::size_t> positions;
  for (const auto& [lane, total] : section.all.lane_totals) {
    positions[lane] = all.size();
    all.push_back({lane, total, {}});
    all.back().shared_stream = section.summary.shared_stream;
  }
  for (const ExecutorProfile* executor : section.executors) {
    for (const auto& [lane, use] : lane_uses(*executor)) {
      const auto position = positions.find(lane);
      if (position == positions.end()) continue;
      Overlap& overlap = all[position->second];
      overlap.waited.add(use.waited);
      overlap.wait_floor_ms += use.wait_floor_ms;
      overlap.has_wait |= use.has_wait;
      overlap.has_untimed_wait |= use.has_untimed_wait;
      const double exposed_ms = std::min(use.waited.ms, use.busy_ms);
      overlap.exposed_ms += exposed_ms;
      (use.has_wait ? overlap.hidden_ms : overlap.never_awaited_ms) += use.busy_ms - exposed_ms;
    }
  }
  return all;
}

std::vector<std::string> describe_lanes(const Section& section) {
  std::vector<std::string> sentences;
  for (const Overlap& overlap : overlaps(section)) {
    // Nothing records waits for the lanes of a program's library calls.
    const bool expects_wait = overlap.has_wait || !is_process_profiler(section.summary);
    sentences.push_back(fmt::format("Lane {:.200}: {} of device time{}", valid_utf8(overlap.lane),
                                    format_total(overlap.total),
                                    expects_wait ? describe_hiding(overlap) : "."));
  }
  return sentences;
}

}  // namespace laptime::detail
