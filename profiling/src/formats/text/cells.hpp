#pragma once

#include "model/sections.hpp"

/// The cells that several tables have.
namespace laptime::detail {

using Cells = std::vector<std::string>;

Cells operator+(Cells left, const Cells& right);

/// With "~" before an estimate.
std::string marked(const Times& times, const std::string& figure);

/// A time that is part of `times`, with "?" after it too if the estimate has no bound.
std::string time_cell(const Times& times, double ms);

/// The short name, with the lane and with any calls that are open or were captured.
std::string name_cell(const Section& section, const Region& region);

/// GB/s and GFLOP/s.
Cells rate_cells(const Times& times, const Rates& rates);

/// The same and Peak, or three empty cells.
Cells rate_cells(const Row& row);

/// First, Min, Median, P99 and Max.
Cells distribution_cells(const Times& times);

/// Such as "3/4".
std::string ranks_cell(const Section& section, const RankSpread& spread);
std::string imbalance_cell(const RankSpread& spread);

}  // namespace laptime::detail
