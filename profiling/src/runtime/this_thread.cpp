#include "runtime/this_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/forks.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/handler_exit.hpp"

namespace laptime::detail::this_thread {
namespace {

/// The thread shares in each recorder, so that a region may outlive its profiler.
struct Entry {
  const ProfilerState* key;
  /// Keeps the profiler's address, which is the entry's key, from passing to another.
  std::weak_ptr<ProfilerState> profiler;
  std::shared_ptr<Recorder> recorder;
  bool may_have_open_regions = false;

  bool is_orphaned() const noexcept {
    const std::shared_ptr<ProfilerState> alive = profiler.lock();
    return alive == nullptr || alive->is_shut_down();
  }
};

struct Thread {
  std::unordered_map<const ProfilerState*, Entry> entries;
  std::vector<Entry*> with_open_regions;  ///< And some that had them when last looked at.
  std::size_t prune_at = 0;
  std::shared_ptr<Recorder> unowned;
};

// A plain pointer, because static objects may record after thread-local ones have been destroyed.
thread_local Thread* current = nullptr;

std::atomic<bool> has_key{false};
pthread_key_t key;

/// For recorders whose guards outlive their thread.
void keep_while_guarded(std::shared_ptr<Recorder> recorder) {
  struct Kept {
    std::vector<std::shared_ptr<Recorder>> recorders;
    std::size_t prune_at = 0;
  };
  static MadeOnce<Kept> all;
  const Runtime::Change change;
  auto& [recorders, prune_at] = all.get([] { return Kept(); });
  if (recorders.size() >= prune_at) {
    const auto is_done = [](const auto& kept) {
      return kept.use_count() == 1 && kept->role().forks == Runtime::forks() && !kept->has_guards();
    };
    recorders.erase(std::remove_if(recorders.begin(), recorders.end(), is_done), recorders.end());
    prune_at = 2 * recorders.size() + 16;
  }
  recorders.push_back(std::move(recorder));
}

/// A key's destructor runs after those of all thread-local objects, and again if another key's
/// destructor records.
void end_thread(void* /*state*/) {
  const std::unique_ptr<Thread> thread(std::exchange(current, nullptr));
  thread_state.last_profiler = nullptr;
  const auto hand_over = [](std::shared_ptr<Recorder>& recorder) {
    if (recorder == nullptr || recorder->role().forks != Runtime::forks()) return;
    recorder->vacate();
    if (recorder->has_guards()) keep_while_guarded(std::move(recorder));
  };
  for (auto& [profiler, entry] : thread->entries) hand_over(entry.recorder);
  hand_over(thread->unowned);
  Runtime::instance().note_thread_ended();
}

void drop_orphans(Thread& thread) {
  const auto is_done = [](const Entry& entry) {
    return entry.is_orphaned() && entry.recorder->role().forks == Runtime::forks() &&
           !entry.recorder->has_guards();
  };
  thread.with_open_regions.clear();
  for (auto entry = thread.entries.begin(); entry != thread.entries.end();) {
    if (is_done(entry->second)) {
      entry = thread.entries.erase(entry);
    } else {
      if (entry->second.may_have_open_regions) thread.with_open_regions.push_back(&entry->second);
      ++entry;
    }
  }
  thread_state.last_profiler = nullptr;
  thread.prune_at = 2 * thread.entries.size();
}

Entry* find_entry(const ProfilerState& profiler) noexcept {
  if (current == nullptr) return nullptr;
  const auto entry = current->entries.find(&profiler);
  return entry == current->entries.end() ? nullptr : &entry->second;
}

Entry& add_entry(const std::shared_ptr<ProfilerState>& profiler) {
  register_thread();
  if (current->entries.size() >= current->prune_at) drop_orphans(*current);
  Entry entry{profiler.get(), profiler,
              profiler->claim_recorder(Runtime::instance().role_of_this_thread())};
  return current->entries.emplace(profiler.get(), std::move(entry)).first->second;
}

}  // namespace

void register_thread() {
  Runtime& runtime = Runtime::instance();
  if (runtime.saver().has_reports()) handler_exit::watch_this_thread();
  if (current != nullptr) return;
  static std::once_flag once;
  std::call_once(once, [] { has_key = pthread_key_create(&key, end_thread) == 0; });
  runtime.pin_library();
  auto thread = std::make_unique<Thread>();
  if (has_key && pthread_setspecific(key, &thread_state) != 0) throw std::bad_alloc();
  current = thread.release();
  runtime.note_thread_began();
}

bool is_registered() noexcept { return current != nullptr; }

const ThreadState* registered_state() noexcept {
  return has_key ? static_cast<const ThreadState*>(pthread_getspecific(key)) : nullptr;
}

Recorder* find_recorder(const ProfilerState& profiler) noexcept {
  if (thread_state.last_profiler == &profiler) return thread_state.last_recorder;
  const Entry* entry = find_entry(profiler);
  return entry != nullptr ? entry->recorder.get() : nullptr;
}

Recorder& recorder(const std::shared_ptr<ProfilerState>& profiler) {
  if (thread_state.last_profiler == profiler.get()) return *thread_state.last_recorder;
  Entry* known = find_entry(*profiler);
  Entry& entry = known != nullptr ? *known : add_entry(profiler);
  if (!entry.may_have_open_regions) current->with_open_regions.push_back(&entry);
  entry.may_have_open_regions = true;
  thread_state.last_recorder = entry.recorder.get();
  thread_state.last_profiler = profiler.get();
  thread_state.innermost_from = thread_state.last_token + 1;
  thread_state.may_have_regions = true;
  return *entry.recorder;
}

void count_as_waiting(const ProfilerState& profiler, Ticks waited) noexcept {
  Recorder* own = find_recorder(profiler);
  if (own != nullptr && waited > 0) own->add_wait(waited);
}

Recorder* innermost_recorder() noexcept {
  if (current == nullptr) return nullptr;
  Entry* innermost = nullptr;
  std::uint64_t latest = 0;
  std::uint64_t second_latest = 0;
  const auto is_idle = [&](Entry* entry) {
    const Recorder::Innermost open = entry->recorder->innermost();
    // An orphan takes no new regions, but the fast path must not pop what lies under its own.
    const bool is_orphaned = entry->is_orphaned();
    second_latest =
        std::max(second_latest, is_orphaned ? open.recorded : std::min(latest, open.recorded));
    if (!is_orphaned && open.recorded > latest) {
      latest = open.recorded;
      innermost = entry;
    }
    entry->may_have_open_regions = open.any != 0;
    return !entry->may_have_open_regions;
  };
  std::vector<Entry*>& entries = current->with_open_regions;
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_idle), entries.end());
  // The fast path does not put its recorder on that list, so it must lose one that has left it.
  thread_state.last_profiler = innermost != nullptr ? innermost->key : nullptr;
  thread_state.last_recorder = innermost != nullptr ? innermost->recorder.get() : nullptr;
  thread_state.innermost_from = second_latest + 1;
  Recorder* unowned = find_unowned_recorder();
  thread_state.may_have_regions =
      !entries.empty() || (unowned != nullptr && unowned->innermost().any != 0);
  return thread_state.last_recorder;
}

