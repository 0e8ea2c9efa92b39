#pragma once

#include <cstdint>

/// Ranges and marks in the NVTX domain "laptime". They do nothing if built without NVTX's headers.
namespace laptime::detail::nvtx {

bool is_built() noexcept;
/// Whether some NVTX call in this binary has already chosen the listener, which happens only once.
bool has_started() noexcept;
bool has_listener();
void push(const char* name);
void pop() noexcept;
std::uint64_t start(const char* name);
void end(std::uint64_t range) noexcept;
void mark(const char* name);
void restart_in_child() noexcept;

}  // namespace laptime::detail::nvtx
