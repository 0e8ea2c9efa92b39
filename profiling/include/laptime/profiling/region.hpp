#pragma once

#include <cstdint>
#include <laptime/profiling/detail/name_ends.hpp>
#include <laptime/profiling/detail/thread_state.hpp>
#include <laptime/profiling/export.hpp>
#include <string>
#include <string_view>
#include <type_traits>

namespace laptime {

/// The bytes one call of a region moves and the floating-point operations it does, not counting
/// those that its children declare. Negative values count as 0.
struct Work {
  double bytes = 0;
  double flops = 0;

  constexpr Work() noexcept = default;

  template <class Bytes, class Flops = int,
            class = std::enable_if_t<std::is_arithmetic_v<Bytes> && std::is_arithmetic_v<Flops>>>
  constexpr Work(Bytes moved, Flops done = 0) noexcept
      : bytes(moved > 0 ? static_cast<double>(moved) : 0),
        flops(done > 0 ? static_cast<double>(done) : 0) {}
};

/// Any string as a name. It is compared by content and need only live through the call.
class RegionName {
 public:
  RegionName(const char* text) noexcept : text_(text != nullptr ? text : "") {}
  RegionName(std::string_view text) noexcept : text_(text) {}
  RegionName(const std::string& text) noexcept : text_(text) {}

  /// A view of the string given; empty for a null pointer.
  std::string_view text() const noexcept { return text_; }

 private:
  std::string_view text_;
};

namespace detail {

struct OpenRegion {
  Recorder* recorder = nullptr;
  std::uint64_t token = 0;
};

LAPTIME_EXPORT void close_region(OpenRegion region, const ThreadState& thread) noexcept;

// These go to the thread's innermost region, whichever profiler has it, or else to the process
// profiler. The inline calls below leave them out when nobody records.
LAPTIME_EXPORT OpenRegion open_unowned_region(std::string_view name, NameEnds ends,
                                              ThreadState& thread);
LAPTIME_EXPORT void add_unowned_work(Work work, ThreadState& thread) noexcept;
LAPTIME_EXPORT void add_unowned_count(std::string_view counter, double amount) noexcept;

}  // namespace detail

/// A region that lasts to the end of its scope. Neither end waits for the device.
class [[nodiscard]] ScopedRegion {
 public:
  /// Feeds NVTX, ROCTX and the callbacks, and joins the profile of the executor region that is
  /// open on this thread. Outside any, it goes to the process profiler if there is one. Throws only
  /// std::bad_alloc and what the push callback throws.
  explicit ScopedRegion(RegionName name) {
    if (detail::nobody_records(detail::thread_state)) return;
    region_ = detail::open_unowned_region(name.text(), detail::NameEnds(name.text()),
                                          detail::thread_state);
  }

  ScopedRegion(const ScopedRegion&) = delete;
  ScopedRegion& operator=(const ScopedRegion&) = delete;

  ~ScopedRegion() {
    if (region_.recorder != nullptr) detail::close_region(region_, detail::thread_state);
  }

 private:
  friend class Lane;
  friend class Profiler;
  ScopedRegion(detail::Recorder* recorder, std::uint64_t token) noexcept
      : region_{recorder, token} {}

  detail::OpenRegion region_;
};

/// Adds to the work of this thread's innermost open region, whichever profiler has it. It is for
/// work that is known only afterwards.
inline void add_work(Work work) noexcept {
  if (!detail::nobody_records(detail::thread_state))
    detail::add_unowned_work(work, detail::thread_state);
}

/// Adds `amount` to a named sum of that region. One that is negative or not finite counts as 0.
template <class Number = int, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
void count(RegionName counter, Number amount = 1) noexcept {
  if (!detail::nobody_records(detail::thread_state))
    detail::add_unowned_count(counter.text(), static_cast<double>(amount));
}

/// Notes an instant for NVTX, ROCTX, an activity trace and the timeline.
/// Throws only std::bad_alloc.
LAPTIME_EXPORT void mark(RegionName name);

/// Calls `callback` with the name of each region as it opens; nullptr unsets it.
LAPTIME_EXPORT void set_push_region_callback(void (*callback)(const char*)) noexcept;

/// Calls `callback` at the end of each region that opens from now on; nullptr unsets it.
LAPTIME_EXPORT void set_pop_region_callback(void (*callback)()) noexcept;

/// Asks Nsight Systems or rocprofv3 to start capturing. Does nothing without one; does not nest.
LAPTIME_EXPORT void start_external_profiler() noexcept;

/// Ends the capture that start_external_profiler() began.
LAPTIME_EXPORT void stop_external_profiler() noexcept;

}  // namespace laptime
