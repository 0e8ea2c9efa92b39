// The process's one subscription to CUPTI, and the tracers that share it.

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "backends/fork_safety.hpp"
#include "cupti/cupti.hpp"
#include "cupti/receiver.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime::detail::cupti {
namespace {

/// Set before CUPTI's own exit handlers run, after which it is not safe to call.
std::atomic<bool> program_is_exiting{false};
std::atomic<bool> is_subscribed{false};

bool may_call() { return !program_is_exiting && !Receiver::instance().is_inherited(); }

/// Handlers run in reverse order, so call this once CUPTI has started and registered its own.
void watch_for_exit() {
  static const int result = std::atexit([] {
    if (may_call()) kernel_sums::read_at_exit();
    program_is_exiting = true;
  });
  if (result != 0) throw TracingUnavailable("an exit handler could not be registered");
}

std::int64_t read_clock() noexcept {
  std::uint64_t ns = 0;
  const bool is_read = may_call() && library().get_timestamp(&ns) == CUPTI_SUCCESS;
  return is_read ? static_cast<std::int64_t>(ns) : 0;
}

bool push_tag(CallTag tag) noexcept {
  return is_subscribed && may_call() && library().push_external_id(tag_kind, tag) == CUPTI_SUCCESS;
}

void pop_tag() noexcept {
  std::uint64_t popped = 0;
  // It fails only if the tag has gone with an earlier subscription.
  if (may_call()) static_cast<void>(library().pop_external_id(tag_kind, &popped));
}

constexpr CallTags external_ids{push_tag, pop_tag};

/// Runs `use(decoder)` while no buffer is being decoded.
template <class Use>
auto with_decoder(Use use) {
  const std::lock_guard lock(Receiver::instance().mutex);
  return use(Receiver::instance().decoder);
}

class Subscription {
 public:
  std::mutex mutex;  ///< Held for every use, and so across calls into CUPTI.
  int tracers = 0;
  int summing_tracers = 0;
  std::string nvtx_unavailable;

  static Subscription& instance() {
    static std::atomic<Subscription*> made{nullptr};
    return get_or_make(made, [] { return Subscription(); });
  }

  /// If it throws, end() undoes what was done.
  void begin() {
    with_decoder([&](auto& decoder) {
      decoder.emplace(cupti_);
      Receiver::instance().met_foreign_buffer = false;
    });
    failure_ = CUPTI_SUCCESS;
    // Subscribing needs a callback, though none is enabled.
    const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
    cupti_.check(cupti_.subscribe(&subscriber_, ignore, nullptr), "cuptiSubscribe");
    is_subscribed = true;
    // The log numbers the threads of ranges as the system does.
    auto earlier = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
    cupti_.check(cupti_.get_thread_id_type(&earlier), "cuptiGetThreadIdType");
    cupti_.check(cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM),
                 "cuptiSetThreadIdType");
    earlier_thread_ids_ = earlier;
    std::uint64_t ns = 0;
    cupti_.check(cupti_.get_timestamp(&ns), "cuptiGetTimestamp");
    cupti_.check(cupti_.register_callbacks(Receiver::lend, Receiver::take),
                 "cuptiActivityRegisterCallbacks");
    std::size_t dropped_earlier = 0;  // Reading the count resets it.
    cupti_.check(cupti_.get_dropped(nullptr, 0, &dropped_earlier),
                 "cuptiActivityGetNumDroppedRecords");
    nvtx_unavailable = why_not_nvtx_listener();
    // Plain KERNEL records would serialise the device.
    std::vector kinds{CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                      CUPTI_ACTIVITY_KIND_RUNTIME,
                      CUPTI_ACTIVITY_KIND_DRIVER,
                      CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                      CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                      CUPTI_ACTIVITY_KIND_MEMCPY,
                      CUPTI_ACTIVITY_KIND_MEMCPY2,
                      CUPTI_ACTIVITY_KIND_MEMSET};
    if (nvtx_unavailable.empty()) kinds.push_back(CUPTI_ACTIVITY_KIND_MARKER);
    enabled_.reserve(kinds.size());
    for (const CUpti_ActivityKind kind : kinds) {
      cupti_.check(cupti_.enable(kind), "cuptiActivityEnable");
      enabled_.push_back(kind);
    }
    watch_for_exit();
    call_tags = &external_ids;
    ++begun_;
  }

  /// Without force, one unfinished kernel would hold back its whole buffer.
  void deliver() noexcept {
    const CUptiResult flushed = cupti_.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    note(flushed, "cuptiActivityFlushAll");
    std::size_t dropped = 0;
    note(cupti_.get_dropped(nullptr, 0, &dropped), "cuptiActivityGetNumDroppedRecords");
    with_decoder([&](auto& decoder) { decoder->settle(dropped, flushed != CUPTI_SUCCESS); });
  }

  void end() noexcept {
    for (const auto kind : enabled_) note(cupti_.disable(kind), "cuptiActivityDisable");
    if (!enabled_.empty()) deliver();
    enabled_.clear();
    if (const auto earlier = std::exchange(earlier_thread_ids_, std::nullopt)) {
      note(cupti_.set_thread_id_type(*earlier), "cuptiSetThreadIdType");
    }
    if (is_subscribed.exchange(false)) note(cupti_.unsubscribe(subscriber_), "cuptiUnsubscribe");
  }

