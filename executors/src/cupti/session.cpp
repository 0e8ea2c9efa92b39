// One subscription to CUPTI, from enabling its records to giving it back.

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "cupti/buffers.hpp"
#include "cupti/nvtx_listener.hpp"
#include "tracing/tracer.hpp"

namespace laptime::detail::cupti {
namespace {

// Plain KERNEL records would serialise the device.
constexpr std::array<CUpti_ActivityKind, 7> traced_kinds{CUPTI_ACTIVITY_KIND_RUNTIME,
                                                         CUPTI_ACTIVITY_KIND_DRIVER,
                                                         CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                                                         CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                         CUPTI_ACTIVITY_KIND_MEMCPY,
                                                         CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                         CUPTI_ACTIVITY_KIND_MEMSET};

/// Subscribing needs a callback, though none is enabled.
void CUPTIAPI ignore_callback(void* /*user*/, CUpti_CallbackDomain /*domain*/,
                              CUpti_CallbackId /*id*/, const void* /*data*/) {}

/// Set before CUPTI's own exit handlers run, after which it is not safe to call.
std::atomic<bool> program_is_exiting{false};

/// Handlers run in reverse order, so call this once CUPTI has started and registered its own.
void watch_for_exit() {
  static const int result = std::atexit([] { program_is_exiting = true; });
  if (result != 0) throw TracingUnavailable("an exit handler could not be registered");
}

std::int64_t read_clock() noexcept {
  if (program_is_exiting || belongs_to_parent_process()) return 0;
  std::uint64_t ns = 0;
  return library().get_timestamp(&ns) == CUPTI_SUCCESS ? static_cast<std::int64_t>(ns) : 0;
}

class Session final : public Tracer {
 public:
  Session(ActivityLog& log, bool keeps_mangled_names)
      : log_(log), decoder_(cupti_, log, keeps_mangled_names), claim_(std::in_place, decoder_) {}

  ~Session() override { release(); }

  /// Not in the constructor, so that the destructor undoes a start that fails half-way.
  void start() {
    CUpti_SubscriberHandle subscriber = nullptr;
    cupti_.check(cupti_.subscribe(&subscriber, ignore_callback, nullptr), "cuptiSubscribe");
    subscriber_ = subscriber;
    use_system_thread_ids();
    std::uint64_t ns = 0;
    cupti_.check(cupti_.get_timestamp(&ns), "cuptiGetTimestamp");
    cupti_.check(cupti_.register_callbacks(lend_buffer, take_buffer),
                 "cuptiActivityRegisterCallbacks");
    std::size_t dropped_earlier = 0;  // Reading the count resets it.
    cupti_.check(cupti_.get_dropped(nullptr, 0, &dropped_earlier),
                 "cuptiActivityGetNumDroppedRecords");
    enabled_.reserve(traced_kinds.size() + 1);
    for (const CUpti_ActivityKind kind : traced_kinds) enable(kind);
    nvtx_unavailable_ = why_not_nvtx_listener(cupti_);
    if (nvtx_unavailable_.empty()) enable(CUPTI_ACTIVITY_KIND_MARKER);
    watch_for_exit();
    static std::atomic<bool> has_traced{false};
    is_first_ = !has_traced.exchange(true);
  }

  ActivityLog::Clock clock() const noexcept override { return read_clock; }

  std::string nvtx_unavailable() const override { return nvtx_unavailable_; }

  void flush() noexcept override { deliver(0); }

