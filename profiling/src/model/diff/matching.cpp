#include "model/diff/matching.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "model/kernels.hpp"
#include "model/launch_records.hpp"
#include "model/short_names.hpp"

namespace laptime::detail {
namespace {

/// What the runs have under one label.
struct LabelFacts {
  std::size_t runs = 0;
  bool on_device = true;    ///< In every run.
  bool has_kernels = true;  ///< Likewise.
  bool has_ranks = false;
  bool is_summed = false;
  std::set<std::string> outermost;
  std::set<std::string> lanes_on_host;  ///< In any run.
};

bool has_timer(const Section& section) { return section.summary.timer.has_value(); }

bool has_spans(const Section& section) { return !section.summary.spans.empty(); }

ShortNames short_names_of(const Sides<Runs>& sides) {
  std::set<std::string_view> names;
  for (const Runs& runs : sides) {
    for (const auto& run : runs) {
      for (const Section& section : run) {
        for (const Row& row : section.rows) {
          names.insert(row.region.name);
          for (const KernelTimes& kernel : row.region.kernels) names.insert(kernel.name);
        }
        for (const Region& span : section.summary.spans) names.insert(span.name);
      }
    }
  }
  return ShortNames({names.begin(), names.end()});
}

struct Paths {
  std::string full;
  std::string shortened = full;

  Paths operator+(const char* suffix) const { return {full + suffix, shortened + suffix}; }
};

/// A run in which a region's list of kernels is not whole.
struct LackingRun {
  std::size_t side;
  std::size_t run;
  bool lacks_records;  ///< Otherwise only the names past the limit are missing.
};

class Matcher {
 public:
  explicit Matcher(const Sides<Runs>& sides) : sides_(sides), short_names_(short_names_of(sides)) {
    for (const Runs& runs : sides) {
      for (const auto& run : runs) {
        by_label_ |= std::count_if(run.begin(), run.end(), is_summed) > 1;
        timers_by_label_ |= std::count_if(run.begin(), run.end(), has_timer) > 1;
        spans_by_label_ |= std::count_if(run.begin(), run.end(), has_spans) > 1;
      }
    }
    for (const Runs& runs : sides) {
      for (const auto& run : runs) {
        for (const Section& section : run) {
          if (!section.rows.empty()) note(section);
        }
      }
    }
  }

  Matches run() && {
    // An executor that is new or has another label matches nothing, so its time is judged as part
    // of the sum of all executors.
    const bool labels_differ = std::any_of(labels_.begin(), labels_.end(), [&](const auto& label) {
      return label.second.is_summed && label.second.runs < sides_[0].size() + sides_[1].size();
    });
    for (side_ = 0; side_ < sides_.size(); ++side_) {
      for (run_ = 0; run_ < sides_[side_].size(); ++run_) {
        add_run(sides_[side_][run_], labels_differ);
      }
    }
    skip_incomplete_kernels();
    return std::move(matches_);
  }

 private:
  /// Where every run has one executor beside the process profiler, its label does not matter.
  std::string key_of(const Section& section) const {
    return by_label_ || is_process_profiler(section.summary) ? section.summary.label : "";
  }

  void add_run(const std::vector<Section>& run, bool with_sum) {
    Total all;
    for (const Section& section : run) {
      add_timer(section);
      add_spans(section);
      if (section.rows.empty()) continue;
      const Total total = add(section);
      if (!is_summed(section)) continue;
      all.ms += total.ms;
      all.error_ms += total.error_ms;
    }
    if (with_sum && std::any_of(run.begin(), run.end(), is_summed)) {
      sample(find("all", "", [] { return Paths{all_executors_path}; }), all.ms, 1, all.error_ms);
    }
  }

  void add_timer(const Section& section) {
    const std::optional<TimerSpans>& timer = section.summary.timer;
    if (!timer) return;
    const std::string& label = section.summary.label;
    const std::string key = "timer/" + (by_label_ || timers_by_label_ ? label : "");
    sample(find(key, label, [] { return Paths{"(timer)"}; }), timer->total_ms, timer->calls,
           timer->error_ms);
  }

  void add_spans(const Section& section) {
    const std::string& label = section.summary.label;
    const std::string owner = by_label_ || spans_by_label_ ? label : "";
    for (const Region& span : section.summary.spans) {
      sample(find("span " + child_key(owner.size(), span) + owner, label,
                  [&] {
                    return Paths{span.name, short_names_.of(span.name)} + " (span)";
                  }),
             span.host.total_ms, span.calls, span.host.error_ms);
    }
  }

