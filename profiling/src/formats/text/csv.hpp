#pragma once

#include <string>

namespace laptime::detail {

/// Excel reads UTF-8 only after this.
inline constexpr const char* byte_order_mark = "\xEF\xBB\xBF";

/// Any text as a quoted cell that no spreadsheet takes for a formula, a number or a date.
std::string text_cell(const std::string& raw);

}  // namespace laptime::detail
