#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "engine/ticket.hpp"

/// Tells whoever listens outside the profile (NVTX, ROCTX, the callbacks, an activity trace)
/// about regions and marks.
namespace laptime::detail::markers {

/// Bits for the listeners.
enum Sink : std::uint8_t {
  not_looked_for = 1,
  nvtx_sink = 2,
  roctx_sink = 4,
  push_callback_sink = 8,
  pop_callback_sink = 16,
  activity_sink = 32
};

extern std::atomic<std::uint8_t> sinks;

inline bool anyone_listens() noexcept { return sinks.load(std::memory_order_relaxed) != 0; }

/// The ticket remembers who was told, so that the same listeners hear of the end.
Ticket push(std::string_view name);
void mark(std::string_view name);
void set_sink(Sink sink, bool listens) noexcept;

/// Looks for NVTX and ROCTX listeners now, rather than in the first push or mark.
void look_for_listeners();

/// Activity traces stay with the parent of a fork.
void restart_in_child() noexcept;

}  // namespace laptime::detail::markers
