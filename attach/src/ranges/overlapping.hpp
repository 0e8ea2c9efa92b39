#pragma once

#include <cstdint>
#include <string_view>

/// The program's annotations that need not nest and may end on another thread. They become spans.
namespace laptime::attach::overlapping {

/// `id` is unique among the running ones of `owner`. Starting it again ends the earlier one.
void start(const void* owner, std::uint64_t id, std::string_view name) noexcept;

/// One that is not running is ignored.
void end(const void* owner, std::uint64_t id) noexcept;

}  // namespace laptime::attach::overlapping
