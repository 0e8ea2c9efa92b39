#pragma once

#include "model/name_sums.hpp"

/// The JSON of a section's regions in the HTML report.
namespace laptime::detail::page {

/// The rows of the tree, depth first.
std::string rows_json(const Section& section);

/// A row for each name that has several paths or, with `Shapes::summed`, for each routine that has
/// several shapes.
std::string sums_json(const Section& section, Shapes shapes);

/// Times that are in no share, such as the timer's.
std::string times_json(const Times& times);

std::string spread_json(const RankSpread& spread, std::size_t all_ranks);

}  // namespace laptime::detail::page
