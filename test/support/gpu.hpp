#pragma once

#include <functional>
#include <laptime/executors.hpp>

namespace laptime::test {

using StreamOwner = std::shared_ptr<void>;

struct CapturedGraph {
  std::size_t nodes = 0;
  std::function<void()> launch;
};

/// What an application does with a vendor's runtime, real or simulated. Failures throw.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::shared_ptr<Executor> borrow(void* stream, int device = 0) const = 0;
  virtual Lane lane(Executor& executor, std::string name, void* stream) const = 0;
  virtual void* stream_of(Executor& executor) const = 0;
  virtual StreamOwner create_stream(bool is_blocking = false) const = 0;
  virtual void* per_thread_stream() const = 0;

  /// Queues a kernel that takes `ms`.
  virtual void spin(void* stream, double ms, int device = 0) const = 0;

  /// Makes `stream` wait for what is queued on `awaited`. In a capture, this is a fork or a join.
  virtual void order(void* stream, void* awaited) const = 0;

  /// In the global mode, which is the easiest to ruin.
  virtual void begin_capture(void* stream) const = 0;
  virtual CapturedGraph end_capture(void* stream) const = 0;

  virtual int current_device() const = 0;
  virtual void set_device(int device) const = 0;

  /// Leaves an error pending, and gives its code.
  virtual int provoke_error() const = 0;
  virtual int take_error() const = 0;
  /// Whether this is HIP before 7.
  virtual bool calls_erase_errors() const = 0;
};

namespace cuda {
const Gpu& gpu();
}
namespace hip {
const Gpu& gpu();
}

}  // namespace laptime::test
