#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "cupti/cupti.hpp"
#include "cupti/library.hpp"
#include "runtime/listeners/markers.hpp"

namespace laptime::detail::cupti {
namespace {

constexpr const char* listener_variable = "NVTX_INJECTION64_PATH";

std::atomic<const char*> refusal{"call laptime::prepare_activity_tracing() at the top of main"};

std::string named_listener() {
  const char* path = std::getenv(listener_variable);
  return path != nullptr ? path : "";
}

bool is_named(const Library& cupti) {
  const std::filesystem::path named = named_listener();
  std::error_code missing;
  return std::filesystem::equivalent(named, cupti.path, missing) ||
         (!named.empty() && named == std::filesystem::path(cupti.path).filename());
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
  if (is_named(library())) return {};
  const std::string other = named_listener();
  if (!other.empty()) return fmt::format("{} names another listener, {}", listener_variable, other);
  return refusal.load();
}

bool listen_to_nvtx() {
  try {
    const Library& cupti = safe_library();
    if (named_listener().empty()) name_as_listener(cupti);
    if (!why_not_nvtx_listener().empty()) return false;
    markers::withhold_from_nvtx();
    return true;
  } catch (const TracingUnavailable&) {
    return false;  // A trace meets the same failure, and reports it.
  }
}

}  // namespace laptime::detail::cupti