  void add_counts(std::size_t match, const Row& row, bool on_own_clock) {
    for (const Count& count : row.counts) {
      CounterSamples& samples = matches_.all[match].counters[count.name];
      fit_to_runs(samples.sides);
      CounterSample& counted = samples.sides[side_][run_];
      counted.amount += count.amount;
      samples.inherited &= count.is_inherited;
      if (!count.ms_each || !on_own_clock) continue;
      counted.rated_ms += row.times()->total_ms;
      counted.rated_amount += count.on_lane;
      samples.estimated |= row.times()->estimated;
    }
  }

  void add_kernels_under(std::size_t parent, const std::string& label, const Region& region) {
    if (region.kernels_incomplete || lists_kernel(region, other_kernels)) {
      lacking_kernels_[parent].push_back({side_, run_, region.kernels_incomplete});
    }
    const double error_ms = is_timed_by_kernels(region) ? region.device->error_ms : 0;
    for (const KernelTimes& kernel : region.kernels) {
      if (kernel.name == other_kernels) continue;
      const std::size_t match =
          find("kernel " + std::to_string(parent) + '/' + kernel.name, label, [&] {
            const Match& around = matches_.all[parent];
            return Paths{around.path + " > " + kernel.name,
                         around.short_path + " > " + short_names_.of(kernel.name)} +
                   " (kernel)";
          });
      matches_.all[match].scale = matches_.all[parent].scale;
      matches_.all[match].parent = parent;
      matches_.all[match].is_kernel = true;
      sample(match, kernel.total_ms, kernel.calls, error_ms);
    }
  }

  /// A run without the row "(kernels outside regions)" would count as 0 there. If it may have lost
  /// those records, this makes its time unknown instead, and gives the row's match.
  std::optional<std::size_t> skip_lost_kernels_outside(const Section& section, std::size_t whole) {
    Region outside;
    outside.name = kernels_outside_regions;
    const auto is_outside = [&](const Row& row) { return row.region.name == outside.name; };
    const auto has_lost = [](const auto* one) { return may_have_lost_kernels_outside(*one); };
    if (labels_.at(key_of(section)).outermost.count(child_key(0, outside)) == 0 ||
        std::any_of(section.rows.begin(), section.rows.end(), is_outside) ||
        std::none_of(section.executors.begin(), section.executors.end(), has_lost)) {
      return std::nullopt;
    }
    const std::size_t match =
        find(child_key(whole, outside), section.summary.label, [&] { return Paths{outside.name}; });
    skip(match);
    lacking_kernels_[match].push_back({side_, run_, true});
    return match;
  }

  /// A run that lacks records has no time for any of that region's kernels, listed or not. A run
  /// that passed the limit on names has no time for the kernels that it does not list.
  void skip_incomplete_kernels() {
    for (Match& match : matches_.all) {
      if (!match.is_kernel || !match.parent) continue;
      for (const LackingRun& lacking : lacking_kernels_[*match.parent]) {
        Sample& sample = match.sides[lacking.side][lacking.run];
        if (lacking.lacks_records || !sample.is_present) sample = {true, std::nullopt, 0, 0};
      }
    }
  }

  void note(const Section& section) {
    LabelFacts& facts = labels_[key_of(section)];
    ++facts.runs;
    facts.on_device &= section.on_device;
    facts.has_kernels &= has_kernels(section);
    facts.is_summed = is_summed(section);
    facts.has_ranks |= section.ranks > 1;
    for (const Row& row : section.rows) {
      if (row.depth == 0) facts.outermost.insert(child_key(0, row.region));
      if (!row.on_device) facts.lanes_on_host.insert(row.region.lane);
    }
  }

