#include "model/sections.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "model/figures.hpp"
#include "model/job_ranks.hpp"
#include "model/lanes.hpp"
#include "model/launch_records.hpp"
#include "model/merge.hpp"
#include "model/rank_spread.hpp"
#include "model/rates.hpp"
#include "model/text.hpp"
#include "model/tree_walk.hpp"

namespace laptime::detail {
namespace {

using Group = std::vector<const ExecutorProfile*>;

bool has_default_gpu_label(const ExecutorProfile& executor) {
  const std::string prefix = executor.kind + ':';
  return executor.label.size() > prefix.size() && starts_with(executor.label, prefix) &&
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

/// The lanes on which the executor has a device time, with "" for its own stream. An asynchronous
/// executor's own host times say nothing about its work, so there any lane stands for that too.
std::set<std::string_view> lanes_on_device(const ExecutorProfile& executor) {
  std::set<std::string_view> lanes;
  for_each_region(executor.regions, [&](const Region& region) {
    if (region.device) lanes.insert(region.lane);
  });
  if (!lanes.empty() && is_asynchronous(executor)) lanes.insert("");
  return lanes;
}

/// The figures of a region that need each executor's own times, and not only their sum.
struct PerExecutor {
  std::vector<RankTime> by_rank;
  ColdStarts cold;
  Outlier outlier;

  /// `times` are those on the row's clock, or null.
  void add(int rank, const Region& region, const Times* times) {
    by_rank.push_back({rank, std::nullopt, 0, region.host.total_ms, region.wait_ms});
    if (times == nullptr) return;
    by_rank.back().ms = times->total_ms;
    by_rank.back().error_ms = times->error_ms;
    cold.add(region, *times);
    if (const Outlier own = late_outlier_of(region, *times, rank); own.lost_ms > outlier.lost_ms) {
      outlier = own;
    }
  }
};

/// Adds `weight` times the region's time. Gives the weight for its children, which count only in
/// place of a region that has no time on the host or on the executor's own stream.
double add_to_total(Total& total, const Region& region, bool on_device, double weight) {
  if (weight == 0 || (on_device && (!region.device || !region.lane.empty()))) return weight;
  if (on_device) {
    total.add_device(*region.device, weight);
  } else {
    total.add(region.host, weight);
  }
  return 0;
}

Total total_of(const std::vector<Region>& regions, bool on_device, const WeightOf& weight_of) {
  Total total;
  walk_regions(regions, std::optional<double>(), [&](const Region& region, auto weight) {
    return std::optional(
        add_to_total(total, region, on_device, weight ? *weight : weight_of(region)));
  });
  return total;
}

Total total_of(const std::vector<Row>& rows, bool on_device, const WeightOf& weight_of) {
  Total total;
  std::vector<double> weights;
  for (const Row& row : rows) {
    const double weight = row.depth == 0 ? weight_of(row.region) : weights[row.parent];
    weights.push_back(add_to_total(total, row.region, on_device, weight));
  }
  return total;
}

ThreadGroup make_group(const Section& section, ThreadGroup::Threads threads, std::size_t first_row,
                       std::size_t end_row, const WeightOf& weight_of) {
  std::vector<RankTime> by_rank;
  for (const ExecutorProfile* executor : section.executors) {
    const std::vector<Region>& regions = executor->regions;
    const bool takes_part = std::any_of(regions.begin(), regions.end(), [&](const Region& region) {
      return weight_of(region) > 0;
    });
    if (!takes_part) continue;
    RankTime& time = by_rank.emplace_back();
    time.rank = executor->rank;
    if (section.on_device && lanes_on_device(*executor).count("") == 0 &&
        !has_every_launch(*executor))
      continue;
    const Total total = total_of(regions, section.on_device, weight_of);
    time.ms = total.ms;
    time.error_ms = total.error_ms;
  }
  return {threads,
          first_row,
          end_row,
          total_of(section.rows, section.on_device, weight_of),
          total_of(section.rows, false, weight_of),
          spread_over_ranks(section, by_rank),
          lane_totals(section.rows, weight_of)};
}

/// The rows that workers ran must come last.
void add_groups(Section& section) {
  using Threads = ThreadGroup::Threads;
  const std::size_t rows = section.rows.size();
  section.all = make_group(section, Threads::all, 0, rows, [](const Region&) { return 1.0; });
  std::size_t first_of_workers = rows;
  std::set<std::string> run_by_workers;
  bool shares_kernels = false;
  for (std::size_t index = rows; index-- > 0;) {
    const Row& row = section.rows[index];
    if (row.depth > 0 || row.region.worker_ms <= 0) continue;
    first_of_workers = index;
    run_by_workers.insert(child_key(0, row.region));
    shares_kernels |=
        is_timed_by_kernels(row.region) && is_split_between_threads(main_thread_part(row.region));
  }
  // A profile does not say which thread launched a region's kernels, so a shared region cannot be
  // split. One group is then right, since the total of all regions counts each kernel once.
  if (first_of_workers == 0 || first_of_workers == rows || shares_kernels) {
    section.groups = {section.all};
    return;
  }
  section.groups = {
      make_group(section, Threads::main, 0, first_of_workers, main_thread_part),
      make_group(section, Threads::workers, first_of_workers, rows, [&](const Region& region) {
        return static_cast<double>(run_by_workers.count(child_key(0, region)));
      })};
}

/// A rank that does not have a row counts as 0 there, which would be wrong for one that lost it.
void add_ranks_of_unknown_time(const Section& section, Row& kernels_outside) {
  for (const ExecutorProfile* executor : section.executors) {
    if (!may_have_lost_kernels_outside(*executor)) continue;
    kernels_outside.by_rank.emplace_back().rank = executor->rank;
  }
}

void add_rows(Section& section, const Merger& merger, std::vector<PerExecutor>& details) {
  std::vector<Region> regions = merger.regions_by_entry();
  std::vector<std::size_t> outermost = merger.children(0);
  std::stable_partition(outermost.begin(), outermost.end(),
                        [&](std::size_t entry) { return regions[entry].worker_ms <= 0; });
  section.rows.reserve(regions.size());
  std::vector<std::size_t> row_of_entry(regions.size(), Row::no_parent);
  const auto children_of = [&](std::size_t entry) { return &merger.children(entry); };
  walk_tree(outermost, children_of, Row::no_parent, [&](std::size_t entry, std::size_t parent) {
    Row& row = section.rows.emplace_back();
    row.region = std::move(regions[entry]);
    row.parent = parent;
    row.depth = parent == Row::no_parent ? 0 : section.rows[parent].depth + 1;
    row.parent_on_lane = row_of_entry[merger.parent_on_lane(entry)];
    row.by_rank = std::move(details[entry].by_rank);
    if (section.on_device && !row.region.device) {
      for (RankTime& time : row.by_rank) time.ms.reset();
    }
    if (row.region.name == kernels_outside_regions) add_ranks_of_unknown_time(section, row);
    row.spread = spread_over_ranks(section, row.by_rank);
    row.cold = details[entry].cold;
    row.outlier = details[entry].outlier;
    return row_of_entry[entry] = section.rows.size() - 1;
  });
}

ShortNames short_names_of(const Section& section) {
  std::vector<std::string_view> names;
  for (const Row& row : section.rows) {
    names.emplace_back(row.region.name);
    for (const KernelTimes& kernel : row.region.kernels) names.emplace_back(kernel.name);
  }
  for (const Region& span : section.summary.spans) names.emplace_back(span.name);
  return ShortNames(std::move(names));
}

Section make_section(const std::string& label, Group group) {
  std::stable_sort(group.begin(), group.end(),
                   [](const auto* left, const auto* right) { return left->rank < right->rank; });
  Section section;
  std::set<std::string_view> timed_lanes;
  for (const ExecutorProfile* executor : group) timed_lanes.merge(lanes_on_device(*executor));
  section.on_device = timed_lanes.count("") > 0;
  const auto is_on_device = [&](const Region& region) {
    return section.on_device || timed_lanes.count(region.lane) > 0;
  };
  Merger merger;
  std::vector<PerExecutor> details;
  std::vector<RankTime> timer;
  std::optional<int> last_rank;
  for (const ExecutorProfile* executor : group) {
    if (last_rank != executor->rank) ++section.ranks;
    last_rank = executor->rank;
    if (executor->timer && executor->timer->calls > 0) {
      timer.push_back({executor->rank, executor->timer->total_ms, executor->timer->error_ms});
    }
    const bool counts_zeros = section.on_device && has_every_launch(*executor);
    merger.add(*executor, [&](std::size_t entry, const Region& region) {
      if (entry >= details.size()) details.resize(entry + 1);
      const Times* device = region.device ? &*region.device : nullptr;
      details[entry].add(executor->rank, region, is_on_device(region) ? device : &region.host);
      if (counts_zeros && took_no_device_time(region)) details[entry].by_rank.back().ms = 0;
    });
  }
  section.executors = std::move(group);
  section.timer_spread = spread_over_ranks(section, timer);
  section.summary = merger.summary();
  section.summary.label = label;
  add_rows(section, merger, details);
  for (Row& row : section.rows) row.on_device = is_on_device(row.region);
  if (has_kernels(section)) {
    std::vector<std::string>& warnings = section.summary.warnings;
    warnings.erase(std::remove_if(warnings.begin(), warnings.end(), says_no_cuda), warnings.end());
  }
  add_device_sums(section.rows);
  add_groups(section);
  add_rates(section);
  section.short_names = short_names_of(section);
  return section;
}

void add_facts_of_job(std::vector<Section>& sections, const Profile& profile) {
  if (sections.empty()) return;
  sections.front().outside = time_outside_regions(profile);
  const std::vector<std::string> on_ranks = rank_warnings(profile);
  std::vector<std::string>& warnings = sections.front().summary.warnings;
  warnings.insert(warnings.begin(), on_ranks.begin(), on_ranks.end());
  const MissingRanks missing = missing_ranks(profile);
  const std::set<int> earlier = earlier_ranks(profile).all;
  const auto with_regions = std::count_if(sections.begin(), sections.end(),
                                          [](const Section& one) { return !one.rows.empty(); });
  for (Section& section : sections) {
    section.is_alone = with_regions == (section.rows.empty() ? 0 : 1);
    if (missing.present > 1) section.ranks_of_profile = missing.present + missing.count;
    if (section.ranks == 1) continue;
    section.missing_ranks = missing.count;
    for (const ExecutorProfile* executor : section.executors) {
      if (earlier.count(executor->rank) > 0) section.earlier_ranks.insert(executor->rank);
    }
  }
}

}  // namespace

double Row::typical_ms() const noexcept {
  const Times* own = times();
  if (own == nullptr) return 0;
  if (is_known(*own, own->median_ms)) return own->median_ms;
  return own->total_ms / static_cast<double>(std::max<std::uint64_t>(region.calls, 1));
}

std::vector<Section> make_sections(const Profile& profile) {
  std::vector<Section> sections;
  for (auto& [label, group] : group_by_label(profile)) {
    sections.push_back(make_section(label, std::move(group)));
  }
  // The program did not ask for the process profiler, so it is no news that it recorded nothing.
  const auto is_unused = [](const Section& section) {
    return is_process_profiler(section.summary) && section.is_empty() &&
           section.summary.warnings.empty();
  };
  const auto unused = std::find_if(sections.begin(), sections.end(), is_unused);
  if (unused != sections.end() && sections.size() > 1) sections.erase(unused);
  add_facts_of_job(sections, profile);
  return sections;
}

}  // namespace laptime::detail
