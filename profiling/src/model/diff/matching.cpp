#include "model/diff/matching.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace laptime::detail {
namespace {

/// What the runs have under one label.
struct LabelFacts {
  std::size_t runs = 0;
  bool on_device = true;  ///< In every run.
  bool has_ranks = false;
  std::set<std::string> outermost;
};

class Matcher {
 public:
  explicit Matcher(const std::array<Runs, 2>& sides) : sides_(sides) {
    for (const Runs& runs : sides) {
      for (const auto& run : runs) by_label_ |= run.size() > 1;
    }
    for (const Runs& runs : sides) {
      for (const auto& run : runs) {
        for (const Section& section : run) note(section);
      }
    }
  }

  Matches run() && {
    // An executor that is new or has another label matches nothing, and would go unjudged.
    const bool labels_differ = std::any_of(labels_.begin(), labels_.end(), [&](const auto& label) {
      return label.second.runs < sides_[0].size() + sides_[1].size();
    });
    for (side_ = 0; side_ < sides_.size(); ++side_) {
      for (const auto& run : sides_[side_]) {
        Total all;
        for (const Section& section : run) {
          const Total total = add(section);
          all.ms += total.ms;
          all.error_ms += total.error_ms;
        }
        if (labels_differ)
          sample(find("all", "", [] { return "(all executors)"; }), all.ms, 1, all.error_ms);
      }
    }
    std::vector<Match> kept;
    for (Match& match : matches_.all) {
      if (match.sides[0].ms.empty() && match.sides[1].ms.empty()) continue;
      for (side_ = 0; side_ < sides_.size(); ++side_) add_absences(match.sides[side_]);
      kept.push_back(std::move(match));
    }
    matches_.all = std::move(kept);
    return std::move(matches_);
  }

 private:
  /// Where every run has one executor, its label does not matter.
  std::string key_of(const Section& section) const {
    return by_label_ ? section.summary.label : "";
  }

  void note(const Section& section) {
    LabelFacts& facts = labels_[key_of(section)];
    ++facts.runs;
    facts.on_device &= section.on_device;
    facts.has_ranks |= section.ranks > 1;
    for (const Row& row : section.rows) {
      if (row.depth == 0) facts.outermost.insert(row.region.name);
    }
  }

  /// Gives the section's total on the clock that is compared.
  Total add(const Section& section) {
    const std::string& label = section.summary.label;
    const LabelFacts& facts = labels_.at(key_of(section));
    const bool on_own_clock = facts.on_device == section.on_device;
    const Total total = on_own_clock ? section.total : section.host_total;
    const auto add_slowest_rank = [&](std::size_t sum, const RankSpread& spread) {
      if (!facts.has_ranks) return;
      const std::size_t slowest = find("slowest " + std::to_string(sum), label,
                                       [&] { return matches_.all[sum].path + " [slowest rank]"; });
      matches_.all[slowest].of_slowest_rank = true;
      if (!on_own_clock || spread.ranks == 0) return skip(slowest);
      sample(slowest, spread.max_ms, 0, spread.error_ms);
    };
    matches_.longest_run_ms = std::max(matches_.longest_run_ms, total.ms);
    matches_.longest_rank_ms = std::max(matches_.longest_rank_ms, section.spread.max_ms);

    const std::size_t whole = find('/' + key_of(section), label, [] { return "(all regions)"; });
    // The sum of all regions says something of its own only where there are several.
    if (facts.outermost.size() > 1) {
      sample(whole, total.ms, 1, total.error_ms);
      add_slowest_rank(whole, section.spread);
    }
    std::vector<std::size_t> positions;
    for (const Row& row : section.rows) {
      const std::size_t parent = row.depth == 0 ? whole : positions[row.parent];
      positions.push_back(find(std::to_string(parent) + '/' + row.region.name, label,
                               [&] { return section.path(row); }));
      if (const Times* times = on_own_clock ? section.times(row) : &row.region.host) {
        sample(positions.back(), times->total_ms, row.region.calls, times->error_ms);
      } else {
        skip(positions.back());
      }
      add_slowest_rank(positions.back(), row.spread);
    }
    return total;
  }

  template <class MakePath>
  std::size_t find(std::string key, const std::string& label, MakePath make_path) {
    const auto [entry, is_new] = positions_.try_emplace(std::move(key), matches_.all.size());
    if (is_new) matches_.all.push_back({label, make_path(), false, {}});
    return entry->second;
  }

  void sample(std::size_t match, double ms, std::uint64_t calls, double error_ms) {
    Samples& samples = matches_.all[match].sides[side_];
    ++samples.runs_with_region;
    samples.ms.push_back(ms);
    samples.calls.push_back(static_cast<double>(calls));
    samples.error_ms = std::max(samples.error_ms, error_ms);
  }

  /// The run has the region, but no time for it.
  void skip(std::size_t match) { ++matches_.all[match].sides[side_].runs_with_region; }

  void add_absences(Samples& samples) const {
    if (samples.ms.empty()) return;
    samples.ms.resize(samples.ms.size() + sides_[side_].size() - samples.runs_with_region);
    samples.calls.resize(samples.ms.size());
  }

  const std::array<Runs, 2>& sides_;
  std::size_t side_ = 0;
  bool by_label_ = false;
  std::map<std::string, LabelFacts> labels_;
  Matches matches_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace

Matches match_runs(const std::array<Runs, 2>& sides) { return Matcher(sides).run(); }

}  // namespace laptime::detail
