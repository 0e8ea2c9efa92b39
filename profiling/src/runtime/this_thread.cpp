#include "runtime/this_thread.hpp"

#include <unordered_map>
#include <utility>

namespace laptime::detail::this_thread {
namespace {

/// By profiler. The thread shares in each recorder, so that a region may outlive its profiler.
using Recorders = std::unordered_map<std::uint64_t, std::shared_ptr<Recorder>>;
constexpr std::uint64_t no_profiler = ~std::uint64_t{0};

// Plain values, because the destructors of static objects run after those of thread-locals.
thread_local Recorders* recorders = nullptr;
thread_local bool thread_is_ending = false;
thread_local std::size_t prune_at = 0;

void keep_until_exit(std::shared_ptr<Recorder> recorder) {
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::shared_ptr<Recorder>>;
  const std::lock_guard lock(mutex);
  kept->push_back(std::move(recorder));
}

struct ThreadEnd {
  ThreadEnd() = default;
  ThreadEnd(const ThreadEnd&) = delete;
  ThreadEnd& operator=(const ThreadEnd&) = delete;
  ~ThreadEnd() {
    thread_is_ending = true;
    thread_state.last_profiler_id = 0;
    const std::unique_ptr<Recorders> owned(std::exchange(recorders, nullptr));
    for (auto& [id, recorder] : *owned) {
      recorder->vacate();
      if (!recorder->unreferenced()) keep_until_exit(std::move(recorder));
    }
  }
};

void drop_orphans() {
  for (auto entry = recorders->begin(); entry != recorders->end();) {
    const bool done = entry->second->orphaned() && entry->second->unreferenced();
    entry = done ? recorders->erase(entry) : std::next(entry);
  }
  thread_state.last_profiler_id = 0;
  prune_at = 2 * recorders->size();
}

Recorder& add(std::uint64_t id, std::shared_ptr<Recorder> recorder) {
  if (recorders == nullptr) {
    recorders = new Recorders;
    if (!thread_is_ending) {
      thread_local const ThreadEnd at_end;
    }
  }
  if (recorders->size() >= prune_at) drop_orphans();
  return *recorders->emplace(id, std::move(recorder)).first->second;
}

Recorder* find(std::uint64_t id) noexcept {
  if (recorders == nullptr) return nullptr;
  const auto entry = recorders->find(id);
  return entry == recorders->end() ? nullptr : entry->second.get();
}

}  // namespace

Recorder* find_recorder(const ProfilerState& profiler) noexcept {
  if (thread_state.last_profiler_id == profiler.id()) return thread_state.last_recorder;
  Recorder* found = find(profiler.id());
  if (found != nullptr) {
    thread_state.last_profiler_id = profiler.id();
    thread_state.last_recorder = found;
  }
  return found;
}

Recorder& add_recorder(ProfilerState& profiler) {
  return add(profiler.id(), profiler.claim_recorder());
}

Recorder* innermost_recorder() noexcept {
  if (recorders == nullptr) return nullptr;
  Recorder* innermost = nullptr;
  std::uint64_t latest = 0;
  for (const auto& [id, recorder] : *recorders) {
    if (id == no_profiler || recorder->orphaned()) continue;
    const std::uint64_t token = recorder->innermost();
    if (token > latest) {
      latest = token;
      innermost = recorder.get();
    }
  }
  return innermost;
}

Recorder& unowned_recorder() {
  Recorder* known = find(no_profiler);
  return known != nullptr ? *known : add(no_profiler, std::make_shared<Recorder>(nullptr, nullptr));
}

}  // namespace laptime::detail::this_thread
