#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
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

/// `amount` if it lies between 0 and `limit`, and else 0. Comparing a NaN as a number would stop a
/// program that traps floating-point exceptions. As bits, NaN and all negative numbers are too
/// large.
inline double if_below(double limit, double amount) noexcept {
  const auto bits_of = [](double number) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    return bits;
  };
  return bits_of(amount) < bits_of(limit) ? amount : 0;
}

inline double at_least_zero(double amount) noexcept { return if_below(HUGE_VAL, amount); }

/// One infinite or huge amount would wipe out all the others in its region's sum.
inline Work work_of(double bytes, double flops) noexcept {
  const auto usable = [](double amount) { return if_below(1e60, amount); };
  return {usable(bytes), usable(flops)};
}

}  // namespace laptime::bindings
