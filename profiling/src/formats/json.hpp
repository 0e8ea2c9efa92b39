#pragma once

#include <laptime/profiling/profile.hpp>
#include <optional>
#include <string>

namespace laptime::detail {

inline constexpr const char* format_name = "laptime-profile";
inline constexpr int format_version = 1;

/// Null for a value that is missing or not finite. A negative zero is written as 0.
std::string json_number(std::optional<double> value);

/// `before_each` can put each item on a line of its own.
template <class Items, class ToJson>
std::string json_list(const Items& items, ToJson to_json, const char* before_each = "") {
  std::string json = "[";
  for (const auto& item : items) {
    json.append(json.size() > 1 ? "," : "").append(before_each).append(to_json(item));
  }
  return json + ']';
}

/// The keys and values of a `run` object, without the braces round them.
std::string json_members(const RunInfo& run);

/// A `counters` object.
std::string json_object(const std::map<std::string, double>& counters);

}  // namespace laptime::detail