  std::vector<std::string> warnings() const {
    const std::lock_guard lock(Receiver::instance().mutex);
    std::vector<std::string> all;
    if (failure_ != CUPTI_SUCCESS) {
      all.push_back(fmt::format("CUPTI did not stop cleanly, so records may be missing: {}.",
                                cupti_.describe(failure_, failed_call_)));
    }
    if (Receiver::instance().met_foreign_buffer) {
      all.emplace_back(
          "Another CUPTI client was collecting records without subscribing. It gets no more until "
          "it registers its callbacks and enables its records again.");
    }
    constexpr std::uint32_t cuda_12_4 = 22;
    constexpr std::uint32_t cuda_12_5 = 23;
    if (cupti_.version == cuda_12_4 || cupti_.version == cuda_12_5) {
      all.push_back(fmt::format(
          "The CUPTI of CUDA 12.4 Update 1 and 12.5.0 can lose kernel records. This one may "
          "instead be that of {}, which does not, but has the same version number.",
          cupti_.version == cuda_12_4 ? "12.4.0" : "12.5 Update 1"));
    }
    constexpr std::uint32_t cuda_13_1_0 = 130100;
    const std::optional<Decoder>& decoder = Receiver::instance().decoder;
    if (cupti_.version <= cuda_13_1_0 && begun_ > 1 && decoder && decoder->saw_graph_launch()) {
      all.emplace_back(
          "Before CUDA 13.1 Update 1, CUPTI gives a graph's kernels wrong IDs in all but a "
          "process's first trace. Do not rely on the device work by range or region.");
    }
    return all;
  }

 private:
  void note(CUptiResult result, const char* call) noexcept {
    if (result == CUPTI_SUCCESS || failure_ != CUPTI_SUCCESS) return;
    failure_ = result;
    failed_call_ = call;
  }

  const Library& cupti_ = safe_library();
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::optional<CUpti_ActivityThreadIdType> earlier_thread_ids_;
  std::vector<CUpti_ActivityKind> enabled_;
  std::uint64_t begun_ = 0;
  CUptiResult failure_ = CUPTI_SUCCESS;  ///< The first while flushing or stopping.
  const char* failed_call_ = "";
};

class Share final : public Tracer {
 public:
  Share(ActivityLog* log, Shield shield) : log_(log), shield_(std::move(shield)) {}
  ~Share() override { stop(); }

  /// Not in the constructor, so that the destructor undoes a start that fails half-way.
  void start() {
    const std::lock_guard lock(shared_.mutex);
    if (log_ != nullptr && shared_.tracers > shared_.summing_tracers) {
      throw TracingUnavailable("another activity trace is already running");
    }
    is_running_ = true;
    if (log_ == nullptr) ++shared_.summing_tracers;
    if (shared_.tracers++ == 0) {
      try {
        shield_([&] { shared_.begin(); });
      } catch (...) {
        leave();  // Before another thread can take the subscription for a sound one.
        throw;
      }
    } else if (log_ != nullptr) {
      shield_([&] { shared_.deliver(); });  // Earlier records must not take the log's room.
    }
    if (SetNvtxReceiver* const listener = log_ != nullptr ? shared_nvtx_listener() : nullptr) {
      nvtx_relay_.emplace(*listener, *log_, read_clock);
    } else {
      nvtx_unavailable_ = shared_.nvtx_unavailable;
    }
    direct_records(log_);
  }

  ActivityLog::Clock clock() const noexcept override { return read_clock; }

  std::string nvtx_unavailable() const override { return nvtx_unavailable_; }

  void flush() noexcept override {
    const std::lock_guard lock(shared_.mutex);
    if (is_running_ && may_call()) shield_([&] { shared_.deliver(); });
  }

  void stop() noexcept override {
    const std::lock_guard lock(shared_.mutex);
    if (is_running_) leave();
  }

  std::vector<std::string> warnings() const override {
    if (was_too_late_)
      return {"The trace ended after main, too late to ask CUPTI for its records."};
    const std::lock_guard lock(shared_.mutex);
    return shared_.warnings();
  }

 private:
  void leave() noexcept {
    is_running_ = false;
    nvtx_relay_.reset();
    was_too_late_ = !may_call();
    if (was_too_late_ && log_ != nullptr) log_->count_lost(0, 1);
    const bool is_last = --shared_.tracers == 0;
    if (!was_too_late_) shield_([&] { is_last ? shared_.end() : shared_.deliver(); });
    if (log_ == nullptr) --shared_.summing_tracers;
    direct_records(nullptr);
  }

  void direct_records(ActivityLog* log) noexcept {
    with_decoder([&](auto& decoder) {
      if (!decoder) return;
      if (log_ != nullptr) decoder->log = log;
      decoder->feeds_sums = shared_.summing_tracers > 0;
    });
  }

  Subscription& shared_ = Subscription::instance();
  ActivityLog* log_;
  Shield shield_;
  std::optional<NvtxRelay> nvtx_relay_;
  std::string nvtx_unavailable_;
  bool is_running_ = false;
  std::atomic<bool> was_too_late_{false};
};

}  // namespace

std::unique_ptr<Tracer> start_tracer(ActivityLog* log, const Shield& shield) {
  if (program_is_exiting) throw TracingUnavailable("the program is exiting");
  if (!may_call()) {
    throw TracingUnavailable("this process was forked from one that had already used CUPTI");
  }
  std::unique_ptr<Share> share;
  shield([&] { share = std::make_unique<Share>(log, shield); });  // The first one opens CUPTI.
  share->start();
  return share;
}

std::string describe_library() {
  std::string found = fmt::format("version {}, {}", library().version, library().path);
  try {
    start_tracer(nullptr, [](const auto& calls) { calls(); });
  } catch (const TracingUnavailable& error) {
    throw TracingUnavailable(fmt::format("{} ({})", error.what(), found));
  }
  return found;
}

}  // namespace laptime::detail::cupti
