#include "model/name_sums.hpp"

#include <algorithm>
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
  std::string name;
  std::vector<std::pair<const Row*, Nesting>> rows;
  Nesting next;  ///< Of a row of this name at the current place in the tree.

  void add(const Row& row) {
    rows.emplace_back(&row, next);
    next = {true, next.on_device || row.region.device};
  }
};

std::vector<Gathering> gather_names(const Section& section, const ThreadGroup& group, Shapes shapes,
                                    const std::vector<bool>& counted) {
  std::vector<Gathering> names;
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
    if (is_new) names.emplace_back().name = std::move(key.name);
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

/// What a nested row adds to its name: the outer row's totals already include its own.
Region without_totals(Region region, Nesting nesting) {
  region.bytes = region.flops = region.wait_ms = region.host.total_ms = region.host.error_ms = 0;
  if (nesting.on_device && region.device) {
    region.device->total_ms = region.device->error_ms = region.busy_ms = 0;
  }
  return region;
}

NameSum sum_of(const Gathering& gathered, const Section& section, const ThreadGroup& group) {
  NameSum name;
  RegionSum regions;
  std::vector<const Row*> on_clock;  // The outermost rows on their own clock.
  std::set<std::string_view> shapes;
  double all_ms = 0;
  double near_resolution_ms = 0;
  for (const auto& [row, nesting] : gathered.rows) {
    if (nesting.on_host) {
      regions.add(without_totals(row->region, nesting));
    } else {
      regions.add(row->region);
      name.outermost.push_back(row);
    }
    name.rows.push_back(row);
    if (!(row->on_device ? nesting.on_device : nesting.on_host)) on_clock.push_back(row);
    shapes.insert(row->region.name);
    const double ms = row->times() != nullptr ? row->times()->total_ms : 0;
    all_ms += ms;
    if (row->near_resolution) near_resolution_ms += ms;
  }
  Row& sum = name.sum;
  sum.region = regions.sum();
  sum.region.name = shapes.size() > 1 ? gathered.name : name.rows[0]->region.name;
  sum.region.lane = name.rows[0]->region.lane;
  sum.on_device = name.rows[0]->on_device;
  sum.near_resolution = near_resolution_ms > all_ms / 2;
  sum.rates = mean_rates(on_clock);
  sum.spread = spread_over_ranks(section, on_clock);
  name.shapes = shapes.size();
  name.base = group.base(sum);
  return name;
}

}  // namespace

std::vector<NameSum> sum_by_name(const Section& section, const ThreadGroup& group, Shapes shapes,
                                 const std::vector<bool>& counted) {
  const std::vector<Gathering> gathered = gather_names(section, group, shapes, counted);
  // These are large, so they stay in one place, and only their positions are sorted.
  std::vector<NameSum> sums;
  sums.reserve(gathered.size());
  std::vector<std::pair<double, double>> self_times;
  for (const Gathering& one : gathered) {
    const NameSum& name = sums.emplace_back(sum_of(one, section, group));
    self_times.emplace_back(name.self_ms(), name.sum.region.host.self_ms);
  }
  std::vector<std::size_t> order(gathered.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return self_times[left] > self_times[right];
  });
  std::vector<NameSum> names;
  names.reserve(order.size());
  for (const std::size_t position : order) names.push_back(std::move(sums[position]));
  return names;
}

}  // namespace laptime::detail