  /// Gives the section's total on the clock that is compared.
  Total add(const Section& section) {
    const std::string& label = section.summary.label;
    const LabelFacts& facts = labels_.at(key_of(section));
    const bool on_own_clock = facts.on_device == section.on_device;
    const Total total = on_own_clock ? section.all.total : section.all.host_total;
    const Scale::Of of = facts.is_summed ? Scale::Of::executors : Scale::Of::process;
    const auto add_slowest_rank = [&](std::size_t sum, const RankSpread& spread,
                                      bool is_comparable) {
      if (!facts.has_ranks) return;
      const std::size_t slowest = find("slowest " + std::to_string(sum), label, [&] {
        return Paths{matches_.all[sum].path, matches_.all[sum].short_path} + " [slowest rank]";
      });
      matches_.all[slowest].scale = {of, true};
      if (!is_comparable || spread.ranks == 0) return skip(slowest);
      // The spread leaves out ranks without a time, and one of those may be the slowest.
      const double sum_error_ms = matches_.all[sum].sides[side_][run_].error_ms;
      sample(slowest, spread.max_ms, 0, std::isinf(sum_error_ms) ? sum_error_ms : spread.error_ms);
    };
    note_total({of, false}, total.ms);
    note_total({of, true}, section.all.spread.max_ms);

    const std::size_t whole =
        find('/' + key_of(section), label, [] { return Paths{"(all regions)"}; });
    matches_.all[whole].scale.of = of;
    // With only one outermost region, the sum of all would repeat its row.
    if (facts.outermost.size() > 1) {
      sample(whole, total.ms, 1, total.error_ms);
      add_slowest_rank(whole, section.all.spread, on_own_clock);
    }
    std::vector<std::size_t> positions;
    for (const Row& row : section.rows) {
      const std::size_t parent = row.depth == 0 ? whole : positions[row.parent];
      positions.push_back(
          find(child_key(parent, row.region), label, [&] { return paths_of(section, row); }));
      matches_.all[positions.back()].scale.of = of;
      if (row.depth > 0) matches_.all[positions.back()].parent = parent;
      const std::string& lane = row.region.lane;
      const bool keeps_clock =
          lane.empty() ? on_own_clock : !row.on_device || facts.lanes_on_host.count(lane) == 0;
      if (const Times* times = keeps_clock ? row.times() : &row.region.host) {
        sample(positions.back(), times->total_ms, row.region.calls, times->error_ms);
      } else {
        skip(positions.back());
      }
      add_slowest_rank(positions.back(), row.spread, keeps_clock);
      add_counts(positions.back(), row, keeps_clock);
      if (facts.has_kernels) add_kernels_under(positions.back(), label, row.region);
    }
    if (const auto lost = skip_lost_kernels_outside(section, whole)) {
      add_slowest_rank(*lost, {}, false);
    }
    return total;
  }

  Paths paths_of(const Section& section, const Row& row) const {
    Paths paths{section.path(row), ""};
    for (const Region* region : section.lineage(row)) {
      paths.shortened.append(paths.shortened.empty() ? "" : " > ")
          .append(short_names_.of(region->name));
      if (!region->lane.empty()) paths.shortened += " @" + region->lane;
    }
    return paths;
  }

  template <class MakePath>
  std::size_t find(std::string key, const std::string& label, MakePath make_path) {
    const auto [entry, is_new] = positions_.try_emplace(std::move(key), matches_.all.size());
    if (is_new) {
      Paths paths = make_path();
      matches_.all.push_back({label, std::move(paths.full), std::move(paths.shortened), {}});
      fit_to_runs(matches_.all.back().sides);
    }
    return entry->second;
  }

  template <class Value>
  void fit_to_runs(Sides<std::vector<Value>>& values) const {
    for (const std::size_t side : {0, 1}) values[side].resize(sides_[side].size());
  }

  void note_total(Scale scale, double ms) {
    RunTimes& totals = matches_.totals[scale];
    fit_to_runs(totals);
    if (std::isfinite(ms)) totals[side_][run_] = std::max(totals[side_][run_], ms);
  }

  void sample(std::size_t match, double ms, std::uint64_t calls, double error_ms) {
    Sample& sum = matches_.all[match].sides[side_][run_];
    ms += sum.ms.value_or(0);
    if (!std::isfinite(ms)) return skip(match);
    sum = {true, ms, sum.calls + static_cast<double>(calls), sum.error_ms + error_ms};
  }

  /// The run has the region, but no time for it.
  void skip(std::size_t match) {
    Sample& sum = matches_.all[match].sides[side_][run_];
    if (!sum.is_present) sum = {true, std::nullopt, 0, 0};
  }

  const Sides<Runs>& sides_;
  ShortNames short_names_;
  std::size_t side_ = 0;
  std::size_t run_ = 0;
  bool by_label_ = false;
  bool timers_by_label_ = false;
  bool spans_by_label_ = false;
  std::map<std::string, LabelFacts> labels_;
  Matches matches_;
  std::map<std::size_t, std::vector<LackingRun>> lacking_kernels_;  ///< By the region's match.
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace

Matches match_runs(const Sides<Runs>& sides) { return Matcher(sides).run(); }

void add_wall_times(Matches& matches, const RunTimes& wall_ms) {
  Match wall{"", "(wall time)", "(wall time)", {}, {Scale::Of::wall, false}};
  for (const std::size_t side : {0, 1}) {
    for (const double ms : wall_ms[side]) wall.sides[side].push_back({true, ms, 1, 0});
  }
  matches.totals[wall.scale] = wall_ms;
  matches.all.push_back(std::move(wall));
}

}  // namespace laptime::detail
