#include "runtime/listeners/markers.hpp"

#include <array>
#include <laptime/profiling/region.hpp>
#include <string>

#include "runtime/c_interface.hpp"
#include "runtime/listeners/nvtx.hpp"
#include "runtime/listeners/roctx.hpp"
#include "runtime/tracing/kernel_sums.hpp"
#include "runtime/tracing/nvtx_relay.hpp"
#include "runtime/tracing/running_logs.hpp"

namespace laptime {

std::atomic<std::uint8_t> detail::audience{markers::not_looked_for | markers::variables_unread};

namespace detail::markers {
namespace {

std::atomic<void (*)(const char*)> push_callback{nullptr};
std::atomic<void (*)()> pop_callback{nullptr};
std::atomic<bool> withheld_from_nvtx{false};
std::atomic<std::uint8_t> tracing{0};

std::uint8_t current_sinks() {
  if ((audience.load() & not_looked_for) != 0) {
    set_sink(nvtx_sink, !withheld_from_nvtx && nvtx::has_listener());
    set_sink(roctx_sink, roctx::library().has_ranges());
    set_sink(not_looked_for, false);
  }
  return audience.load() & all_listeners;
}

/// A name with a zero at its end, which allocates only if it is long. Each call has its own, since
/// a callback may open further regions while it still holds the text.
class Terminated {
 public:
  explicit Terminated(std::string_view name) {
    if (name.size() < small_.size()) {
      small_[name.copy(small_.data(), name.size())] = '\0';
    } else {
      large_ = name;
    }
  }

  const char* c_str() const noexcept { return large_.empty() ? small_.data() : large_.c_str(); }

 private:
  std::array<char, 256> small_;
  std::string large_;
};

void pop(const Ticket& ticket) noexcept {
  if ((ticket.sinks & tracing_sink) != 0) kernel_sums::follow_thread();
  if (ticket.trace != 0) running_logs::pop(ticket.trace);
  if ((ticket.sinks & roctx_sink) != 0) roctx::library().pop();
  if ((ticket.sinks & nvtx_sink) != 0) nvtx::pop();
  try {
    if (ticket.pop_callback != nullptr) ticket.pop_callback();
  } catch (...) {
    // Regions close in destructors, where an exception would end the program.
  }
}

}  // namespace

void set_sink(Sink sink, bool listens) noexcept {
  if (listens) {
    c_interface::note_interest();
    audience.fetch_or(sink);
  } else {
    audience.fetch_and(static_cast<std::uint8_t>(~sink));
  }
}

void set_tracing(Tracing listener, bool listens) noexcept {
  listens ? tracing.fetch_or(listener) : tracing.fetch_and(static_cast<std::uint8_t>(~listener));
  // The other listener may change at the same time.
  for (bool anyone = tracing != 0;; anyone = !anyone) {
    set_sink(tracing_sink, anyone);
    if ((tracing != 0) == anyone) return;
  }
}

Availability availability() noexcept { return {nvtx::is_built(), roctx::library().has_ranges()}; }

bool nvtx_has_started() noexcept { return nvtx::has_started(); }

void withhold_from_nvtx() noexcept {
  withheld_from_nvtx = true;
  set_sink(nvtx_sink, false);
}

void look_for_listeners() { current_sinks(); }

void restart_in_child() noexcept {
  nvtx::restart_in_child();
  running_logs::restart_in_child();
  NvtxRelay::restart_in_child();
  kernel_sums::restart_in_child();
  tracing = 0;
  set_sink(tracing_sink, false);
}

Ticket push(std::string_view name) {
  Ticket ticket{pop, pop_callback.load(), 0, current_sinks()};
  if (ticket.sinks == 0) return {};
  const Terminated text(name);
  // First, so that a callback that throws leaves nothing pushed.
  if (const auto callback = push_callback.load()) callback(text.c_str());
  if ((ticket.sinks & nvtx_sink) != 0) nvtx::push(text.c_str());
  if ((ticket.sinks & roctx_sink) != 0) roctx::library().push(text.c_str());
  if ((ticket.sinks & tracing_sink) != 0) ticket.trace = running_logs::push(name);
  return ticket;
}

void mark(std::string_view name) {
  const std::uint8_t listening = current_sinks();
  const Terminated text(name);
  if ((listening & nvtx_sink) != 0) nvtx::mark(text.c_str());
  if ((listening & roctx_sink) != 0) roctx::library().mark(text.c_str());
  if ((listening & tracing_sink) != 0) running_logs::mark(name);
}

SpanTicket start_span(std::string_view name) {
  const std::uint8_t listening = current_sinks();
  const Terminated text(name);
  SpanTicket ticket;
  if ((listening & nvtx_sink) != 0) ticket.nvtx = nvtx::start(text.c_str());
  if ((listening & roctx_sink) != 0 && roctx::library().has_spans())
    ticket.roctx = roctx::library().start(text.c_str());
  return ticket;
}

void end_span(const SpanTicket& ticket) noexcept {
  if (ticket.roctx) roctx::library().stop(*ticket.roctx);
  if (ticket.nvtx) nvtx::end(*ticket.nvtx);
}

}  // namespace detail::markers

void set_push_region_callback(void (*callback)(const char*)) noexcept {
  detail::markers::push_callback = callback;
  detail::markers::set_sink(detail::markers::push_callback_sink, callback != nullptr);
}

void set_pop_region_callback(void (*callback)()) noexcept {
  detail::markers::pop_callback = callback;
  detail::markers::set_sink(detail::markers::pop_callback_sink, callback != nullptr);
}

}  // namespace laptime
