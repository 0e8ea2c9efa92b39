#pragma once

#include "formats/text/page.hpp"
#include "model/sections.hpp"

/// The tables of what is no part of the tree's times. Each is left out if it would be empty, and
/// ends with a count of the entries beyond `most`.
namespace laptime::detail {

void write_counters(Page& page, const Section& section, const std::vector<const Row*>& rows,
                    std::size_t most);

/// The longest spans are kept.
void write_spans(Page& page, const Section& section, std::size_t most);

void write_timer(Page& page, const Section& section);

}  // namespace laptime::detail
