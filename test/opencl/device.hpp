#pragma once

#include <laptime/profiling/opencl.hpp>

/// What an application does with OpenCL, for the tests and the benchmark. Failures throw.
namespace laptime::test::opencl {

template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;
using Queue = Shared<cl_command_queue>;
using Event = Shared<cl_event>;

void check(cl_int code, const char* call);

/// The first device that can run host functions, as PoCL's can. Throws DeviceError without one.
cl_device_id device();
std::string device_name();

Shared<cl_context> create_context();
/// The context that everything shares unless it is told otherwise.
cl_context context();

Queue create_queue(cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE,
                   cl_context owner = context());
void finish(const Queue& queue);

/// When a command ran, by the device's own account. Both wait for it.
std::int64_t start_ns(const Event& command);
std::int64_t end_ns(const Event& command);

/// A compiled kernel whose time grows with `rounds`, each a few nanoseconds. For one thread.
class Kernel {
 public:
  Kernel();

  Event launch(const Queue& queue, cl_uint rounds) const;
  void launch_without_event(const Queue& queue, cl_uint rounds) const;

 private:
  void enqueue(const Queue& queue, cl_uint rounds, cl_event* event) const;

  Shared<cl_mem> result_;
  Shared<cl_kernel> kernel_;
};

}  // namespace laptime::test::opencl
