#pragma once

#include <laptime/profiling/region.hpp>
#include <memory>
#include <string>

namespace laptime {

namespace detail {
class LaneHandle;
}

/// A further stream whose regions go into a profiler's tree. Copies stand for the same lane. Every
/// call is safe from any thread, also after the profiler is gone, when nothing is recorded.
class LAPTIME_EXPORT Lane {
 public:
  // There is no move, so that no Lane is ever empty.
  Lane(const Lane&) = default;
  Lane& operator=(const Lane&) = default;
  ~Lane() = default;

  const std::string& name() const noexcept;

  /// As the profiler's calls, but timed on this lane. The region nests under whatever the profiler
  /// has open on this thread.
  [[nodiscard]] ScopedRegion region(RegionName name, Work work = {}) const;
  void push_region(RegionName name, Work work = {}) const;
  void pop_region() const noexcept;

  /// Waits for the lane's pending events, reads and frees them. Call it before destroying the
  /// stream. Later regions get host times only.
  void close() const;

 private:
  friend class Profiler;
  explicit Lane(std::shared_ptr<detail::LaneHandle> handle) noexcept : handle_(std::move(handle)) {}

  std::shared_ptr<detail::LaneHandle> handle_;
};

}  // namespace laptime
