#pragma once

#include <atomic>
#include <cstdint>
#include <laptime/profiling/export.hpp>

namespace laptime::detail {

/// What a tracer is told of a thread's vendor calls, and gives back with their records. Any number
/// but these two stands for a region.
using CallTag = std::uint32_t;
inline constexpr CallTag untagged = 0;
inline constexpr CallTag own_call = ~CallTag{0};

/// Each thread's stack of tags, whose top applies to its calls.
struct CallTags {
  bool (*push)(CallTag tag) noexcept;  ///< False if nothing was pushed, as when nobody traces.
  void (*pop)() noexcept;
};

/// Null until a tracer has started.
LAPTIME_EXPORT extern std::atomic<const CallTags*> call_tags;

/// Surrounds vendor calls that laptime makes for its own sake, which traces then hide.
class OwnCalls {
 public:
  OwnCalls() noexcept : tags_(call_tags.load(std::memory_order_acquire)) {
    if (tags_ != nullptr && !tags_->push(own_call)) tags_ = nullptr;
  }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() {
    if (tags_ != nullptr) tags_->pop();
  }

 private:
  const CallTags* tags_;
};

}  // namespace laptime::detail
