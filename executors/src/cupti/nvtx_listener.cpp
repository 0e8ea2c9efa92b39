#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "cupti/cupti.hpp"
#include "cupti/library.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/symbols.hpp"

namespace laptime::detail::cupti {
namespace {

constexpr const char* listener_variable = "NVTX_INJECTION64_PATH";
/// Set when the program asks to share the listener of `laptime run`. The request is kept in the
/// environment so that child processes and other copies of laptime see it too.
constexpr const char* sharing_variable = "LAPTIME_RUN_SHARE_NVTX";

std::atomic<const char*> refusal{"call laptime::prepare_activity_tracing() at the top of main"};

std::string named_listener() {
  const char* path = std::getenv(listener_variable);
  return path != nullptr ? path : "";
}

bool is_named(const std::filesystem::path& listener) {
  const std::filesystem::path named = named_listener();
  std::error_code missing;
  return std::filesystem::equivalent(named, listener, missing) ||
         (!named.empty() && named == listener.filename());
}

/// Null unless the program runs under `laptime run`, and that is NVTX's listener.
SetNvtxReceiver* find_runs_listener() {
  SetNvtxReceiver* found = nullptr;
  Dl_info place{};
  const bool is_loaded = find_symbol(RTLD_DEFAULT, set_nvtx_receiver_name, found) &&
                         dladdr(reinterpret_cast<void*>(found), &place) != 0;
  dlerror();  // The program must not find a failed search there.
  return is_loaded && is_named(place.dli_fname) ? found : nullptr;
}

void name_as_listener(const Library& cupti) {
  if (markers::nvtx_has_started()) {
    refusal = "prepare_activity_tracing() came after the first NVTX call, region or trace";
  } else if (setenv(listener_variable, cupti.path.c_str(), 1) != 0) {
    refusal = "NVTX_INJECTION64_PATH could not be set";
  }
}

}  // namespace

std::string why_not_nvtx_listener() {
  if (is_named(library().path)) return {};
  const std::string other = named_listener();
  if (other.empty() || find_runs_listener() != nullptr) return refusal.load();
  return fmt::format("{} names another listener, {}", listener_variable, other);
}

SetNvtxReceiver* shared_nvtx_listener() {
  return std::getenv(sharing_variable) != nullptr ? find_runs_listener() : nullptr;
}

bool listen_to_nvtx() {
  try {
    const Library& cupti = safe_library();
    if (find_runs_listener() != nullptr) return setenv(sharing_variable, "1", 0) == 0;
    if (named_listener().empty()) name_as_listener(cupti);
    if (!why_not_nvtx_listener().empty()) return false;
    markers::withhold_from_nvtx();
    return true;
  } catch (const TracingUnavailable&) {
    return false;  // A trace meets the same failure, and reports it.
  }
}

}  // namespace laptime::detail::cupti
