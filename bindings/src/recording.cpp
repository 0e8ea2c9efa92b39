// An executor's regions, timer and spans.

#include "arguments.hpp"
#include "executor.hpp"
#include "gate.hpp"
#include "handles.hpp"
#include "program_copy.hpp"

namespace laptime::bindings {
namespace {

constexpr handles::Of<Span> running_spans("span");

[[gnu::always_inline]] inline void push_on(laptime_executor executor,
                                           std::string_view name) noexcept {
  Profiler* profiler = find_profiler(executor);
  if (profiler == nullptr) return;
  LAPTIME_LIKELY(profiler->enabled()) ? program_copy::align_tokens() : consider_skipping_calls();
  ignoring_errors([&] { profiler->push_region(name); });
}

void count_on(laptime_executor executor, std::string_view name, double amount) noexcept {
  if (Profiler* profiler = find_profiler(executor)) profiler->count(name, at_least_zero(amount));
}

laptime_span begin_span(laptime_executor executor, std::string_view name, Work work) noexcept {
  laptime_span span{};
  Profiler* profiler = find_profiler(executor);
  if (profiler == nullptr || !profiler->enabled()) return span;
  const detail::KeptErrno kept;
  ignoring_errors([&] {
    // The handle is made first, so that making it is no part of the span.
    const auto running = std::make_shared<Span>();
    span.id = running_spans.add(running);
    *running = profiler->span(name, work);
  });
  return span;
}

}  // namespace
}  // namespace laptime::bindings

using namespace laptime::bindings;

void laptime_executor_push(laptime_executor executor, const char* name) {
  push_on(executor, name_of(name));
}

void laptime_executor_push_n(laptime_executor executor, const char* name, size_t length) {
  push_on(executor, name_of(name, length));
}

void laptime_executor_push_padded(laptime_executor executor, const char* name, size_t length) {
  push_on(executor, unpadded(name, length));
}

void laptime_executor_pop(laptime_executor executor) {
  if (laptime::Profiler* profiler = find_profiler(executor)) return profiler->pop_region();
  if (executor.id != 0) laptime::detail::c_interface::pop_retired();
}

[[gnu::alias("laptime_executor_pop")]] void laptime_internal_executor_pop(
    laptime_executor executor);

void laptime_executor_add_work(laptime_executor executor, double bytes, double flops) {
  if (laptime::Profiler* profiler = find_profiler(executor))
    profiler->add_work(work_of(bytes, flops));
}

void laptime_executor_count(laptime_executor executor, const char* name, double amount) {
  count_on(executor, name_of(name), amount);
}

void laptime_executor_count_padded(laptime_executor executor, const char* name, size_t length,
                                   double amount) {
  count_on(executor, unpadded(name, length), amount);
}

void laptime_start_timer(laptime_executor executor) {
  if (laptime::Profiler* profiler = find_profiler(executor)) profiler->start_timer();
}

void laptime_stop_timer(laptime_executor executor) {
  if (laptime::Profiler* profiler = find_profiler(executor)) profiler->stop_timer();
}

laptime_status laptime_get_time_ms(laptime_executor executor, double* ms) {
  return with_status(__func__, [&] {
    double& result = cleared(ms, "ms");
    result = executor_of(executor)->profiler.get_time_ms();
  });
}

laptime_status laptime_try_get_time_ms(laptime_executor executor, double* ms) {
  return with_status(__func__, [&] {
    double& result = cleared(ms, "ms");
    const std::optional<double> read = executor_of(executor)->profiler.try_get_time_ms();
    if (!read) throw laptime::TimerNotReady("the device has not reached the timer's end yet");
    result = *read;
  });
}

laptime_span laptime_span_begin(laptime_executor executor, const char* name, double bytes,
                                double flops) {
  return begin_span(executor, name_of(name), work_of(bytes, flops));
}

laptime_span laptime_span_begin_padded(laptime_executor executor, const char* name, size_t length,
                                       double bytes, double flops) {
  return begin_span(executor, unpadded(name, length), work_of(bytes, flops));
}

void laptime_span_end(laptime_span span) {
  if (const std::shared_ptr<laptime::Span> running = running_spans.take(span.id)) running->end();
}
