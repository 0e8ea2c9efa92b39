#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Where the program was when the profile was taken: a line for each innermost open region, with
/// the ranks that are in it, and one for the ranks that are in none. Open spans follow. There are
/// at most a dozen lines of each kind, and none if nothing is open. `sections` are those of
/// `profile`.
std::vector<std::string> open_regions(const Profile& profile, const std::vector<Section>& sections);

}  // namespace laptime::detail
