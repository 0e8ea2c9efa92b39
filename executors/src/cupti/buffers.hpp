#pragma once

#include "cupti/decoder.hpp"

namespace laptime::detail::cupti {

/// Whether this is a forked child of a process that has traced, and so must leave CUPTI alone.
bool belongs_to_parent_process();

/// CUPTI's two buffer callbacks. They have no user pointer, and stay registered for ever.
void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t size, std::size_t valid_bytes);

/// Makes `decoder` the process's one receiver of buffers for its own lifetime.
class ReceiverClaim {
 public:
  /// Throws TracingUnavailable if there is another.
  explicit ReceiverClaim(Decoder& decoder);
  ReceiverClaim(const ReceiverClaim&) = delete;
  ReceiverClaim& operator=(const ReceiverClaim&) = delete;
  ~ReceiverClaim();

  /// Whether a buffer has arrived that another client lent, before laptime's callbacks took over.
  bool met_foreign_buffer() const;
};

}  // namespace laptime::detail::cupti
