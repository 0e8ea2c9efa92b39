#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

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

inline std::atomic<std::uint8_t> sinks{not_looked_for};

inline bool anyone_listens() noexcept { return sinks.load(std::memory_order_relaxed) != 0; }

/// Unlike anyone_listens(), false before the first region has looked for listeners.
inline bool has_known_listener() noexcept {
  return (sinks.load(std::memory_order_relaxed) & ~not_looked_for) != 0;
}

/// What a region pushed on, so that it pops on the same.
struct Ticket {
  void (*pop_callback)() = nullptr;
  std::uint32_t trace = 0;  ///< The range's key in the activity traces; 0 if none kept it.
  std::uint8_t sinks = 0;

  bool operator==(const Ticket& other) const noexcept {
    return pop_callback == other.pop_callback && trace == other.trace && sinks == other.sinks;
  }
};

Ticket push(std::string_view name);
void pop(const Ticket& ticket) noexcept;
void mark(std::string_view name);
void set_sink(Sink sink, bool listens) noexcept;

/// Looks for NVTX and ROCTX listeners now, rather than in the first push or mark.
void look_for_listeners();

}  // namespace laptime::detail::markers
