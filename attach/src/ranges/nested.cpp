#include "ranges/nested.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "runtime/runtime.hpp"
#include "runtime/this_thread.hpp"
#include "session/library_call.hpp"

namespace laptime::attach::nested {
namespace {

struct Annotation {
  Stack stack{};
  Kind kind = Kind::plain;
  bool is_continued = false;
  std::size_t too_deep = 0;         ///< Later pushes on its stack that were only counted.
  Work work;                        ///< Not yet given to the profiler.
  double outer_flops_on_lanes = 0;  ///< Put aside for the one around it that counts flops.
  std::string name;
};

/// Those past `depth` are closed, and keep their names' memory for the next push.
struct Annotations {
  std::vector<Annotation> all;
  std::size_t depth = 0;

  template <class Matches>
  Annotation* innermost(Matches matches) noexcept {
    for (std::size_t index = depth; index-- > 0;) {
      if (matches(all[index])) return &all[index];
    }
    return nullptr;
  }

  Annotation* top_of(Stack stack) noexcept {
    return innermost([&](const Annotation& open) { return open.stack == stack; });
  }
};

// A plain pointer, because static objects may annotate after thread-local ones have been destroyed.
__thread Annotations* of_this_thread = nullptr;

Annotations& make_for_this_thread() {
  static detail::MadeOnce<std::optional<pthread_key_t>> made_key;
  const std::optional<pthread_key_t>& key = made_key.get([] {
    pthread_key_t created{};
    const auto end_thread = [](void*) { delete std::exchange(of_this_thread, nullptr); };
    return pthread_key_create(&created, end_thread) == 0 ? std::optional(created) : std::nullopt;
  });
  auto made = std::make_unique<Annotations>();
  if (key && pthread_setspecific(*key, made.get()) != 0) throw std::bad_alloc();
  return *(of_this_thread = made.release());
}

bool is_in_library_call() noexcept {
  const Call from_here{slot_table().slots.front(), nullptr};
  return library_call::is_nested(from_here);
}

void start(Profiler& recording, Annotation& annotation, Work work) {
  if (annotation.kind == Kind::unrecorded) return;
  recording.push_region(annotation.name, work);
  if (annotation.kind != Kind::counts_flops) return;
  library_call::ThreadCalls& calls = library_call::this_thread;
  ++calls.enclosing_counters;
  annotation.outer_flops_on_lanes = std::exchange(calls.flops_on_lanes, 0);
}

/// Takes off the flops that calls on lanes have added already. If they have added more, the rest
/// may yet be counted further out.
void stop_counting_flops(Annotation& annotation) noexcept {
  library_call::ThreadCalls& calls = library_call::this_thread;
  const double twice = std::min(annotation.work.flops, calls.flops_on_lanes);
  annotation.work.flops -= twice;
  calls.flops_on_lanes += annotation.outer_flops_on_lanes - twice;
  if (--calls.enclosing_counters == 0) calls.flops_on_lanes = 0;
}

void stop(Profiler& recording, Annotation& annotation) noexcept {
  if (annotation.kind == Kind::unrecorded) return;
  library_call::abandon();  // No call can outlast a region around it.
  if (annotation.kind == Kind::counts_flops) stop_counting_flops(annotation);
  if (annotation.work.bytes != 0 || annotation.work.flops != 0) {
    recording.add_work(std::exchange(annotation.work, {}));
  }
  recording.pop_region();
}

void resume(Profiler& recording, Annotation& annotation) noexcept try {
  if (!std::exchange(annotation.is_continued, true)) annotation.name += " (continued)";
  start(recording, annotation, {});
} catch (const std::bad_alloc&) {
  annotation.kind = Kind::unrecorded;
}

}  // namespace

void push(Stack stack, std::string_view name, Work work, Kind kind) noexcept try {
  Profiler* const recording = profiler();
  if (recording == nullptr) return;
  const detail::KeptErrno kept;
  Annotations& open = of_this_thread != nullptr ? *of_this_thread : make_for_this_thread();
  // Pushes that are never popped must not take memory without end. The profiler warns of the depth.
  Annotation* const last = open.depth > limits::region_depth ? open.top_of(stack) : nullptr;
  if (last != nullptr) {
    ++last->too_deep;
    return;
  }
  if (open.depth == open.all.size()) open.all.emplace_back();
  Annotation& annotation = open.all[open.depth];
  annotation.stack = stack;
  annotation.kind = is_in_library_call() ? Kind::unrecorded : kind;
  annotation.is_continued = false;
  annotation.work = {};
  annotation.name = name;
  start(*recording, annotation, work);
  ++open.depth;
} catch (const std::bad_alloc&) {
  // The program must not fail for being profiled.
}

bool pop(Stack stack) noexcept {
  Annotation* const popped = of_this_thread != nullptr ? of_this_thread->top_of(stack) : nullptr;
  if (popped == nullptr) return false;
  if (popped->too_deep > 0) {
    --popped->too_deep;
    return true;
  }
  const detail::KeptErrno kept;
  Profiler& recording = *profiler();
  Annotation* const last = &of_this_thread->all[--of_this_thread->depth];
  const bool is_recorded = popped->kind != Kind::unrecorded;
  for (Annotation* open = last + 1; is_recorded && open != popped;) stop(recording, *--open);
  std::rotate(popped, popped + 1, last + 1);
  for (Annotation* open = popped; is_recorded && open != last; ++open) resume(recording, *open);
  return true;
}

void pop_or_warn(Stack stack) noexcept {
  static std::atomic<bool> has_warned{false};
  if (pop(stack) || has_warned.exchange(true)) return;
  warn("The program popped a range or region that its thread had not pushed. That was ignored.");
}

bool is_open(Stack stack, Stack since) noexcept {
  if (of_this_thread == nullptr) return false;
  const Annotation* const found = of_this_thread->innermost(
      [&](const Annotation& open) { return open.stack == stack || open.stack == since; });
  return found != nullptr && found->stack == stack;
}

void add_flops(double flops) noexcept {
  if (of_this_thread == nullptr) return;
  Annotation* const counter = of_this_thread->innermost(
      [](const Annotation& open) { return open.kind == Kind::counts_flops; });
  if (counter != nullptr) counter->work.flops += flops;
}

void add_bytes(Stack stack, double bytes) noexcept {
  Annotation* const top = of_this_thread != nullptr ? of_this_thread->top_of(stack) : nullptr;
  if (top != nullptr) top->work.bytes += bytes;
}

void mark(std::string_view name) noexcept try {
  const Profiler* const recording = profiler();
  if (recording == nullptr || detail::is_reentered()) return;
  const detail::KeptErrno kept;
  // laptime::mark() might start a second profiler, for LAPTIME_PROFILE.
  detail::this_thread::recorder(detail::ProfilerAccess::state_of(*recording)).add_mark(name);
} catch (const std::bad_alloc&) {
  // Only the mark is lost.
}

}  // namespace laptime::attach::nested
