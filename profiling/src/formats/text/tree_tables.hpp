#pragma once

#include "formats/text/page.hpp"
#include "model/folding.hpp"

/// The tables that list a section's regions as a tree. `trees` has the lines of each group.
namespace laptime::detail {

using Trees = std::vector<std::vector<TreeLine>>;

/// Whether a table may give up its least telling columns so that each row takes one line.
enum class Columns { all, those_that_fit };

/// Calls, times and rates, summed over the ranks.
void write_totals(Page& page, const Section& section, const Trees& trees, Columns columns);

void write_per_call(Page& page, const Section& section, const Trees& trees);

/// How the ranks compare, on each clock.
void write_per_rank(Page& page, const Section& section, const Trees& trees);

/// The most telling columns of write_per_rank() and write_totals() in one table.
void write_rank_summary(Page& page, const Section& section, const Trees& trees);

}  // namespace laptime::detail
