#include "cupti/receiver.hpp"

#include "backends/fork_safety.hpp"
#include "model/caller_state.hpp"

namespace laptime::detail::cupti {

Receiver& Receiver::instance() {
  static std::atomic<Receiver*> made{nullptr};
  return get_or_make(made, [] { return Receiver(); });
}

// It lends even when the log is full, since declining a buffer can crash CUPTI before 12.9.
void CUPTIAPI Receiver::lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  constexpr std::size_t buffer_bytes = std::size_t{4} << 20;
  *buffer = nullptr;
  *size = *most_records = 0;
  if (instance().is_inherited()) return;
  try {
    std::unique_ptr<std::uint8_t[]> made(new std::uint8_t[buffer_bytes]);
    const std::uint8_t* const address = made.get();
    const std::lock_guard lock(instance().lending_mutex);
    *buffer = instance().lent.emplace(address, std::move(made)).first->second.get();
    *size = buffer_bytes;
  } catch (const std::bad_alloc&) {
    // CUPTI counts the records as dropped.
  }
}

void CUPTIAPI Receiver::take(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                             std::size_t /*size*/, std::size_t valid_bytes) {
  Receiver& receiver = instance();
  if (buffer == nullptr || receiver.is_inherited()) return;
  const KeptCallerState kept;  // This may be one of the application's threads.
  std::unique_lock lending(receiver.lending_mutex);
  const auto owned = receiver.lent.extract(buffer);
  lending.unlock();
  const std::lock_guard lock(receiver.mutex);
  if (owned.empty()) receiver.met_foreign_buffer = true;
  // A foreign buffer is read too, since CUPTI may have gone on filling it during this trace.
  if (receiver.decoder) receiver.decoder->decode(buffer, valid_bytes);
}

}  // namespace laptime::detail::cupti
