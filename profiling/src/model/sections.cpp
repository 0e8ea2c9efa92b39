#include "model/sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/figures.hpp"
#include "model/merge.hpp"
#include "model/rates.hpp"
#include "model/tree_walk.hpp"

namespace laptime::detail {
namespace {

using Group = std::vector<const ExecutorProfile*>;

bool has_default_gpu_label(const ExecutorProfile& executor) {
  const std::string prefix = executor.kind + ':';
  return executor.label.size() > prefix.size() && executor.label.rfind(prefix, 0) == 0 &&
         executor.label.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
}

/// Ranks that each drive one GPU belong together even though their device numbers differ.
bool ranks_differ_only_in_device_number(const Profile& profile) {
  std::map<std::pair<int, std::string>, std::string> label_by_rank_and_kind;
  std::map<std::string, std::string> label_by_kind;
  bool differ = false;
  for (const ExecutorProfile& executor : profile.executors) {
    if (!has_default_gpu_label(executor)) continue;
    const std::string& label = executor.label;
    if (label_by_rank_and_kind.try_emplace({executor.rank, executor.kind}, label).first->second !=
        label) {
      return false;
    }
    differ |= label_by_kind.try_emplace(executor.kind, label).first->second != label;
  }
  return differ;
}

std::vector<std::pair<std::string, Group>> group_by_label(const Profile& profile) {
  const bool drop_numbers = ranks_differ_only_in_device_number(profile);
  std::vector<std::pair<std::string, Group>> groups;
  std::map<std::string, std::size_t> positions;
  for (const ExecutorProfile& executor : profile.executors) {
    const std::string& label =
        drop_numbers && has_default_gpu_label(executor) ? executor.kind : executor.label;
    const auto [position, is_new] = positions.try_emplace(label, groups.size());
    if (is_new) groups.emplace_back(label, Group{});
    groups[position->second].second.push_back(&executor);
  }
  return groups;
}

bool any_on_device(const std::vector<Region>& regions) {
  bool found = false;
  walk_regions(regions, false, [&](const Region& region, bool /*found_above*/) {
    return found |= region.device.has_value();
  });
  return found;
}

/// Builds a RankSpread from times that arrive in order of rank, several to a rank if need be.
class SpreadBuilder {
 public:
  void add(int rank, double ms, double error_ms) {
    if (rank_ != rank) finish();
    rank_ = rank;
    ms_ += ms;
    error_ms_ += error_ms;
  }

  const RankSpread& finish() {
    if (!rank_) return spread_;
    if (spread_.ranks == 0 || ms_ < spread_.min_ms) spread_.min_ms = ms_;
    if (spread_.ranks == 0 || ms_ > spread_.max_ms) {
      spread_.max_ms = ms_;
      spread_.slowest_rank = *rank_;
    }
    spread_.mean_ms += (ms_ - spread_.mean_ms) / static_cast<double>(++spread_.ranks);
    spread_.error_ms = std::max(spread_.error_ms, error_ms_);
    rank_.reset();
    ms_ = error_ms_ = 0;
    return spread_;
  }

 private:
  RankSpread spread_;
  std::optional<int> rank_;
  double ms_ = 0;
  double error_ms_ = 0;
};

/// The figures of a region that need each executor's own times, and not only their sum.
struct PerExecutor {
  SpreadBuilder spread;
  ColdStarts cold;

  void add(int rank, const Region& region, const Times& times) {
    spread.add(rank, times.total_ms, times.error_ms);
    if (region.timed_calls >= 5 && is_known(times, times.median_ms) &&
        times.first_ms >= 10 * times.median_ms && times.first_ms >= 0.3 * times.total_ms) {
      ++cold.executors;
      cold.first_ms += times.first_ms;
      cold.median_ms += times.median_ms;
    }
  }
};

/// Sums the regions that are given to it in depth-first order, skipping those inside a counted one.
struct TotalBuilder {
  bool on_device;
  Total total{};

