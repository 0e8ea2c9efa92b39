#include "runtime/tracing/kernel_sums.hpp"

#include <fmt/format.h>

#include <utility>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/handler_exit.hpp"
#include "runtime/this_thread.hpp"
#include "runtime/tracing/kernel_tree.hpp"

namespace laptime::detail {

std::atomic<const CallTags*> call_tags{nullptr};

namespace kernel_sums {
namespace {

struct Account {
  KernelTree tree;
  std::shared_ptr<Tracer> tracer{};     ///< Null unless it is recording.
  std::string failure{};                ///< Of the last start.
  std::vector<std::string> warnings{};  ///< Of tracers that have stopped.
};

using Recording = std::vector<std::shared_ptr<ProfilerState>>;

struct TaggedSite {
  KernelTree* tree = nullptr;
  KernelTree::Site* site = nullptr;  ///< Null after a reset.
  std::size_t holders = 0;           ///< The threads whose calls get this tag now.
};

thread_local CallTag held_tag = untagged;

struct Books {
  /// The tracer delivers from inside vendor calls, so this is held across none of them, nor while
  /// a recorder's lock is taken.
  Lock lock;
  std::unordered_map<const ProfilerState*, Account> accounts;
  Recording recording;
  std::unordered_map<CallTag, TaggedSite> sites;
  CallTag last_tag = untagged;

  Account* find(const ProfilerState& profiler) noexcept {
    const auto found = accounts.find(&profiler);
    return found != accounts.end() ? &found->second : nullptr;
  }

  /// Records with its tags may still come, and then find no site. Only a thread itself can change
  /// its tag, so with `keeps_held` those in use stay known, for their work to be missed.
  void forget_tags(const Account& account, bool keeps_held) noexcept {
    for (auto entry = sites.begin(); entry != sites.end();) {
      TaggedSite& tagged = entry->second;
      const bool is_its = tagged.tree == &account.tree;
      if (is_its) tagged.site = nullptr;
      const bool stays = !is_its || (keeps_held && tagged.holders > 0);
      entry = stays ? std::next(entry) : sites.erase(entry);
    }
  }

