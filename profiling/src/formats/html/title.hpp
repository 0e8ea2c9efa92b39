#pragma once

#include "model/sections.hpp"

namespace laptime::detail::page {

/// What tells one report from another among a browser's tabs: what ran, on what, for how long and
/// when, as in "solver, cuda:0, 1.20 s, 2026-03-01 12:30 UTC". It is escaped as the text of an
/// element.
std::string title_of(const Profile& profile, const std::vector<Section>& sections);

}  // namespace laptime::detail::page
