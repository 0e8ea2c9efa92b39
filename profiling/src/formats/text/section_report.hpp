#pragma once

#include "formats/text/name_table.hpp"
#include "formats/text/tree_tables.hpp"

namespace laptime::detail {

/// How much of a section is written. The default is all of it.
struct Detail {
  static constexpr std::size_t all = ~std::size_t{0};

  bool has_every_table = true;  ///< Or else only one tree, and no list of full names.
  std::size_t names = all;
  std::optional<std::size_t> rows;
  std::size_t entries = all;  ///< Of each other list: warnings, lanes, counters and spans.
  bool has_notes = true;
};

/// Writes a section: the answer, the hottest names, the trees and the notes. What does not depend
/// on the detail is worked out once, so that several can be tried.
class SectionReport {
 public:
  /// Both must outlive it.
  SectionReport(const Section& section, const ReportOptions& options);

  void write(Page& page, const Detail& detail) const;

  /// The most detail that takes no more than `lines` lines, or else the least there is.
  Detail detail_for(std::size_t lines) const;

 private:
  std::size_t lines_of(const Detail& detail) const;
  Detail with_most_rows(Detail detail, std::size_t lines) const;
  bool names_add_nothing() const;
  std::size_t listed_names(const std::vector<NameSum>& names, const Detail& detail) const;
  std::size_t hot_names(std::size_t fewest, std::size_t most) const;
  void write_opening(Page& page, const Detail& detail) const;
  void write_body(Page& page, const Detail& detail) const;
  void write_warnings(Page& page, const Detail& detail) const;
  void write_names(Page& page, const Detail& detail) const;
  void write_tables(Page& page, const Detail& detail, const Trees& trees) const;
  std::vector<std::string> notes(const Detail& detail, const Trees& trees) const;

  const Section& section_;
  const ReportOptions& options_;
  std::vector<std::string> answer_;
  std::vector<std::string> findings_;
  std::vector<std::vector<NameSum>> names_;  ///< For each group.
};

/// The tables of names alone.
void write_names_only(Page& page, const Section& section, const ReportOptions& options);

}  // namespace laptime::detail
