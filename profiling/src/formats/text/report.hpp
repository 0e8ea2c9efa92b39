#pragma once

#include <iosfwd>
#include <laptime/profiling/profile.hpp>

/// The report as text. write_table() is the same with the default options.
namespace laptime::detail {

/// What the program allows a report of one executor label, unless it is asked for all.
inline constexpr std::size_t default_report_lines = 80;

struct ReportOptions {
  /// How many lines a report of one executor label may take. Without a limit it is whole.
  std::optional<std::size_t> most_lines;
  bool names_only = false;
  std::optional<std::size_t> top;     ///< How many names to list.
  std::optional<std::size_t> levels;  ///< Of the tree.
  std::optional<double> least_share;  ///< From 0 to 1.
  std::string filter;
  bool as_markdown = false;
  bool with_metadata = false;
};

LAPTIME_EXPORT void write_report(std::ostream& out, const Profile& profile,
                                 const ReportOptions& options);

/// The table of names as data, with full names and times that are summed over the ranks.
LAPTIME_EXPORT void write_names_csv(std::ostream& out, const Profile& profile,
                                    const ReportOptions& options);
LAPTIME_EXPORT void write_names_json(std::ostream& out, const Profile& profile,
                                     const ReportOptions& options);

}  // namespace laptime::detail
