#pragma once

#include <set>
#include <string>
#include <variant>

#include "activity/cupti_records.hpp"
#include "simulated/runtime.hpp"

namespace laptime::simulated {

/// CUPTI's activity records for the simulated CUDA runtime. Like the real one, it has a clock of
/// its own, makes traced calls slower, and delivers records out of order and on another thread.
class Cupti final : public Observer {
 public:
  static constexpr Nanoseconds traced_call_cost = 500;

  // For tests.

  void reset();
  std::uint32_t version = CUPTI_API_VERSION;  ///< laptime reads it once in a process.
  void fail_next(std::string_view function, CUptiResult result);
  /// The next `count` kernels find no room, and are only counted.
  void drop_next_kernels(std::size_t count);
  /// The next traced launch takes this much longer, as CUPTI's first one does.
  void delay_next_launch(Nanoseconds time);
  /// The next delivery comes in `buffer`, as if an earlier client had lent it.
  void hold_buffer(std::uint8_t* buffer, std::size_t size);
  /// Delivers the finished kernels and copies alone, as if the other records were in a buffer that
  /// is not full yet.
  void deliver_work_early();
  /// Calls of CUPTI's functions since reset().
  std::size_t calls();
  /// Whether nothing is subscribed, enabled, changed or undelivered, and this thread has no
  /// external id.
  bool is_released();

  // CUPTI's functions, without their prefix.

  CUptiResult get_version(std::uint32_t& number);
  CUptiResult subscribe();
  CUptiResult unsubscribe();
  CUptiResult get_thread_id_type(CUpti_ActivityThreadIdType& type);
  CUptiResult set_thread_id_type(CUpti_ActivityThreadIdType type);
  CUptiResult register_callbacks(CUpti_BuffersCallbackRequestFunc request,
                                 CUpti_BuffersCallbackCompleteFunc complete);
  CUptiResult enable(CUpti_ActivityKind kind);
  CUptiResult disable(CUpti_ActivityKind kind);
  CUptiResult flush(bool is_forced);
  CUptiResult take_dropped(std::size_t& count);
  CUptiResult push_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t id);
  CUptiResult pop_external_id(CUpti_ExternalCorrelationKind kind, std::uint64_t& id);
  const char* callback_name(std::uint32_t id);
  static std::uint64_t timestamp();
  /// 0 for a kind that is never made.
  static std::size_t record_size(CUpti_ActivityKind kind);

  /// An NVTX mark, push or pop. The end of a range has no name.
  void add_marker(CUpti_ActivityFlag flag, const char* name);

  void call_begins() override;
  void job_queued(const Job& job, int device, std::uint32_t stream, Nanoseconds start) override;
  void call_ends(std::string_view function) override;

 private:
  using Record = std::variant<test::cupti_records::Call, test::cupti_records::Kernel,
                              test::cupti_records::Copy, test::cupti_records::Marker,
                              test::cupti_records::Tie>;

  /// Counts the call, and runs `body` unless a fault was injected.
  template <class Body>
  CUptiResult call(std::string_view function, Body body);
  bool is_enabled(CUpti_ActivityKind kind) const { return enabled_.count(kind) > 0; }
  std::uint32_t thread_id() const;
  void add_call(CUpti_ActivityKind kind, const std::string& name, Nanoseconds start,
                Nanoseconds end);
  void deliver(bool is_forced);

  std::mutex mutex_;
  std::size_t calls_ = 0;
  std::map<std::string_view, CUptiResult> next_failures_;
  bool is_subscribed_ = false;
  CUpti_ActivityThreadIdType thread_id_type_ = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
  CUpti_BuffersCallbackRequestFunc request_ = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_ = nullptr;
  std::set<CUpti_ActivityKind> enabled_;
  std::vector<Record> held_;
  std::pair<std::uint8_t*, std::size_t> held_buffer_;
  std::size_t kernels_to_drop_ = 0;
  std::size_t dropped_ = 0;
  Nanoseconds launch_delay_ = 0;
  std::uint32_t last_call_id_ = 1000;
  std::uint32_t last_marker_id_ = 0;
  Nanoseconds call_start_ = 0;
  std::set<std::string> marker_names_;

  std::mutex names_mutex_;  ///< Apart, since names are asked for during a delivery.
  std::map<std::string, std::uint32_t> call_names_;
};

/// Never destroyed.
Cupti& cupti();

}  // namespace laptime::simulated
