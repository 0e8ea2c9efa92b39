#pragma once

#include <atomic>
#include <cstdint>
#include <laptime/profiling/detail/name_ends.hpp>
#include <laptime/profiling/device_clock.hpp>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/lane.hpp>
#include <laptime/profiling/options.hpp>
#include <laptime/profiling/profile.hpp>
#include <laptime/profiling/region.hpp>
#include <laptime/profiling/span.hpp>
#include <memory>
#include <optional>
#include <string>

namespace laptime {

namespace detail {
struct ProfilerAccess;
}

/// How reports name a profiler's executor.
struct Identity {
  std::string label;
  std::string kind;
  std::string device;
};

/// The timer and regions of one stream. Every executor owns one, and so can a class of your own.
/// It starts switched off. Every call is safe from any thread.
class LAPTIME_EXPORT Profiler {
 public:
  /// Whether LAPTIME_PROFILE switches a profiler on and saves what it records.
  enum class Environment { obeyed, ignored };

  /// Without a clock only host times are taken.
  explicit Profiler(Identity identity, std::unique_ptr<DeviceClock> clock = nullptr,
                    Environment environment = Environment::obeyed);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// Switches on, or changes the options. What was recorded stays.
  /// Throws InputError for a budget outside [0, 1].
  void enable(const ProfilingOptions& options = {});

  /// Switches off and clears the timer. Open regions still finish; the profile stays readable.
  void disable();

  /// Whether the timer and regions are recording.
  bool enabled() const noexcept { return mode() >= Mode::regions; }

  /// Places the timer's start in the stream. Never waits; a failure is kept for get_time_ms().
  void start_timer() noexcept {
    if (enabled()) start_enabled_timer();
  }

  /// Places the timer's end in the stream, like start_timer(). Ignored without a start.
  void stop_timer() noexcept {
    if (enabled()) stop_enabled_timer();
  }

  /// The last start-to-stop span; waits for the stop event alone.
  /// Throws ProfilingDisabled, TimerNotReady or DeviceError.
  double get_time_ms();

  /// As get_time_ms(), but empty instead of waiting.
  std::optional<double> try_get_time_ms();

  /// A region to the end of the returned guard's scope. Like every call that opens one, it throws
  /// only std::bad_alloc and what the push callback throws.
  [[nodiscard]] ScopedRegion region(RegionName name, Work work = {}) {
    if (!enabled()) return {nullptr, 0};
    const detail::OpenRegion opened =
        open(name.text(), detail::NameEnds(name.text()), work, detail::thread_state);
    return {opened.recorder, opened.token};
  }

  /// A region that exists only under ProfilingOptions::operations.
  [[nodiscard]] ScopedRegion operation(RegionName name, Work work = {}) {
    if (mode() != Mode::operations) return {nullptr, 0};
    return region(name, work);
  }

  /// As operation(), for code that waits for the device and so cannot be part of a graph capture.
  /// A call that sampling skips is then cheaper, as it need not ask whether one is going on.
  [[nodiscard]] ScopedRegion uncapturable_operation(RegionName name, Work work = {}) {
    if (mode() != Mode::operations) return {nullptr, 0};
    const detail::OpenRegion opened =
        open_uncapturable(name.text(), detail::NameEnds(name.text()), work, detail::thread_state);
    return {opened.recorder, opened.token};
  }

  /// Opens a region that pop_region() closes, on the same thread.
  void push_region(RegionName name, Work work = {}) {
    detail::ThreadState& thread = detail::thread_state;
    const Mode now = mode();
    if (now >= Mode::regions) {
      push(name.text(), detail::NameEnds(name.text()), work, thread);
    } else if (now == Mode::disabled && thread.may_have_regions) {
      push_while_off();
    } else {
      ++thread.unrecorded_pushes;
    }
  }

  /// Closes the region last pushed. A stray pop is ignored, with a warning in the profile.
  void pop_region() noexcept {
    detail::ThreadState& thread = detail::thread_state;
    const Mode now = mode();
    if (now >= Mode::regions || (now == Mode::disabled && thread.may_have_regions)) {
      pop(thread);
    } else if (thread.unrecorded_pushes > 0) {
      --thread.unrecorded_pushes;
    }
  }

