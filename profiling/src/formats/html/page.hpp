#pragma once

#include <string_view>

namespace laptime::detail {

/// page.html with its style and script, and without its data. The build writes the definition.
std::string_view html_page();

}  // namespace laptime::detail
