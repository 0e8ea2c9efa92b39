#include "engine/span_table.hpp"

#include <mutex>

namespace laptime::detail {

std::optional<SpanTable::Handle> SpanTable::begin(std::string_view name, Work work) {
  std::list<Open> one{{nullptr, 0, work}};
  const std::lock_guard lock(lock_);
  const auto span = one.begin();
  span->node = tree_.child(tree_.root(), name, 0);
  if (span->node == nullptr) return std::nullopt;
  span->begin = host_clock::now();
  const Reshaping reshaping;
  open_.splice(open_.end(), one);
  return span;
}

void SpanTable::end(Handle span) noexcept {
  const Ticks now = host_clock::now();
  std::list<Open> ended;  // Frees the span once the lock is free.
  const std::lock_guard lock(lock_);
  span->node->count_call(span->work);
  tree_.add_host_time(*span->node, span->begin, now);
  const Reshaping reshaping;
  ended.splice(ended.end(), open_, span);
}

void SpanTable::reset() {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  tree_.reset();
  for (Open& span : open_) {
    if (!span.node->is_in_use) tree_.reopen(*span.node);
    span = {span.node, host_clock::now(), {}};
  }
}

std::optional<ThreadCopy> SpanTable::copy(const Patience& patience) {
  const Lock::Reading reading(lock_, patience);
  if (!reading) return std::nullopt;
  ThreadCopy spans;
  spans.taken_at = host_clock::now();
  spans.is_main_thread = true;  // So that none is set apart as a worker's.
  spans.tree = tree_.figures();
  for (const Open& span : open_) spans.open_calls.push_back({span.node->id, span.begin});
  return spans;
}

}  // namespace laptime::detail
