#pragma once

#include <cstdint>
#include <laptime/profiling/export.hpp>
#include <string>
#include <string_view>

namespace laptime::detail {

/// `text` with invalid UTF-8 replaced by U+FFFD.
LAPTIME_EXPORT std::string valid_utf8(std::string_view text);

/// `text` as a JSON string, quotes included.
LAPTIME_EXPORT std::string json_string(std::string_view text);

/// `text` as valid UTF-8 with its control characters spelled out, so a terminal obeys none.
LAPTIME_EXPORT std::string printable(std::string_view text);

/// ASCII letters only, whatever the locale.
LAPTIME_EXPORT std::string lower_case(std::string_view text);

/// Blanks include those of Unicode, such as the no-break space.
std::string_view without_outer_blanks(std::string_view name);

constexpr bool starts_with(std::string_view text, std::string_view start) noexcept {
  return text.substr(0, start.size()) == start;
}

/// FNV-1a. Unlike std::hash, it is the same in every build.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

/// Such as "1 call" or "2 calls".
template <class Count>
std::string counted(Count count, const char* noun, const char* plural_ending = "s") {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : plural_ending);
}

/// What goes before a figure that may be an estimate.
constexpr const char* estimate_mark(bool is_estimate) noexcept { return is_estimate ? "~" : ""; }

/// Three digits and a unit from ns to h, such as "12.3 ms".
LAPTIME_EXPORT std::string format_duration(double ms);

/// Three digits and a unit from B to PB.
LAPTIME_EXPORT std::string format_bytes(double bytes);

/// As format_duration(), but down to picoseconds, which one cell or one flop can take.
std::string format_unit_cost(double ms);

/// Three digits and a unit from /s to P/s, such as "1.50 k/s".
std::string format_unit_rate(double per_second);

/// A whole number in full, up to twelve digits, and any other with six.
std::string format_count(double amount);

/// At least three digits, without an exponent where it can be helped.
LAPTIME_EXPORT std::string format_number(double value);

}  // namespace laptime::detail
