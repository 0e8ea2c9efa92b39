#pragma once

#include <string>
#include <string_view>

namespace laptime::detail {

/// Any text in a form that Markdown shows as it is, within a line or a table's cell.
std::string markdown_text(std::string_view text);

/// The same for the start of a line, where more characters have a meaning.
std::string markdown_paragraph(std::string_view text);

}  // namespace laptime::detail
