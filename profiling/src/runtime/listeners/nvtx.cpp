#include "runtime/listeners/nvtx.hpp"

#if LAPTIME_HAS_NVTX

#include <nvtx3/nvToolsExt.h>

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/forks.hpp"
#include "engine/lock.hpp"

namespace laptime::detail::nvtx {
namespace {

/// Null without a listener.
nvtxDomainHandle_t domain() {
  static MadeOnce<nvtxDomainHandle_t> handle;
  return handle.get([] { return nvtxDomainCreateA("laptime"); });
}

/// A registered string lives as long as the domain, so only so many are made.
class RegisteredStrings {
 public:
  nvtxStringHandle_t find_or_add(const char* name) {
    const std::lock_guard lock(lock_);
    const auto known = handles_.find(name);
    if (known != handles_.end()) return known->second;
    if (handles_.size() >= most) return nullptr;
    return handles_[names_.emplace_back(name)] = nvtxDomainRegisterStringA(domain(), name);
  }

 private:
  static constexpr std::size_t most = 4096;
  Lock lock_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, nvtxStringHandle_t> handles_;
};

MadeOnce<RegisteredStrings> registered_strings;

nvtxEventAttributes_t attributes_for(const char* name) {
  RegisteredStrings& strings = registered_strings.get([] { return RegisteredStrings(); });
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  if (nvtxStringHandle_t registered = strings.find_or_add(name)) {
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = registered;
  } else {
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
  }
  return attributes;
}

}  // namespace

bool is_built() noexcept { return true; }

// NVTX has no call for this: any call would be the one that starts it.
bool has_started() noexcept {
  return NVTX_VERSIONED_IDENTIFIER(nvtxGlobals).initState != NVTX_INIT_STATE_FRESH;
}

bool has_listener() { return domain() != nullptr; }

void restart_in_child() noexcept {
  if (RegisteredStrings* strings = registered_strings.if_made()) abandon(*strings);
}

void push(const char* name) {
  const nvtxEventAttributes_t attributes = attributes_for(name);
  nvtxDomainRangePushEx(domain(), &attributes);
}

void pop() noexcept { nvtxDomainRangePop(domain()); }

std::uint64_t start(const char* name) {
  const nvtxEventAttributes_t attributes = attributes_for(name);
  return nvtxDomainRangeStartEx(domain(), &attributes);
}

void end(std::uint64_t range) noexcept { nvtxDomainRangeEnd(domain(), range); }

void mark(const char* name) {
  const nvtxEventAttributes_t attributes = attributes_for(name);
  nvtxDomainMarkEx(domain(), &attributes);
}

}  // namespace laptime::detail::nvtx

#else

namespace laptime::detail::nvtx {

bool is_built() noexcept { return false; }
bool has_started() noexcept { return false; }
bool has_listener() { return false; }
void push(const char* /*name*/) {}
void pop() noexcept {}
std::uint64_t start(const char* /*name*/) { return 0; }
void end(std::uint64_t /*range*/) noexcept {}
void mark(const char* /*name*/) {}
void restart_in_child() noexcept {}

}  // namespace laptime::detail::nvtx

#endif