  std::vector<std::string> stop() override {
    release();
    std::vector<std::string> warnings;
    if (program_is_exiting) {
      log_.count_incomplete();
      warnings.emplace_back("The trace ended after main, too late to ask CUPTI for its records.");
    }
    if (failure_ != CUPTI_SUCCESS) {
      warnings.push_back(fmt::format("CUPTI did not stop cleanly, so records may be missing: {}.",
                                     cupti_.describe(failure_, failed_call_)));
    }
    if (displaced_a_client_) {
      warnings.emplace_back(
          "Another CUPTI client was collecting records without subscribing. It gets no more until "
          "it registers its callbacks and enables its records again.");
    }
    constexpr std::uint32_t cuda_12_4 = 22;
    constexpr std::uint32_t cuda_12_5 = 23;
    if (cupti_.version == cuda_12_4 || cupti_.version == cuda_12_5) {
      warnings.push_back(fmt::format(
          "The CUPTI of CUDA 12.4 Update 1 and 12.5.0 can lose kernel records. This one may "
          "instead be that of {}, which does not, but has the same version number.",
          cupti_.version == cuda_12_4 ? "12.4.0" : "12.5 Update 1"));
    }
    constexpr std::uint32_t cuda_13_1_0 = 130100;
    if (cupti_.version <= cuda_13_1_0 && !is_first_ && decoder_.saw_graph_launch()) {
      warnings.emplace_back(
          "Before CUDA 13.1 Update 1, CUPTI gives a graph's kernels wrong IDs in all but a "
          "process's first trace. Do not rely on the device work by range.");
    }
    return warnings;
  }

 private:
  /// The log numbers the threads of ranges as the system does.
  void use_system_thread_ids() {
    CUpti_ActivityThreadIdType earlier = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
    cupti_.check(cupti_.get_thread_id_type(&earlier), "cuptiGetThreadIdType");
    cupti_.check(cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM),
                 "cuptiSetThreadIdType");
    earlier_thread_ids_ = earlier;
  }

  void enable(CUpti_ActivityKind kind) {
    cupti_.check(cupti_.enable(kind), "cuptiActivityEnable");
    enabled_.push_back(kind);
  }

  bool note(CUptiResult result, const char* call) noexcept {
    if (result != CUPTI_SUCCESS && failure_ == CUPTI_SUCCESS) {
      failure_ = result;
      failed_call_ = call;
    }
    return result == CUPTI_SUCCESS;
  }

  void drain() noexcept {
    for (const CUpti_ActivityKind kind : enabled_) {
      note(cupti_.disable(kind), "cuptiActivityDisable");
    }
    enabled_.clear();
    // Without force, one unfinished kernel would hold back its whole buffer.
    deliver(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }

  void deliver(std::uint32_t flags) noexcept {
    if (!note(cupti_.flush_all(flags), "cuptiActivityFlushAll")) log_.count_incomplete();
    std::size_t dropped = 0;
    if (note(cupti_.get_dropped(nullptr, 0, &dropped), "cuptiActivityGetNumDroppedRecords")) {
      log_.count_dropped(dropped);
    }
  }

  void release() noexcept {
    if (!program_is_exiting) give_back();
    if (claim_) displaced_a_client_ = claim_->met_foreign_buffer();
    claim_.reset();
  }

  void give_back() noexcept {
    if (!enabled_.empty()) drain();
    if (const auto earlier = std::exchange(earlier_thread_ids_, std::nullopt)) {
      note(cupti_.set_thread_id_type(*earlier), "cuptiSetThreadIdType");
    }
    if (subscriber_ != nullptr) {
      note(cupti_.unsubscribe(std::exchange(subscriber_, nullptr)), "cuptiUnsubscribe");
    }
  }

  const Library& cupti_ = safe_library();
  ActivityLog& log_;
  Decoder decoder_;
  std::optional<ReceiverClaim> claim_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::optional<CUpti_ActivityThreadIdType> earlier_thread_ids_;
  std::vector<CUpti_ActivityKind> enabled_;
  std::string nvtx_unavailable_;
  bool is_first_ = false;
  bool displaced_a_client_ = false;
  CUptiResult failure_ = CUPTI_SUCCESS;  ///< The first while flushing or stopping.
  const char* failed_call_ = "";
};

}  // namespace

std::unique_ptr<Tracer> start_tracer(ActivityLog& log, bool keeps_mangled_names) {
  if (program_is_exiting) throw TracingUnavailable("the program is exiting");
  if (belongs_to_parent_process()) {
    throw TracingUnavailable("this process was forked from one that had already used CUPTI");
  }
  auto session = std::make_unique<Session>(log, keeps_mangled_names);
  session->start();
  return session;
}

}  // namespace laptime::detail::cupti
