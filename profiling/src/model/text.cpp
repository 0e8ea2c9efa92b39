#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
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
  const std::size_t first = name.find_first_not_of(' ');
  if (first == std::string_view::npos) return {};
  return name.substr(first, name.find_last_not_of(' ') + 1 - first);
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string shown;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const auto byte = static_cast<unsigned char>(valid[at]);
    const bool is_c1_control = byte == 0xC2 && static_cast<unsigned char>(valid[at + 1]) < 0xA0;
    if (byte == '\n') {
      shown += "\\n";
    } else if (byte < 0x20 || byte == 0x7F || is_c1_control) {
      shown +=
          fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[is_c1_control ? ++at : at]));
    } else {
      shown += valid[at];
    }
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
