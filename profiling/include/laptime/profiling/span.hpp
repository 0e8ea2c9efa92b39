#pragma once

#include <laptime/profiling/export.hpp>
#include <utility>

namespace laptime {

namespace detail {
struct RunningSpan;
}

/// Host time from Profiler::span() until end() or destruction. Unlike a region it need not nest,
/// may be moved, and may end on any thread. It may outlive its profiler.
class LAPTIME_EXPORT Span {
 public:
  /// One that has ended already.
  Span() noexcept = default;

  Span(Span&& other) noexcept : running_(std::exchange(other.running_, nullptr)) {}

  /// Ends this span first.
  Span& operator=(Span&& other) noexcept {
    if (this == &other) return *this;
    end();
    running_ = std::exchange(other.running_, nullptr);
    return *this;
  }

  ~Span() { end(); }

  /// Later calls do nothing.
  void end() noexcept {
    if (running_ != nullptr) finish(std::exchange(running_, nullptr));
  }

 private:
  friend class Profiler;
  explicit Span(detail::RunningSpan* running) noexcept : running_(running) {}
  static void finish(detail::RunningSpan* running) noexcept;

  detail::RunningSpan* running_ = nullptr;
};

}  // namespace laptime
