#pragma once

#include <atomic>
#include <mutex>
#include <new>
#include <utility>

/// A forked child has only the thread that forked. Whatever the others were doing stays half done.
namespace laptime::detail {

/// A value that is made on first use and never destroyed. A child that is forked while another
/// thread makes a static local variable waits for it for ever, whereas glibc restarts a call_once.
template <class Value>
class MadeOnce {
 public:
  constexpr MadeOnce() noexcept = default;

  template <class Make>
  Value& get(Make make) {
    if (Value* made = value_.load(std::memory_order_acquire)) return *made;
    std::call_once(once_, [&] { value_ = new (storage_) Value(make()); });
    return *value_;
  }

  Value* if_made() const noexcept { return value_; }

 private:
  std::once_flag once_;
  std::atomic<Value*> value_{nullptr};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may well be a pointer.
  alignas(Value) char storage_[sizeof(Value)]{};
};

/// Keeps a copy of the bytes for good, so that leak checkers still find what they point to.
void keep_reachable(const void* object, std::size_t bytes) noexcept;

/// Makes `object` anew without destroying the old one, which may be half changed or hold the
/// parent's device events.
template <class Object, class... Arguments>
void abandon(Object& object, Arguments&&... arguments) {
  keep_reachable(&object, sizeof object);
  new (&object) Object(std::forward<Arguments>(arguments)...);
}

}  // namespace laptime::detail
