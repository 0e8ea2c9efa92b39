#pragma once

#include <cstdint>

namespace laptime::detail::roctx {

/// The entry points of whichever ROCTX library is present; null where there is none.
struct Library {
  int (*push)(const char*) = nullptr;
  int (*pop)() = nullptr;
  void (*mark)(const char*) = nullptr;
  std::uint64_t (*start)(const char*) = nullptr;
  void (*stop)(std::uint64_t range) = nullptr;
  int (*pause)(std::uint64_t thread) = nullptr;  ///< The older library has no pause or resume.
  int (*resume)(std::uint64_t thread) = nullptr;

  bool has_ranges() const noexcept { return push != nullptr && pop != nullptr && mark != nullptr; }
  bool has_spans() const noexcept { return start != nullptr && stop != nullptr; }
};

/// Looked for on first use and never unloaded.
const Library& library() noexcept;

}  // namespace laptime::detail::roctx
