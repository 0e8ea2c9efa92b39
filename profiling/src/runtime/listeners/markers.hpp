#pragma once

#include <atomic>
#include <cstdint>
#include <laptime/profiling/detail/thread_state.hpp>
#include <optional>
#include <string_view>

#include "engine/ticket.hpp"

/// Tells whoever listens outside the profile (NVTX, ROCTX, the callbacks, a tracer)
/// about regions and marks.
namespace laptime::detail::markers {

/// The bits of `audience`. All but the last two count as listeners. That includes `not_looked_for`,
/// which sends the first region down the slow path, where it looks for NVTX and ROCTX.
enum Sink : std::uint8_t {
  not_looked_for = 1,
  nvtx_sink = 2,
  roctx_sink = 4,
  push_callback_sink = 8,
  pop_callback_sink = 16,
  tracing_sink = 32,
  variables_unread = 64,
  process_profiler_sink = 128
};

inline constexpr std::uint8_t all_listeners = variables_unread - 1;

inline bool anyone_listens() noexcept {
  return (audience.load(std::memory_order_relaxed) & all_listeners) != 0;
}

/// The ticket remembers who was told, so that the same listeners hear of the end.
Ticket push(std::string_view name);
void mark(std::string_view name);

/// A span's ranges in NVTX and ROCTX. The other listeners need their ranges to nest.
struct SpanTicket {
  std::optional<std::uint64_t> nvtx;
  std::optional<std::uint64_t> roctx;
};
SpanTicket start_span(std::string_view name);
void end_span(const SpanTicket& ticket) noexcept;

void set_sink(Sink sink, bool listens) noexcept;

/// These two share `tracing_sink`.
enum Tracing : std::uint8_t { activity_logs = 1, kernel_tags = 2 };
void set_tracing(Tracing listener, bool listens) noexcept;

struct Availability {
  bool has_nvtx;
  bool has_roctx;
};
LAPTIME_EXPORT Availability availability() noexcept;

/// Whether NVTX has already looked for its listener, in the binary that holds this library.
LAPTIME_EXPORT bool nvtx_has_started() noexcept;

/// Keeps laptime's regions out of NVTX, for when its listener is the tracer, which has them anyway.
LAPTIME_EXPORT void withhold_from_nvtx() noexcept;

/// Looks for NVTX and ROCTX listeners now, rather than in the first push or mark.
void look_for_listeners();

/// Tracing stays with the parent of a fork.
void restart_in_child() noexcept;

}  // namespace laptime::detail::markers