  /// Adds to the work of the innermost region that this thread has open on this profiler. It is for
  /// work that is known only afterwards. Outside any region it is ignored, with a warning.
  void add_work(Work work) noexcept {
    if (mode() != Mode::never_enabled) add_work(work, detail::thread_state);
  }

  /// Adds `amount` to a named sum of that region. One that is negative or not finite counts as 0.
  template <class Number = int, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  void count(RegionName counter, Number amount = 1) noexcept {
    if (mode() != Mode::never_enabled) add_count(counter.text(), static_cast<double>(amount));
  }

  /// Starts timing something that need not nest, on the host's clock.
  [[nodiscard]] Span span(RegionName name, Work work = {}) noexcept {
    return Span(enabled() ? start_span(name.text(), work) : nullptr);
  }

  /// Adds a further stream to this profiler's tree. Lanes of one name are reported as one.
  /// Throws InputError for a null clock, an empty name, or too many names.
  Lane lane(std::string name, std::unique_ptr<DeviceClock> clock);

  /// Makes this profiler's stream wait for what has been queued on `lane`; the host does not wait.
  /// It does so whether or not profiling is on, and is timed as the region "wait for <name>".
  /// Throws DeviceError if it cannot, or InputError for another profiler's lane.
  void wait_for(const Lane& lane);

  /// Counts its own lifetime as waiting, in the regions that are open on this thread.
  class Wait {
   public:
    explicit Wait(Profiler& profiler) noexcept;
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    detail::Recorder* recorder_;
    std::uint64_t begin_;
  };

  /// Puts a kernel, copy or fill that a tracer saw on the timeline, if one is being kept.
  /// The times are nanoseconds since the Unix epoch.
  void add_to_timeline(RegionName name, std::uint32_t stream, std::int64_t begin_ns,
                       std::int64_t end_ns);

  /// A snapshot of all threads' regions. Waits for the events of finished regions alone, except
  /// that after calls that a budget skipped it waits for all that has been queued on their stream.
  Profile profile();

  /// As profile(), but it cannot hang: it makes no vendor call, so the latest calls have no device
  /// time yet, and it gives up on a thread that stays in the driver. It leaves out the timeline.
  Profile peek();

  /// Forgets all regions and spans, the timer's too. Regions that are open count from now.
  void reset();

  /// Waits for pending events, reads and frees them. Later regions get host times only.
  void close();

  /// Names the executor in reports. Executors with one label are reported together.
  void set_label(std::string label);

  /// The names that reports use now.
  Identity identity() const;

  /// States the hardware's limits, against which reports set each region's rates.
  void set_hardware(const HardwareLimits& hardware);

  /// States that the flops of every region called `name` are "fp64" or "fp32", so that reports can
  /// set them against that arithmetic peak. Throws InputError for any other word.
  void set_precision(RegionName name, std::string_view precision);

  /// What was last stated; zeros before that.
  HardwareLimits hardware() const;

 private:
  friend struct detail::ProfilerAccess;

  enum class Mode : std::uint8_t { never_enabled, disabled, regions, operations };

  Mode mode() const noexcept { return mode_.load(std::memory_order_relaxed); }
  void start_enabled_timer() noexcept;
  void stop_enabled_timer() noexcept;
  std::optional<double> read_timer(bool wait);
  detail::OpenRegion open(std::string_view name, detail::NameEnds ends, Work work,
                          detail::ThreadState& thread);
  detail::OpenRegion open_uncapturable(std::string_view name, detail::NameEnds ends, Work work,
                                       detail::ThreadState& thread);
  void push(std::string_view name, detail::NameEnds ends, Work work, detail::ThreadState& thread);
  void push_while_off();
  void pop(detail::ThreadState& thread) noexcept;
  void add_work(Work work, detail::ThreadState& thread) noexcept;
  void add_count(std::string_view counter, double amount) noexcept;
  detail::RunningSpan* start_span(std::string_view name, Work work) noexcept;

  std::atomic<Mode> mode_{Mode::never_enabled};
  std::shared_ptr<detail::ProfilerState> state_;
  bool obeys_environment_ = false;
};

}  // namespace laptime
