#pragma once

#include <iosfwd>
#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

void write_table(std::ostream& out, const Profile& profile);
void write_csv(std::ostream& out, const Profile& profile);
void write_trace(std::ostream& out, const Profile& profile);
void write_html(std::ostream& out, const Profile& profile);

}  // namespace laptime::detail
