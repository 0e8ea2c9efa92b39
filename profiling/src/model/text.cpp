#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

struct Unit {
  double size;
  double used_below;
  const char* name;
};

template <std::size_t count>
std::string in_fitting_unit(double value, const std::array<Unit, count>& units) {
  const auto unit = std::find_if(units.begin(), units.end() - 1, [&](const Unit& candidate) {
    return std::abs(value) / candidate.size < candidate.used_below;
  });
  return format_number(value / unit->size) + ' ' + unit->name;
}

/// The length in bytes of the blank that `text` starts or ends with, or 0.
std::size_t blank_length(std::string_view text, bool at_end) {
  static constexpr std::string_view blanks[] = {"\u00a0", "\u1680", "\u2000", "\u2001", "\u2002",
                                                "\u2003", "\u2004", "\u2005", "\u2006", "\u2007",
                                                "\u2008", "\u2009", "\u200a", "\u200b", "\u202f",
                                                "\u205f", "\u2060", "\u3000", "\ufeff"};
  if (text.empty()) return 0;
  const char outer = at_end ? text.back() : text.front();
  if ((outer & 0x80) == 0) return outer == ' ' ? 1 : 0;
  for (const std::string_view blank : blanks) {
    if (text.size() >= blank.size() &&
        text.substr(at_end ? text.size() - blank.size() : 0, blank.size()) == blank)
      return blank.size();
  }
  return 0;
}

struct Letter {
  std::uint32_t code;
  std::size_t bytes;
};

/// `text` must be valid UTF-8, and not empty.
Letter first_letter(std::string_view text) {
  const std::uint32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t bytes = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  std::uint32_t code = lead & (0x7FU >> bytes);
  for (std::size_t at = 1; at < bytes; ++at)
    code = (code << 6U) | (static_cast<unsigned char>(text[at]) & 0x3FU);
  return {code, bytes};
}

/// Unicode's bidirectional controls, and its separators of lines and paragraphs.
bool rearranges_text(std::uint32_t code) {
  return code == 0x61C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  if (std::all_of(text.begin(), text.end(), is_ascii)) return std::string(text);
  return nlohmann::json::parse(json_string(text)).get<std::string>();
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view without_outer_blanks(std::string_view name) {
  while (const std::size_t bytes = blank_length(name, false)) name.remove_prefix(bytes);
  while (const std::size_t bytes = blank_length(name, true)) name.remove_suffix(bytes);
  return name;
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto [code, bytes] = first_letter(rest);
    if (code == '\n') {
      shown += "\\n";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      shown += fmt::format("\\x{:02x}", code);
    } else if (rearranges_text(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += rest.substr(0, bytes);
    }
    rest.remove_prefix(bytes);
  }
  return shown;
}

std::string format_number(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size >= 1e6 || size < 1e-3) return fmt::format("{:.2e}", value);
  const int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_duration(double ms) {
  if (std::abs(ms) < 5e-8) return "0";
  constexpr std::array<Unit, 5> units{{{1e-6, 999.5, "ns"},
                                       {1e-3, 999.5, "us"},
                                       {1, 999.5, "ms"},
                                       {1e3, 9999.5, "s"},
                                       {3.6e6, 0, "h"}}};
  return in_fitting_unit(ms, units);
}

std::string format_unit_cost(double ms) {
  return ms < 999.5e-9 ? format_number(ms * 1e9) + " ps" : format_duration(ms);
}

std::string format_unit_rate(double per_second) {
  constexpr std::array<Unit, 6> units{{{1, 999.5, "/s"},
                                       {1e3, 999.5, "k/s"},
                                       {1e6, 999.5, "M/s"},
                                       {1e9, 999.5, "G/s"},
                                       {1e12, 999.5, "T/s"},
                                       {1e15, 0, "P/s"}}};
  return in_fitting_unit(per_second, units);
}

std::string format_count(double amount) {
  return fmt::format("{:.{}g}", amount, amount == std::floor(amount) ? 12 : 6);
}

std::string format_bytes(double bytes) {
  if (bytes < 1000) return fmt::format("{:.0f} B", bytes);
  constexpr std::array<Unit, 5> units{{{1e3, 999.5, "kB"},
                                       {1e6, 999.5, "MB"},
                                       {1e9, 999.5, "GB"},
                                       {1e12, 999.5, "TB"},
                                       {1e15, 0, "PB"}}};
  return in_fitting_unit(bytes, units);
}

}  // namespace laptime::detail
