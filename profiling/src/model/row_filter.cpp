#include "model/row_filter.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::vector<bool> rows_with_text(const Section& section, const std::string& wanted) {
  std::vector<bool> matches;
  std::string path;
  std::vector<std::size_t> ends;  // Where each level of the path ends.
  for (const Row& row : section.rows) {
    ends.resize(row.depth);
    const std::size_t outer = ends.empty() ? 0 : ends.back();
    path.resize(outer);
    const std::string name = lower_case(name_with_lane(row.region));
    path.append(row.depth > 0 ? " > " : "").append(without_outer_blanks(name));
    ends.push_back(path.size());
    const std::size_t from = outer < wanted.size() ? 0 : outer + 1 - wanted.size();
    matches.push_back(wanted.empty() || path.find(wanted, from) != std::string::npos ||
                      lower_case(section.brief_name(row.region)).find(wanted) != std::string::npos);
  }
  return matches;
}

std::vector<std::string_view> parts_of_path(std::string_view path) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
    end = std::min(path.find_first_of(">/", begin), path.size());
    const std::string_view part = without_outer_blanks(path.substr(begin, end - begin));
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

/// The rows whose name holds the last part, and whose outer names hold the others in order.
std::vector<bool> rows_along(const Section& section, const std::vector<std::string_view>& parts) {
  std::vector<bool> matches;
  std::vector<std::size_t> parts_passed;
  for (const Row& row : section.rows) {
    const std::size_t next = row.depth > 0 ? parts_passed[row.parent] : 0;
    const bool holds_next =
        lower_case(name_with_lane(row.region)).find(parts[next]) != std::string::npos ||
        lower_case(section.brief_name(row.region)).find(parts[next]) != std::string::npos;
    const bool is_last = next + 1 == parts.size();
    matches.push_back(holds_next && is_last);
    parts_passed.push_back(holds_next && !is_last ? next + 1 : next);
  }
  return matches;
}

}  // namespace

std::vector<bool> matching_rows(const Section& section, const std::string& filter) {
  const std::string wanted = lower_case(without_outer_blanks(filter));
  std::vector<bool> matches = rows_with_text(section, wanted);
  const std::vector<std::string_view> parts = parts_of_path(wanted);
  if (parts.empty() || std::find(matches.begin(), matches.end(), true) != matches.end())
    return matches;
  return rows_along(section, parts);
}

}  // namespace laptime::detail
