#pragma once

#include <iosfwd>
#include <laptime/profiling/diff.hpp>

namespace laptime::detail {

LAPTIME_EXPORT void write_diff_json(std::ostream& out, const Diff& diff);

/// GitHub's Markdown, short enough for a comment on a pull request.
LAPTIME_EXPORT void write_diff_markdown(std::ostream& out, const Diff& diff);

}  // namespace laptime::detail
