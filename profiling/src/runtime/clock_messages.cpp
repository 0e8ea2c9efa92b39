#include <array>
#include <atomic>
#include <laptime/profiling/device_clock.hpp>
#include <memory>
#include <string>

namespace laptime {

/// Takes no lock, so that a clock may call it in any state of the process. The texts are never
/// freed.
ClockStatus ClockStatus::with_message(Code code, const char* call, std::string_view reason) noexcept
    try {
  constexpr std::size_t longest = 1024;
  static std::array<std::atomic<const std::string*>, 1024> kept{};
  reason = reason.substr(0, longest);
  for (std::atomic<const std::string*>& place : kept) {
    const std::string* text = place;
    if (text == nullptr) {
      auto copy = std::make_unique<const std::string>(reason);
      if (place.compare_exchange_strong(text, copy.get())) text = copy.release();
    }
    if (*text == reason) return {code, call, text->c_str()};
  }
  return {code, call, "a further error"};
} catch (const std::bad_alloc&) {
  return {code, call, "an error whose text found no memory"};
}

}  // namespace laptime
