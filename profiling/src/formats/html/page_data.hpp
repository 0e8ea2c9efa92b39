#pragma once

#include "model/sections.hpp"

namespace laptime::detail::page {

/// The JSON that the page's scripts draw. It has no "<", so it is safe in a script element.
std::string profile_json(const Profile& profile, const std::vector<Section>& sections);

}  // namespace laptime::detail::page
