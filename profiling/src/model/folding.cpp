#include "model/folding.hpp"

#include <algorithm>

#include "model/rank_spread.hpp"
#include "model/row_filter.hpp"
#include "model/tree_walk.hpp"

namespace laptime::detail {
namespace {

double part(double ms, double of_ms) { return of_ms > 0 ? std::min(ms / of_ms, 1.0) : 0; }

/// The share in the table, or that of host time for a row without one.
double share_of(const ThreadGroup& group, const Row& row) {
  const Times* times = row.times();
  return times != nullptr ? part(times->total_ms, group.base(row).ms)
                          : part(row.region.host.total_ms, group.host_total.ms);
}

/// A row also matters if it is large on the host or on a single rank, or is still open.
double weight_of(const Section& section, const ThreadGroup& group, const Row& row) {
  if (row.region.open_calls > 0) return 1;
  const auto ranks = static_cast<double>(section.ranks);
  const double host_ms = spread_over_ranks(section, row.by_rank, RankFigure::host).max_ms;
  return std::max(part(ranks * row.spread.max_ms, group.base(row).ms),
                  part(ranks * host_ms, std::max(group.host_total.ms, group.total.ms)));
}

class Folder {
 public:
  Folder(const Section& section, const RowChoice& choice)
      : section_(section), choice_(choice), nodes_(section.rows.size()) {
    apply_filter();
    weigh();
    choose();
  }

  std::vector<TreeLine> lines(const ThreadGroup& group) {
    std::vector<std::size_t> outermost;
    for (std::size_t index = group.first_row; index < group.end_row; ++index) {
      if (section_.rows[index].depth == 0 && nodes_[index].is_wanted) outermost.push_back(index);
    }
    std::vector<TreeLine> lines;
    if (outermost.empty()) return lines;
    const auto children_of = [&](const Entry& entry) { return &nodes_[entry.row].entries; };
    walk_tree(
        entries_for(outermost),
        [&](const Entry& entry) {
          return entry.line.is_folded ? &no_entries_ : children_of(entry);
        },
        0,
        [&](const Entry& entry, int unused) {
          lines.push_back(entry.line);
          if (entry.line.is_folded) return unused;
          Node& node = nodes_[entry.row];
          if (shows_any(node.children)) {
            node.entries = entries_for(node.children);
          } else {
            lines.back().hidden_inside = node.inside;
          }
          return unused;
        });
    return lines;
  }

 private:
  struct Entry {
    std::size_t row = 0;
    TreeLine line;
  };

  struct Node {
    bool is_wanted = true;  ///< By the filter.
    bool is_shown = false;
    double share = 0;   ///< At least that of any row inside, like `weight`.
    double weight = 0;  ///< Above 1 on the way to a match of the filter.
    std::size_t inside = 0;
    std::vector<std::size_t> children;  ///< Those that are wanted.
    std::vector<Entry> entries;
  };

  void apply_filter() {
    if (choice_.filter.empty()) return;
    const std::vector<bool> matches = matching_rows(section_, choice_.filter);
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Row& row = section_.rows[index];
      nodes_[index].is_wanted = matches[index] || (row.depth > 0 && nodes_[row.parent].is_wanted);
      nodes_[index].weight = matches[index] ? 1 : 0;
    }
  }

  void weigh() {
    for (const ThreadGroup& group : section_.groups) {
      for (std::size_t index = group.first_row; index < group.end_row; ++index) {
        nodes_[index].share = share_of(group, section_.rows[index]);
        if (choice_.most_rows)
          nodes_[index].weight += weight_of(section_, group, section_.rows[index]);
      }
    }
    for (std::size_t index = nodes_.size(); index-- > 0;) {
      Node& node = nodes_[index];
      std::reverse(node.children.begin(), node.children.end());
      if (!node.is_wanted || section_.rows[index].depth == 0) continue;
      Node& parent = nodes_[section_.rows[index].parent];
      parent.is_wanted = true;
      parent.share = std::max(parent.share, node.share);
      parent.weight = std::max(parent.weight, node.weight);
      parent.inside += 1 + node.inside;
      parent.children.push_back(index);
    }
  }

  /// A parent weighs no less than its children and comes before them, so is never left out.
  void choose() {
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (nodes_[index].is_wanted && nodes_[index].share >= choice_.least_share.value_or(0) &&
          section_.rows[index].depth < choice_.levels.value_or(nodes_.size())) {
        chosen.push_back(index);
      }
    }
    if (choice_.most_rows) {
      sort_by_weight(chosen);
      chosen.resize(std::min(worth_a_line(chosen), *choice_.most_rows));
    }
    for (const std::size_t index : chosen) nodes_[index].is_shown = true;
  }

  /// Room that is left over is not filled with rows too small to matter.
  std::size_t worth_a_line(const std::vector<std::size_t>& rows) const {
    constexpr double least_weight = 0.002;
    constexpr std::size_t fewest = 10;
    if (!choice_.filter.empty() || rows.size() <= fewest) return rows.size();
    const auto matters = [&](std::size_t row) { return nodes_[row].weight >= least_weight; };
    return std::max(fewest,
                    static_cast<std::size_t>(std::count_if(rows.begin(), rows.end(), matters)));
  }

  void sort_by_weight(std::vector<std::size_t>& rows) const {
    std::stable_sort(rows.begin(), rows.end(), [&](std::size_t left, std::size_t right) {
      return nodes_[left].weight > nodes_[right].weight;
    });
  }

  bool shows_any(const std::vector<std::size_t>& rows) const {
    return std::any_of(rows.begin(), rows.end(),
                       [&](std::size_t row) { return nodes_[row].is_shown; });
  }

  /// Times on different lanes make no sum, so each lane has its own folded line.
  std::vector<Entry> entries_for(std::vector<std::size_t> siblings) const {
    if (choice_.most_rows) sort_by_weight(siblings);
    std::vector<Entry> entries;
    std::map<std::string_view, Entry> folded;
    for (const std::size_t index : siblings) {
      const Row* row = &section_.rows[index];
      Entry& entry = nodes_[index].is_shown ? entries.emplace_back() : folded[row->region.lane];
      entry.row = index;
      entry.line.rows.push_back(row);
      entry.line.is_folded = !nodes_[index].is_shown;
    }
    for (auto& [lane, entry] : folded) {
      // One row takes no more room than a line that stands for it.
      if (entry.line.rows.size() == 1 && !choice_.least_share) entry.line.is_folded = false;
      entries.push_back(std::move(entry));
    }
    return entries;
  }

  const Section& section_;
  const RowChoice& choice_;
  std::vector<Node> nodes_;
  const std::vector<Entry> no_entries_;
};

}  // namespace

std::vector<std::vector<TreeLine>> fold(const Section& section, const RowChoice& choice) {
  Folder folder(section, choice);
  std::vector<std::vector<TreeLine>> trees;
  for (const ThreadGroup& group : section.groups) trees.push_back(folder.lines(group));
  return trees;
}

}  // namespace laptime::detail
