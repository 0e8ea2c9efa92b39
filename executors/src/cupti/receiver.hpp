#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <optional>

#include "cupti/decoder.hpp"

namespace laptime::detail::cupti {

/// Where CUPTI's buffers go. Its callbacks have no user pointer and stay registered for ever, so
/// the process has one, which is never destroyed.
struct Receiver {
  static Receiver& instance();

  static void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void CUPTIAPI take(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                            std::size_t size, std::size_t valid_bytes);

  /// A forked child of a process that has traced must leave CUPTI alone.
  bool is_inherited() const noexcept { return process != getpid(); }
  const pid_t process = getpid();

  /// Apart from the next, so that the application's threads never wait for a buffer to be decoded.
  std::mutex lending_mutex;
  std::map<const std::uint8_t*, std::unique_ptr<std::uint8_t[]>> lent;

  std::mutex mutex;  ///< Guards the members below.
  std::optional<Decoder> decoder;
  /// Whether a buffer has arrived that another client lent, before laptime's callbacks took over.
  bool met_foreign_buffer = false;
};

}  // namespace laptime::detail::cupti
