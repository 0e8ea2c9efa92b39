#pragma once

#include <cstdint>

namespace laptime::detail {

/// All that the engine knows of listeners. Whoever announced a region to them hands it a ticket,
/// and the engine calls `on_close` when the region ends on that thread, with no lock held.
struct Ticket {
  void (*on_close)(const Ticket& ticket) noexcept = nullptr;  ///< Null if nobody listens.

  // The rest is the announcer's own.
  void (*pop_callback)() = nullptr;
  std::uint32_t trace = 0;
  std::uint8_t sinks = 0;

  bool operator==(const Ticket& other) const noexcept {
    return pop_callback == other.pop_callback && trace == other.trace && sinks == other.sinks;
  }
};

}  // namespace laptime::detail
