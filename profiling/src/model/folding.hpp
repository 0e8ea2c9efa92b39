#pragma once

#include "model/sections.hpp"

/// Which of a section's rows a report lists.
namespace laptime::detail {

struct RowChoice {
  std::string
      filter;  ///< Only paths that hold this text, in any case, and the regions around them.
  std::optional<std::size_t> levels;
  std::optional<double> least_share;     ///< From 0 to 1. Smaller rows are folded.
  std::optional<std::size_t> most_rows;  ///< The rest are folded, smallest first.
};

/// One row, or the siblings that are folded into one line.
struct TreeLine {
  std::vector<const Row*> rows;
  bool is_folded = false;
  std::size_t hidden_inside = 0;  ///< Of a row with no line below it: how many regions it holds.
};

/// The lines for each of the section's groups. They are in the order of the tree, except that
/// `most_rows` puts larger siblings first.
std::vector<std::vector<TreeLine>> fold(const Section& section, const RowChoice& choice);

}  // namespace laptime::detail
