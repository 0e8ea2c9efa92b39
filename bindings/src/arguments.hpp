#pragma once

#include <cmath>
#include <cstdint>
#include <laptime/profiling/region.hpp>
#include <string_view>

namespace laptime::bindings {

inline std::string_view name_of(const char* text) noexcept { return RegionName(text).text(); }

inline std::string_view name_of(const char* text, std::size_t length) noexcept {
  return text == nullptr || length == SIZE_MAX ? name_of(text) : std::string_view(text, length);
}

/// Without the blanks that Fortran pads strings with, or a zero that its programmer has added.
inline std::string_view unpadded(const char* text, std::size_t length) noexcept {
  if (text == nullptr) return "";
  constexpr std::string_view blanks = "        ";
  while (length > 0 && __builtin_expect(text[length - 1] == ' ' || text[length - 1] == '\0', 0)) {
    const bool skips_a_word =
        length >= blanks.size() &&
        std::string_view(text + length - blanks.size(), blanks.size()) == blanks;
    length -= skips_a_word ? blanks.size() : 1;
  }
  return {text, length};
}

/// An ordinary comparison with NaN would stop a program that traps floating-point exceptions.
inline double at_least_zero(double amount) noexcept {
  return std::isgreater(amount, 0.0) ? amount : 0;
}

/// One infinite or huge amount would wipe out all the others in its region's sum.
inline Work work_of(double bytes, double flops) noexcept {
  const auto usable = [](double amount) {
    return std::isless(amount, 1e60) ? at_least_zero(amount) : 0;
  };
  return {usable(bytes), usable(flops)};
}

}  // namespace laptime::bindings
