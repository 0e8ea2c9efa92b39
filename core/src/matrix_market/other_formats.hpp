#pragma once

#include <laptime/profiling/export.hpp>
#include <optional>
#include <string_view>

namespace laptime::detail {

/// A format that is given to the Matrix Market reader by mistake.
struct OtherFormat {
  const char* name;  ///< With its article: "a tar archive".
  const char* advice;
  bool is_packed = false;  ///< An archive or a compressed file, which may hold Matrix Market.
};

/// What a file that begins with `start` is, unless it may be Matrix Market or is some other text.
LAPTIME_EXPORT std::optional<OtherFormat> other_format(std::string_view start);

}  // namespace laptime::detail
