#include "model/name_sums.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <unordered_map>

#include "model/merge.hpp"
#include "model/rank_spread.hpp"
#include "model/routines.hpp"

namespace laptime::detail {
namespace {

/// Whether a row lies inside another of its name, which then includes its total.
struct Nesting {
  bool on_host = false;
  bool on_device = false;  ///< That takes an outer row with a device time.
};

/// The rows of one name, while the tree is walked.
struct Gathering {
  NameSum name;
  RegionSum regions;
  std::vector<const Row*> on_clock;  ///< The outermost rows on their own clock.
  Nesting next;                      ///< Of a row of this name at the current place in the tree.

  void add(const Row& row) {
    Region part = row.region;
    if (next.on_host) {
      part.bytes = part.flops = part.wait_ms = part.host.total_ms = part.host.error_ms = 0;
    }
    if (next.on_device && part.device) part.device->total_ms = part.device->error_ms = 0;
    regions.add(part);
    name.rows.push_back(&row);
    if (!next.on_host) name.outermost.push_back(&row);
    if (!(row.on_device ? next.on_device : next.on_host)) on_clock.push_back(&row);
    next = {true, next.on_device || row.region.device};
  }
};

std::deque<Gathering> gather_names(const Section& section, const ThreadGroup& group, Shapes shapes,
                                   const std::vector<bool>& counted) {
  std::deque<Gathering> names;
  std::unordered_map<std::string, std::size_t> positions;
  struct Around {
    std::size_t depth;
    std::size_t position;  ///< Of its name.
    Nesting outside;
  };
  std::vector<Around> path;  // The counted rows around the current one.
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    for (; !path.empty() && path.back().depth >= row.depth; path.pop_back())
      names[path.back().position].next = path.back().outside;
    if (!counted.empty() && !counted[index]) continue;
    Region key;
    key.name = shapes == Shapes::summed ? without_shape(row.region.name) : row.region.name;
    key.lane = row.region.lane;
    const auto [position, is_new] = positions.try_emplace(child_key(0, key), names.size());
    if (is_new) names.emplace_back().name.sum.region = std::move(key);
    path.push_back({row.depth, position->second, names[position->second].next});
    names[position->second].add(row);
  }
  return names;
}

/// The rows' rates, weighted by their times. A limit holds for the sum only if it holds for nearly
/// all of the time.
std::optional<Rates> mean_rates(const std::vector<const Row*>& rows) {
  constexpr double nearly_all = 0.9;
  const Row* longest = nullptr;
  double all_ms = 0;
  for (const Row* row : rows) {
    const Times* times = row->times();
    if (!row->rates && (row->region.bytes > 0 || row->region.flops > 0)) return std::nullopt;
    if (times == nullptr) continue;
    all_ms += times->total_ms;
    if (row->rates && (longest == nullptr || times->total_ms > longest->times()->total_ms)) {
      longest = row;
    }
  }
  if (longest == nullptr) return std::nullopt;
  Rates mean = *longest->rates;
  mean.gbs = mean.gflops = mean.peak_share = 0;
  double under_same_limit = 0;
  for (const Row* row : rows) {
    if (!row->rates) continue;
    const double weight = row->times()->total_ms / all_ms;
    mean.gbs += weight * row->rates->gbs;
    mean.gflops += weight * row->rates->gflops;
    if (row->rates->precision != mean.precision) mean.precision = {};
    if (row->rates->limit != mean.limit || row->rates->beats_peak != mean.beats_peak) continue;
    under_same_limit += weight;
    mean.peak_share += weight * row->rates->peak_share;
  }
  if (under_same_limit < nearly_all) return Rates{mean.gbs, mean.gflops};
  // The share is that of the rate which is printed. Only a part of that rate may cross the link.
  if (mean.has_share() && mean.limit != Rates::Limit::link) {
    mean.peak_share = (mean.is_set_against_arithmetic() ? mean.gflops : mean.gbs) / mean.peak;
  }
  if (mean.peak_share > highest_credible_share) return Rates{mean.gbs, mean.gflops};
  return mean;
}

void finish(Gathering& gathered, const Section& section, const ThreadGroup& group) {
  NameSum& name = gathered.name;
  Row& sum = name.sum;
  std::set<std::string_view> shapes;
  double all_ms = 0;
  double near_resolution_ms = 0;
  for (const Row* row : name.rows) {
    shapes.insert(row->region.name);
    const double ms = row->times() != nullptr ? row->times()->total_ms : 0;
    all_ms += ms;
    if (row->near_resolution) near_resolution_ms += ms;
  }
  Region region = gathered.regions.sum();
  region.name = shapes.size() > 1 ? sum.region.name : name.rows[0]->region.name;
  region.lane = sum.region.lane;
  sum.region = std::move(region);
  sum.on_device = name.rows[0]->on_device;
  sum.near_resolution = near_resolution_ms > all_ms / 2;
  sum.rates = mean_rates(gathered.on_clock);
  sum.spread = spread_over_ranks(section, gathered.on_clock);
  name.shapes = shapes.size();
  name.base_ms = group.base_ms(sum);
}

}  // namespace

std::vector<NameSum> sum_by_name(const Section& section, const ThreadGroup& group, Shapes shapes,
                                 const std::vector<bool>& counted) {
  // These are large, so they stay in one place, and only their positions are sorted.
  std::deque<Gathering> gathered = gather_names(section, group, shapes, counted);
  std::vector<std::pair<double, double>> self_times;
  for (Gathering& one : gathered) {
    finish(one, section, group);
    self_times.emplace_back(one.name.self_ms(), one.name.sum.region.host.self_ms);
  }
  std::vector<std::size_t> order(gathered.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return self_times[left] > self_times[right];
  });
  std::vector<NameSum> names;
  names.reserve(order.size());
  for (const std::size_t position : order) names.push_back(std::move(gathered[position].name));
  return names;
}

}  // namespace laptime::detail
