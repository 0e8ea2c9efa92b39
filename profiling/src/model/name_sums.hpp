#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// The rows of one name and lane in a group of threads, summed over their paths.
struct NameSum {
  /// A row that stands for them all, with no parent and no counts. Calls, self times and the
  /// figures of single calls are of all rows. Totals, work, waiting, rates and the spread are of
  /// the outermost only, so that recursion counts once.
  Row sum;
  std::vector<const Row*> rows;       ///< In the order of the tree. They point into the section.
  std::vector<const Row*> outermost;  ///< Those that lie inside no other of them.
  std::size_t shapes = 1;             ///< How many names were summed as one routine.
  Total base;                         ///< What its shares are of.

  /// On its clock; 0 where it has no time there.
  double self_ms() const { return sum.times() != nullptr ? sum.times()->self_ms : 0; }
};

enum class Shapes {
  apart,
  summed  ///< All calls of one routine, such as "dgemm NN 8x8x8", go under its name: "dgemm".
};

/// The most self time comes first. Names without a time on their clock follow, by host time.
/// `counted` says for each of the section's rows whether it is summed; if it is empty, all are.
std::vector<NameSum> sum_by_name(const Section& section, const ThreadGroup& group,
                                 Shapes shapes = Shapes::apart,
                                 const std::vector<bool>& counted = {});

}  // namespace laptime::detail
