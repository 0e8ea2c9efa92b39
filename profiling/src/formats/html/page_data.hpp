#pragma once

#include <iosfwd>
#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// Writes what the page's script shows, as JSON that is safe inside a script element.
/// A figure is [value, text]: the script draws and sorts by the value and shows the text, so that
/// it never rounds differently from the table.
void write_page_data(std::ostream& out, const Profile& profile);

}  // namespace laptime::detail
