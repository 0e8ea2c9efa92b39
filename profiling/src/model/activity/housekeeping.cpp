#include "model/activity/housekeeping.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <utility>

namespace laptime::detail {
namespace {

/// Without "_v2_ptsz" or the like.
std::string_view stem_of(std::string_view name) { return name.substr(0, name.find('_')); }

/// Calls that only ask about state. The runtime and its libraries make several for each launch.
bool is_question(std::string_view name) {
  static constexpr std::array<std::string_view, 23> questions{
      "cuCtxGetApiVersion",
      "cuCtxGetCurrent",
      "cuCtxGetDevice",
      "cuCtxGetId",
      "cuDeviceGetAttribute",
      "cuDeviceGetMemPool",
      "cuDevicePrimaryCtxGetState",
      "cuGetProcAddress",
      "cuKernelGetAttribute",
      "cuKernelGetFunction",
      "cuKernelGetName",
      "cuOccupancyMaxPotentialBlockSize",
      "cuPointerGetAttribute",
      "cuStreamGetCaptureInfo",
      "cuStreamGetId",
      "cuStreamIsCapturing",
      "cuStreamQuery",
      "cuThreadExchangeStreamCaptureMode",
      "cudaGetDevice",
      "cudaGetLastError",
      "cudaPeekAtLastError",
      "cudaStreamIsCapturing",
      "cudaThreadExchangeStreamCaptureMode"};
  return std::find(questions.begin(), questions.end(), stem_of(name)) != questions.end();
}

/// Tells laptime's event calls and waits from the application's by the guards around them, since
/// a record does not say who called. The executors always peek at the error and get the device,
/// and then either ask about capture and record an event, or work in the relaxed capture mode.
class GuardSequence {
 public:
  /// Takes one thread's runtime calls in order.
  bool is_own(std::string_view name) noexcept {
    const Step previous = std::exchange(step_, Step::outside);
    if (previous == Step::relaxed) {
      if (name != exchange_mode) step_ = Step::relaxed;
      return name.rfind("cudaEvent", 0) == 0 || name == "cudaStreamSynchronize";
    }
    if (name == "cudaInitDevice" && previous == Step::selected) {
      step_ = Step::selected;
      return has_loan_ = true;
    }
    if (name == "cudaSetDevice") {
      if (previous != Step::selected || must_switch_back_) {
        return std::exchange(must_switch_back_, false);
      }
      step_ = Step::selected;
      return must_switch_back_ = true;
    }
    if (name == "cudaPeekAtLastError") {
      step_ = Step::peeked;
    } else if (name == "cudaGetDevice" && previous == Step::peeked) {
      step_ = Step::selected;
    } else if (name == "cudaStreamIsCapturing" && previous == Step::selected) {
      step_ = Step::asked;
    } else if (name == exchange_mode && (previous == Step::selected || previous == Step::asked)) {
      step_ = Step::relaxed;
    }
    return name == "cudaEventRecord" && previous == Step::asked;
  }

  /// Takes the driver calls that the thread makes itself. On a thread without a context, the
  /// executors select their device by borrowing its context.
  bool is_own_driver_call(std::string_view name) noexcept {
    if (!has_loan_) return false;
    const std::string_view stem = stem_of(name);
    has_loan_ = stem != "cuDevicePrimaryCtxRelease";
    return !has_loan_ || stem == "cuDeviceGet" || stem == "cuDevicePrimaryCtxRetain" ||
           stem == "cuCtxPushCurrent" || stem == "cuCtxPopCurrent";
  }

 private:
  enum class Step { outside, peeked, selected, asked, relaxed };
  static constexpr std::string_view exchange_mode = "cudaThreadExchangeStreamCaptureMode";

  Step step_ = Step::outside;
  bool must_switch_back_ = false;
  bool has_loan_ = false;
};

struct ThreadCalls {
  GuardSequence guards;
  std::int64_t hidden_until_ns = std::numeric_limits<std::int64_t>::min();
};

}  // namespace

void flag_housekeeping(std::deque<ActivityRecord>& records) {
  std::unordered_map<std::uint32_t, ThreadCalls> threads;
  for (ActivityRecord& call : records) {
    if (section_of(call.kind) != ActivitySection::host) continue;
    ThreadCalls& thread = threads[call.thread];
    const bool serves_hidden_call = call.start_ns < thread.hidden_until_ns;
    const bool is_own = call.kind == ActivityKind::runtime_call
                            ? thread.guards.is_own(call.name)
                            : !serves_hidden_call && thread.guards.is_own_driver_call(call.name);
    call.housekeeping = is_own || serves_hidden_call || is_question(call.name);
    if (call.housekeeping) thread.hidden_until_ns = std::max(thread.hidden_until_ns, call.end_ns);
  }
}

}  // namespace laptime::detail