  /// Gives whether the region's time is now in the total, and with it that of its children.
  bool add(const Region& region, bool parent_is_counted) {
    if (parent_is_counted || (on_device && !region.device)) return parent_is_counted;
    const Times& times = on_device ? *region.device : region.host;
    total.ms += times.total_ms;
    total.error_ms += times.error_ms;
    total.estimated |= times.estimated;
    return true;
  }
};

Total total_of(const std::vector<Region>& regions, bool on_device) {
  TotalBuilder builder{on_device};
  walk_regions(regions, false,
               [&](const Region& region, bool counted) { return builder.add(region, counted); });
  return builder.total;
}

Total total_of(const std::vector<Row>& rows, bool on_device) {
  TotalBuilder builder{on_device};
  std::vector<bool> counted;
  for (const Row& row : rows) {
    counted.push_back(builder.add(row.region, row.depth > 0 && counted[row.parent]));
  }
  return builder.total;
}

void add_rows(Section& section, const Merger& merger, std::vector<PerExecutor>& details) {
  std::vector<Region> regions = merger.regions_by_entry();
  section.rows.reserve(regions.size());
  const auto children_of = [&](std::size_t entry) { return &merger.children(entry); };
  walk_tree(merger.children(0), children_of, Row::no_parent,
            [&](std::size_t entry, std::size_t parent) {
              Row& row = section.rows.emplace_back();
              row.region = std::move(regions[entry]);
              row.parent = parent;
              row.depth = parent == Row::no_parent ? 0 : section.rows[parent].depth + 1;
              row.spread = details[entry].spread.finish();
              row.cold = details[entry].cold;
              return section.rows.size() - 1;
            });
}

Section make_section(const std::string& label, Group group) {
  std::stable_sort(group.begin(), group.end(),
                   [](const auto* left, const auto* right) { return left->rank < right->rank; });
  Section section;
  section.executors = group.size();
  section.on_device = std::any_of(group.begin(), group.end(), [](const auto* executor) {
    return any_on_device(executor->regions);
  });
  Merger merger;
  std::vector<PerExecutor> details;
  SpreadBuilder totals;
  std::optional<int> last_rank;
  for (const ExecutorProfile* executor : group) {
    if (last_rank != executor->rank) ++section.ranks;
    last_rank = executor->rank;
    if (section.on_device ? any_on_device(executor->regions) : !executor->regions.empty()) {
      const Total total = total_of(executor->regions, section.on_device);
      totals.add(executor->rank, total.ms, total.error_ms);
    }
    merger.add(*executor, [&](std::size_t entry, const Region& region) {
      if (entry >= details.size()) details.resize(entry + 1);
      if (!section.on_device) {
        details[entry].add(executor->rank, region, region.host);
      } else if (region.device) {
        details[entry].add(executor->rank, region, *region.device);
      }
    });
  }
  section.spread = totals.finish();
  section.summary = merger.summary();
  section.summary.label = label;
  add_rows(section, merger, details);
  section.total = total_of(section.rows, section.on_device);
  section.host_total = total_of(section.rows, false);
  add_rates(section);
  return section;
}

}  // namespace

std::string Section::path(const Row& row) const {
  std::vector<const Row*> chain{&row};
  while (chain.back()->parent != Row::no_parent) chain.push_back(&rows[chain.back()->parent]);
  std::string text = chain.back()->region.name;
  for (auto link = chain.rbegin() + 1; link != chain.rend(); ++link) {
    text += " > " + (*link)->region.name;
  }
  return text;
}

std::vector<Section> make_sections(const Profile& profile) {
  std::vector<Section> sections;
  for (auto& [label, group] : group_by_label(profile)) {
    sections.push_back(make_section(label, std::move(group)));
  }
  return sections;
}

std::string describe(const Section& section) {
  const ExecutorProfile& summary = section.summary;
  std::string text = summary.label;
  if (!summary.device.empty()) text += fmt::format(" ({})", summary.device);
  if (!summary.hostname.empty()) text += " on " + summary.hostname;
  if (section.ranks > 1) return text + fmt::format(", summed over {} ranks", section.ranks);
  if (summary.rank != 0) text += fmt::format(", rank {}", summary.rank);
  if (section.executors > 1) text += fmt::format(", summed over {} executors", section.executors);
  return text;
}

}  // namespace laptime::detail