bool pop_orphaned_push() noexcept {
  if (current == nullptr) return false;
  Recorder* unowned = find_unowned_recorder();
  std::uint64_t latest = unowned != nullptr ? unowned->innermost().any : 0;
  const Entry* innermost = nullptr;
  for (const Entry* entry : current->with_open_regions) {
    const std::uint64_t token = entry->recorder->innermost().recorded;
    if (token <= latest) continue;
    latest = token;
    innermost = entry;
  }
  if (innermost == nullptr || !innermost->is_orphaned()) return false;
  // A listener that is told of the pop may cause the entry to be dropped.
  const std::shared_ptr<Recorder> orphan = innermost->recorder;
  return orphan->pop();
}

Recorder* find_unowned_recorder() noexcept {
  Recorder* unowned = current != nullptr ? current->unowned.get() : nullptr;
  return unowned != nullptr && unowned->role().forks == Runtime::forks() ? unowned : nullptr;
}

Recorder& unowned_recorder() {
  register_thread();
  if (find_unowned_recorder() == nullptr) {
    // One from before a fork stays, as guards in this process still point to it.
    if (current->unowned != nullptr) abandon(current->unowned);
    current->unowned =
        std::make_shared<Recorder>(nullptr, nullptr, ThreadRole{nullptr, 0, Runtime::forks()});
  }
  thread_state.may_have_regions = true;
  return *current->unowned;
}

void restart_in_child(ProfilerState& profiler) noexcept {
  const Entry* entry = find_entry(profiler);
  try {
    if (entry == nullptr) return profiler.restart_in_child(nullptr, {});
    profiler.restart_in_child(entry->recorder, Runtime::instance().role_of_this_thread());
  } catch (const std::bad_alloc&) {
    // The recorder is of no use half made, so the thread gets another at its next region.
    abandon(current->entries);
    current->with_open_regions.clear();
    thread_state.last_profiler = nullptr;
  }
}

}  // namespace laptime::detail::this_thread