  template <class Use>
  void for_each_recording_tree(Use use) {
    for (const auto& profiler : recording) {
      if (Account* const account = find(*profiler)) use(account->tree);
    }
  }
};

MadeOnce<Books> books_once;

/// Runs `use(books)` under their lock, unless no profiler has ever asked for kernels.
template <class Use>
auto with_books(Use use) -> decltype(use(std::declval<Books&>())) {
  Books* const books = books_once.if_made();
  if (books == nullptr) return decltype(use(*books))();
  const std::lock_guard lock(books->lock);
  const Reshaping reshaping;
  return use(*books);
}

std::shared_ptr<Tracer> tracer_of(const ProfilerState& profiler) noexcept {
  return with_books([&](Books& books) {
    const Account* account = books.find(profiler);
    return account != nullptr ? account->tracer : nullptr;
  });
}

Recording recording_profilers() {
  return with_books([](Books& books) { return books.recording; });
}

/// Runs `use(books, tree, site)` for the thread's innermost region of `profiler`, if it has a site.
template <class Use>
void with_open_site(ProfilerState& profiler, Use use) {
  std::vector<Recorder::OpenCall> open = this_thread::find_recorder(profiler)->open_calls();
  // A region that was opened before the recording began would end unnoticed, and keep its tag.
  if (open.empty() || (open.back().ticket.sinks & markers::tracing_sink) == 0) return;
  std::vector<std::pair<std::string, std::string>> path;
  for (auto& call : open) path.emplace_back(profiler.lane_name(call.lane), std::move(call.name));
  with_books([&](Books& books) {
    Account* const account = books.find(profiler);
    if (account == nullptr) return;
    KernelTree::Site* site = &account->tree.root();
    for (const auto& [lane, name] : path) site = &account->tree.child(*site, lane, name);
    use(books, account->tree, *site);
  });
}

void hold_tag(ProfilerState& profiler, bool has_just_opened) {
  with_open_site(profiler, [&](Books& books, KernelTree& tree, KernelTree::Site& site) {
    if (has_just_opened) ++site.openings;
    if (site.tag == untagged) {
      books.last_tag = books.last_tag % (own_call - 1) + 1;
      books.sites[books.last_tag] = {&tree, &site};
      site.tag = books.last_tag;
    }
    ++books.sites[site.tag].holders;
    held_tag = site.tag;
  });
}

void release_tag() noexcept {
  if (held_tag == untagged) return;
  with_books([](Books& books) {
    const auto found = books.sites.find(held_tag);
    if (found != books.sites.end() && found->second.holders > 0) --found->second.holders;
  });
  held_tag = untagged;
}

void note_other_profiler_inside(ProfilerState& profiler) {
  with_open_site(profiler, [](Books&, KernelTree&, KernelTree::Site& site) {
    for (auto* around = &site; around != nullptr; around = around->parent) {
      around->held_other_profiler = true;
    }
  });
}

/// Only a thread itself can take a tag, so one that is already inside a region has none.
void note_threads_inside_regions(ProfilerState& profiler) {
  std::uint64_t threads = 0;
  const ExecutorProfile now = profiler.snapshot({false, false, {}, nullptr});
  for (const Region& outermost : now.regions) threads += outermost.open_calls;
  Recorder* const own = this_thread::find_recorder(profiler);
  if (threads <= (own != nullptr && own->innermost().recorded != 0 ? 1U : 0U)) return;
  with_books([&](Books& books) {
    Account* const account = books.find(profiler);
    if (account != nullptr && account->tracer != nullptr) account->tree.note_missed_thread();
  });
}

void start(const std::shared_ptr<ProfilerState>& profiler) {
  std::shared_ptr<Tracer> tracer;
  std::string failure;
  try {
    if (!profiler->start_tracer) throw TracingUnavailable("that needs a CUDA executor");
    tracer = profiler->start_tracer();
  } catch (const TracingUnavailable& error) {
    failure = fmt::format("Kernels were not recorded: {}.", error.what());
  }
  books_once.get([] { return Books(); });
  with_books([&](Books& books) {
    Account& account =
        books.accounts.try_emplace(profiler.get(), Account{KernelTree(profiler->is_asynchronous())})
            .first->second;
    if (account.tracer != nullptr) return;  // Another thread was quicker.
    account.failure.swap(failure);
    if (tracer == nullptr) return;
    books.recording.push_back(profiler);
    account.tracer = std::move(tracer);
    markers::set_tracing(markers::kernel_tags, true);
  });
}

void stop(const ProfilerState& profiler) noexcept {
  const std::shared_ptr<Tracer> tracer = tracer_of(profiler);
  if (tracer == nullptr) return;
  tracer->stop();
  std::vector<std::string> warnings;
  try {
    warnings = tracer->warnings();
  } catch (const std::bad_alloc&) {
    // The recording must stop all the same.
  }
  with_books([&](Books& books) {
    // At exit, another thread may have removed the profiler meanwhile.
    if (Account* const account = books.find(profiler)) {
      account->tracer = nullptr;
      if (!warnings.empty()) account->warnings.swap(warnings);
    }
    Recording& all = books.recording;
    const auto is_this = [&](const auto& one) { return one.get() == &profiler; };
    all.erase(std::remove_if(all.begin(), all.end(), is_this), all.end());
    markers::set_tracing(markers::kernel_tags, !all.empty());
  });
}

}  // namespace

void offer_tracer(Profiler& profiler, std::function<std::unique_ptr<Tracer>()> start) {
  ProfilerAccess::state_of(profiler)->start_tracer = std::move(start);
}

void add(CallTag tag, const ActivityRecord& work) noexcept {
  with_books([&](Books& books) {
    const auto found = books.sites.find(tag);
    books.for_each_recording_tree([&](KernelTree& tree) {
      tree.note_launcher(work);
      if (tag == untagged && !tree.has_spans()) tree.add(tree.root(), work);
    });
    if (found == books.sites.end()) return;
    const TaggedSite& tagged = found->second;
    if (tagged.site == nullptr) return tagged.tree->note_missed_thread();
    tagged.tree->add(*tagged.site, work);
  });
}

void count_lost(std::uint64_t records) noexcept {
  with_books([&](Books& books) {
    books.for_each_recording_tree([&](KernelTree& tree) { tree.count_lost(records); });
  });
}

void read_at_exit() noexcept try {
  if (is_reentered() || handler_exit::is_in_signal_handler()) return;
  const KeptCallerState kept;
  const Recording recording = recording_profilers();
  for (const auto& profiler : recording) {
    profiler->forget_stream();
    profiler->read_pending(Saver::patience());
  }
  for (const auto& profiler : recording) stop(*profiler);
} catch (const std::bad_alloc&) {
  count_lost(1);
}

void start_recording(const std::shared_ptr<ProfilerState>& profiler) {
  if (is_recording(*profiler)) return;
  start(profiler);
  // Without a stream to time, a region's device time comes from its kernels, so it would be low.
  if (!profiler->is_asynchronous()) note_threads_inside_regions(*profiler);
  follow_thread();
}

void stop_recording(ProfilerState& profiler) {
  if (!is_recording(profiler)) return;
  profiler.read_pending();
  stop(profiler);
  follow_thread();
}

bool is_recording(const ProfilerState& profiler) noexcept { return tracer_of(profiler) != nullptr; }

void reset(const ProfilerState& profiler) noexcept {
  release_tag();
  with_books([&](Books& books) {
    Account* const account = books.find(profiler);
    if (account == nullptr) return;
    books.forget_tags(*account, true);
    account->tree.clear();
  });
  follow_thread();
}

void remove(const ProfilerState& profiler) noexcept {
  stop(profiler);
  with_books([&](Books& books) {
    if (const Account* account = books.find(profiler)) books.forget_tags(*account, false);
    books.accounts.erase(&profiler);
  });
}

void restart_in_child() noexcept {
  if (Books* inherited = books_once.if_made()) abandon(*inherited);
}

/// Regions need not close in order, so the tracer's stack only ever holds the innermost one's tag.
void follow_thread(bool has_just_opened) noexcept try {
  const CallTags* const tags = call_tags;
  if (tags == nullptr) return;
  thread_local bool has_tag = false;
  if (std::exchange(has_tag, false)) tags->pop();
  release_tag();
  const Recording recording = recording_profilers();
  ProfilerState* innermost = nullptr;
  std::uint64_t latest = 0;
  for (const auto& profiler : recording) {
    Recorder* const recorder = this_thread::find_recorder(*profiler);
    const std::uint64_t token = recorder != nullptr ? recorder->innermost().recorded : 0;
    if (token > latest) innermost = profiler.get();
    latest = std::max(latest, token);
  }
  if (innermost == nullptr) return;
  for (const auto& profiler : recording) {
    if (profiler.get() != innermost && this_thread::find_recorder(*profiler) != nullptr) {
      note_other_profiler_inside(*profiler);
    }
  }
  hold_tag(*innermost, has_just_opened && latest == thread_state.last_token);
  has_tag = held_tag != untagged && tags->push(held_tag);
  if (held_tag != untagged && !has_tag) count_lost(1);
} catch (const std::bad_alloc&) {
  count_lost(1);
}

ExecutorProfile snapshot(ProfilerState& profiler, const SnapshotRequest& request) {
  Books* const books = books_once.if_made();
  if (books == nullptr) return profiler.snapshot(request);
  std::vector<std::string> warnings;
  if (const auto tracer = request.has_read_device ? tracer_of(profiler) : nullptr) {
    tracer->flush();
    warnings = tracer->warnings();
  }
  ExecutorProfile executor = profiler.snapshot(request);
  if (const Lock::Reading reading{books->lock, request.patience}; !reading) {
    warnings.emplace_back("The kernels stayed locked, and are missing.");
  } else if (const Account* account = books->find(profiler)) {
    account->tree.add_to(executor, request.has_read_device || account->tracer == nullptr);
    if (warnings.empty()) warnings = account->warnings;
    if (!account->failure.empty()) warnings.push_back(account->failure);
    executor.kernels_complete &= warnings.empty();
  }
  executor.warnings.insert(executor.warnings.end(), warnings.begin(), warnings.end());
  return executor;
}

}  // namespace kernel_sums
}  // namespace laptime::detail
