#pragma once

#include <list>

#include "engine/lock.hpp"
#include "engine/thread_copy.hpp"

namespace laptime::detail {

/// The spans of one profiler, which any thread may begin or end. They are summed as the outermost
/// regions of a call tree of their own.
class SpanTable {
 public:
  struct Open {
    Node* node;
    Ticks begin;
    Work work;
  };
  using Handle = std::list<Open>::iterator;

  explicit SpanTable(Ticks run_start) { tree_.set_run_start(run_start); }

  /// Empty past the limit on names.
  std::optional<Handle> begin(std::string_view name, Work work);
  void end(Handle span) noexcept;

  /// Spans that are open count from now.
  void reset();

  /// Empty if the table stays locked.
  std::optional<ThreadCopy> copy(const Patience& patience);

 private:
  Lock lock_;
  CallTree tree_;
  std::list<Open> open_;
};

}  // namespace laptime::detail
