#pragma once

#include <laptime/profiling/diff.hpp>

namespace laptime::detail {

struct DiffTable {
  struct Row {
    std::size_t depth;
    std::string name;
    std::vector<std::string> cells;  ///< ASCII; there may be fewer than headings.
    bool regressed = false;
  };

  std::string name_heading;
  std::vector<std::string> headings;
  std::vector<Row> rows;
};

/// What the table and the Markdown of a diff both say, in this order. None of it is escaped.
struct DiffText {
  std::vector<std::string> opening;  ///< Paragraphs: the runs, warnings and outliers.
  DiffTable regions;
  DiffTable counters;
  std::vector<std::string> closing;  ///< Paragraphs on the regions that are not listed.
};

DiffText text_of(const Diff& diff);

/// The word for a region's kind of change.
const char* name_of(RegionChange::Kind kind);

}  // namespace laptime::detail
