#pragma once

#include <array>

#include "model/sections.hpp"

namespace laptime::detail {

/// The limits that hold for a section's device times, or for its host times.
HardwareLimits hardware_of(const Section& section, bool on_device);

/// Whether the row is a copy between the host and a device.
bool crosses_link(const Row& row, const ExecutorProfile& summary);

/// Sets each row's counts, and its rates where they would be true, and flags spans near the clock's
/// resolution.
void add_rates(Section& section);

/// A span's work over its host time. There is none while a span of that name is open.
std::optional<Rates> span_rates(const Region& span);

/// The count, the count for each call, the rate and the cost of each unit, with the row's marks.
/// One that does not apply is empty.
std::array<std::string, 4> count_cells(const Row& row, const Count& count);

}  // namespace laptime::detail
