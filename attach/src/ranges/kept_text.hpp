#pragma once

#include <string>
#include <string_view>

#include "ranges/shared_map.hpp"

namespace laptime::attach {

/// A copy that lasts as long as the process, or null without memory. Equal texts share one.
inline const std::string* kept_text(std::string_view text) noexcept try {
  static SharedMap<std::string, bool> texts;
  return texts.locked([&](auto& map) { return &map.try_emplace(std::string(text)).first->first; });
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace laptime::attach
