#include "cupti/buffers.hpp"

#include <new>

#include "backends/fork_safety.hpp"
#include "tracing/tracer.hpp"

namespace laptime::detail::cupti {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;

using Buffer = std::unique_ptr<std::uint8_t[]>;

/// Owns the buffers that CUPTI has from laptime. Its lock is not the receiver's, so that the
/// application's threads never wait for a buffer to be decoded.
class LentBuffers {
 public:
  /// Null if there is no memory.
  std::uint8_t* lend() noexcept {
    try {
      Buffer buffer(new std::uint8_t[buffer_bytes]);
      std::uint8_t* const address = buffer.get();
      const std::lock_guard lock(mutex_);
      buffers_.emplace(address, std::move(buffer));
      return address;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  /// Null for a buffer that is not laptime's.
  Buffer take_back(const std::uint8_t* address) noexcept {
    const std::lock_guard lock(mutex_);
    auto entry = buffers_.extract(address);
    return entry.empty() ? nullptr : std::move(entry.mapped());
  }

 private:
  std::mutex mutex_;
  std::map<const std::uint8_t*, Buffer> buffers_;
};

struct Receiver {
  OwningProcess process;
  LentBuffers lent;
  std::mutex mutex;  ///< Guards the members below.
  Decoder* decoder = nullptr;
  bool met_foreign_buffer = false;
};

Receiver& receiver() {
  static std::atomic<Receiver*> instance{nullptr};
  return get_or_make(instance, [] { return Receiver(); });
}

}  // namespace

bool belongs_to_parent_process() { return receiver().process.is_inherited(); }

// It lends even when the log is full, since declining a buffer can crash CUPTI before 12.9.
void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = belongs_to_parent_process() ? nullptr : receiver().lent.lend();
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t valid_bytes) {
  if (buffer == nullptr || belongs_to_parent_process()) return;
  const Buffer owned = receiver().lent.take_back(buffer);
  const std::lock_guard lock(receiver().mutex);
  if (owned == nullptr) receiver().met_foreign_buffer = true;
  // A foreign buffer is read too, since CUPTI may have gone on filling it during this trace.
  if (receiver().decoder != nullptr) receiver().decoder->decode(buffer, valid_bytes);
}

ReceiverClaim::ReceiverClaim(Decoder& decoder) {
  const std::lock_guard lock(receiver().mutex);
  if (receiver().decoder != nullptr) {
    throw TracingUnavailable("another activity trace is already running");
  }
  receiver().decoder = &decoder;
  receiver().met_foreign_buffer = false;
}

ReceiverClaim::~ReceiverClaim() {
  const std::lock_guard lock(receiver().mutex);
  receiver().decoder = nullptr;
}

bool ReceiverClaim::met_foreign_buffer() const {
  const std::lock_guard lock(receiver().mutex);
  return receiver().met_foreign_buffer;
}

}  // namespace laptime::detail::cupti
