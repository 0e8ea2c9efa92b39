#include "ranges/overlapping.hpp"

#include "ranges/shared_map.hpp"
#include "session/session.hpp"

namespace laptime::attach::overlapping {
namespace {

using Key = std::pair<std::uintptr_t, std::uint64_t>;

SharedMap<Key, Span> running;

Key key_of(const void* owner, std::uint64_t id) noexcept {
  return {reinterpret_cast<std::uintptr_t>(owner), id};
}

}  // namespace

void start(const void* owner, std::uint64_t id, std::string_view name) noexcept try {
  Profiler* const recording = profiler();
  if (recording == nullptr) return;
  Span span = recording->span(name);
  running.locked([&](auto& map) { std::swap(map[key_of(owner, id)], span); });
} catch (const std::bad_alloc&) {
  // The span has ended at once.
}

void end(const void* owner, std::uint64_t id) noexcept {
  const detail::KeptErrno kept;
  const auto ends_outside_the_lock =
      running.locked([&](auto& map) { return map.extract(key_of(owner, id)); });
}

}  // namespace laptime::attach::overlapping
