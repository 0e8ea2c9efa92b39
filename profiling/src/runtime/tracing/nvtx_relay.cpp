#include "runtime/tracing/nvtx_relay.hpp"

#include <fmt/format.h>

#include <map>

#include "engine/forks.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tracing/running_logs.hpp"

namespace laptime::detail {
namespace {

/// It outlives every trace, since a call may be on its way while the trace ends.
struct RelayTarget {
  std::atomic<std::uint64_t> skipped{0};
  Lock lock;  ///< Guards the members below.
  ActivityLog* log = nullptr;
  ActivityLog::Clock clock = nullptr;
  std::map<std::pair<std::uint32_t, const char*>, std::uint64_t> top_keys;

  /// NVTX has a stack for each thread and domain. Each gets its own stretch of the log's keys, in
  /// which a push counts up and a pop down. It starts in the middle of that stretch, so that
  /// popping a range from before the trace gives a key that the log does not know, and ignores.
  std::uint64_t& top_key(std::uint32_t thread, const char* domain) {
    constexpr std::uint64_t above_all_ids = std::uint64_t{1} << 63;
    constexpr std::uint64_t stretch = std::uint64_t{1} << 36;
    const std::uint64_t middle = above_all_ids + top_keys.size() * stretch + stretch / 2;
    return top_keys.try_emplace({thread, domain}, middle).first->second;
  }

  void add(const NvtxCall& call) {
    const std::uint32_t thread = running_logs::thread_number();
    const std::int64_t now_ns = clock();
    const auto record = [&](ActivityKind kind) {
      return nvtx_record(kind, call.domain, call.name, thread, now_ns);
    };
    if (call.kind == NvtxCall::mark) return log->add(record(ActivityKind::mark));
    std::uint64_t key = ActivityLog::first_tracer_key + call.id;
    if (call.kind == NvtxCall::push) key = ++top_key(thread, call.domain);
    if (call.kind == NvtxCall::pop) key = top_key(thread, call.domain)--;
    if (call.kind == NvtxCall::pop || call.kind == NvtxCall::end) {
      log->close_range(key, now_ns);
    } else {
      log->open_range(key, record(ActivityKind::range));
    }
  }
};

MadeOnce<RelayTarget> relay_target;

void receive_nvtx(const NvtxCall* call) noexcept {
  RelayTarget& target = *relay_target.if_made();
  // A signal handler, or the program's own operator new, may call NVTX from inside laptime.
  if (is_reentered()) {
    ++target.skipped;
    return;
  }
  const std::lock_guard lock(target.lock);
  try {
    if (target.log != nullptr) target.add(*call);
  } catch (const std::bad_alloc&) {
    target.log->count_lost(1, 0);
  }
}

}  // namespace

ActivityRecord nvtx_record(ActivityKind kind, const char* domain, const char* name,
                           std::uint32_t thread, std::int64_t time_ns) {
  ActivityRecord record;
  record.kind = kind;
  record.from_nvtx = true;
  record.name = name != nullptr ? name : "[unnamed]";
  if (domain != nullptr && *domain != '\0') record.name = fmt::format("{}.{}", domain, record.name);
  record.thread = thread;
  record.start_ns = record.end_ns = time_ns;
  return record;
}

NvtxRelay::NvtxRelay(SetNvtxReceiver& set_receiver, ActivityLog& log, ActivityLog::Clock clock)
    : set_receiver_(set_receiver) {
  Runtime::instance().pin_library();  // The listener will call into it.
  RelayTarget& target = relay_target.get([] { return RelayTarget(); });
  {
    const std::lock_guard lock(target.lock);
    target.log = &log;
    target.clock = clock;
    target.skipped = 0;
  }
  set_receiver_(receive_nvtx);
}

NvtxRelay::~NvtxRelay() {
  set_receiver_(nullptr);
  RelayTarget& target = *relay_target.if_made();
  const std::lock_guard lock(target.lock);
  if (target.log != nullptr) target.log->count_lost(0, target.skipped);
  target.log = nullptr;
  target.top_keys.clear();
}

void NvtxRelay::restart_in_child() noexcept {
  if (RelayTarget* inherited = relay_target.if_made()) abandon(*inherited);
}

}  // namespace laptime::detail
