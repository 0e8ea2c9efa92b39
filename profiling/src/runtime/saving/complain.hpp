#pragma once

#include <string_view>

namespace laptime::detail {

/// Writes "laptime: SUBJECT: PROBLEM" as one line on standard error. It never throws, and a closed
/// pipe or a limit on file size does not end the program.
void complain(std::string_view subject, std::string_view problem) noexcept;

}  // namespace laptime::detail
