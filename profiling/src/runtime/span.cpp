#include <laptime/profiling/profiler.hpp>

#include "model/caller_state.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"

namespace laptime {

struct detail::RunningSpan {
  std::shared_ptr<SpanTable> table;
  std::optional<SpanTable::Handle> handle;
  markers::SpanTicket ticket;
  std::uint32_t forks = Runtime::forks();
};

detail::RunningSpan* Profiler::start_span(std::string_view name, Work work) noexcept try {
  using namespace detail;
  if (is_reentered()) return nullptr;
  const KeptErrno kept;
  Runtime& runtime = Runtime::instance();
  runtime.saver().note_recording();
  auto span = std::make_unique<RunningSpan>();
  span->table = state_->span_table();
  if (span->table == nullptr) {
    const Ticks run_start = runtime.role_of_this_thread().run_start;
    const Runtime::Change no_fork;
    span->table = state_->make_span_table(run_start);
  }
  if (markers::anyone_listens()) span->ticket = markers::start_span(name);
  try {
    span->handle = span->table->begin(name, work);
  } catch (const std::bad_alloc&) {
    // The listeners still hear of its end.
  }
  return span.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

void Span::finish(detail::RunningSpan* running) noexcept {
  using namespace detail;
  if (is_reentered()) return;
  const KeptErrno kept;
  const std::unique_ptr<RunningSpan> span(running);
  if (span->forks != Runtime::forks()) return;  // It goes on in the parent.
  if (span->handle) span->table->end(*span->handle);
  markers::end_span(span->ticket);
}

}  // namespace laptime
