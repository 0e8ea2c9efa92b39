#pragma once

// Defined in the header so that it is compiled against the program's own OpenCL.

#include <CL/cl.h>

#include <cstdint>
#include <cstdio>
#include <laptime/profiling/profiler.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

// A CL_TARGET_OPENCL_VERSION below 120 hides these two, which the library has all the same.
#ifndef CL_VERSION_1_2
extern "C" {
CL_API_ENTRY cl_int CL_API_CALL clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint,
                                                            const cl_event*, cl_event*);
CL_API_ENTRY cl_int CL_API_CALL clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint,
                                                             const cl_event*, cl_event*);
}
#endif

namespace laptime {

/// Times an OpenCL command queue, for a Profiler or one of its lanes. It needs OpenCL 1.2.
class OpenClClock : public DeviceClock {
 public:
  /// Retains `queue`, so its owner may release it at any time. Throws InputError unless it is an
  /// in-order queue with CL_QUEUE_PROFILING_ENABLE, and DeviceError if an OpenCL call fails.
  explicit OpenClClock(cl_command_queue queue) {
    if (queue == nullptr) throw InputError("an OpenCL clock needs a command queue, but got null");
    cl_command_queue_properties properties = 0;
    require(
        "clGetCommandQueueInfo",
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr));
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      throw InputError(
          "cannot time an out-of-order OpenCL queue, whose work may run outside its region: "
          "create the queue without CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
    }
    if ((properties & CL_QUEUE_PROFILING_ENABLE) == 0) {
      throw InputError(
          "cannot time an OpenCL queue that keeps no timestamps: "
          "create the queue with CL_QUEUE_PROFILING_ENABLE");
    }
    require("clGetCommandQueueInfo",
            clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context_, nullptr));
    require("clRetainCommandQueue", clRetainCommandQueue(queue));
    queue_.reset(queue);
  }

  /// OpenCL makes an event only when a command is queued. Until then this clock's address stands in
  /// for one, and every record() replaces the handle.
  ClockStatus create(Event& event) noexcept override {
    event = this;
    return {};
  }

  void destroy(const Event* events, std::size_t count) noexcept override {
    for (std::size_t index = 0; index < count; ++index) release(events[index]);
  }

  ClockStatus record(Event& event, bool /*in_flight*/) noexcept override {
    Owned<cl_event> marker;
    const ClockStatus status = enqueue(marker);
    if (status.ok()) release(std::exchange(event, marker.release()));
    return status;
  }

  ClockStatus query(Event event) noexcept override {
    cl_int state = CL_QUEUED;
    const cl_int code =
        clGetEventInfo(static_cast<cl_event>(event), CL_EVENT_COMMAND_EXECUTION_STATUS,
                       sizeof state, &state, nullptr);
    if (code != CL_SUCCESS) return outcome("clGetEventInfo", code);
    if (state == CL_COMPLETE) return {};
    if (state < 0) return outcome("a command in the OpenCL queue", state);
    // Asking does not send a command to the device, so without a flush it might never complete.
    const ClockStatus flushed = state == CL_QUEUED ? flush() : ClockStatus{};
    return flushed.ok() ? ClockStatus{Code::pending} : flushed;
  }

  ClockStatus wait(Event event) noexcept override {
    auto marker = static_cast<cl_event>(event);
    const cl_int code = clWaitForEvents(1, &marker);
    // If a command failed, only the event knows how.
    const ClockStatus reached = query(event);
    if (code == CL_SUCCESS || reached.code == Code::failed) return reached;
    return outcome("clWaitForEvents", code);
  }

  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override {
    cl_ulong start_ns = 0;
    cl_ulong stop_ns = 0;
    cl_int code = read_end_time(start, start_ns);
    if (code == CL_SUCCESS) code = read_end_time(stop, stop_ns);
    if (code != CL_SUCCESS) return outcome("clGetEventProfilingInfo", code);
    if (start_ns == 0 || stop_ns == 0) {
      return {Code::failed, "clGetEventProfilingInfo", "the driver gave a marker no timestamp"};
    }
    // Signed, so that a clock that ran backwards gives a span which the profiler can reject.
    milliseconds = 1e-6 * static_cast<double>(static_cast<std::int64_t>(stop_ns - start_ns));
    return {};
  }

  ClockStatus order_after(DeviceClock& other) noexcept override {
    const auto* earlier = dynamic_cast<const OpenClClock*>(&other);
    if (earlier == nullptr || earlier->context_ != context_) {
      return {Code::declined, "", "an OpenCL queue can wait only for a queue of the same context"};
    }
    Owned<cl_event> reached;
    ClockStatus status = earlier->enqueue(reached);
    // OpenCL requires a flush before another queue waits for an event.
    if (status.ok()) status = earlier->flush();
    if (!status.ok()) return status;
    cl_event awaited = reached.get();
    return outcome("clEnqueueBarrierWithWaitList",
                   clEnqueueBarrierWithWaitList(queue_.get(), 1, &awaited, nullptr));
  }

 private:
  using Code = ClockStatus::Code;

  /// A release fails only for an invalid handle, and a destructor has nobody to tell.
  struct Release {
    void operator()(cl_event event) const noexcept { clReleaseEvent(event); }
    void operator()(cl_command_queue queue) const noexcept { clReleaseCommandQueue(queue); }
  };
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

  static ClockStatus outcome(const char* call, cl_int code) noexcept {
    if (code == CL_SUCCESS) return {};
    char reason[32];
    std::snprintf(reason, sizeof reason, "OpenCL error %d", static_cast<int>(code));
    return ClockStatus::with_message(Code::failed, call, reason);
  }

  static void require(const char* call, cl_int code) {
    const ClockStatus status = outcome(call, code);
    if (!status.ok()) throw DeviceError(std::string(call) + " failed: " + status.reason);
  }

  static cl_int read_end_time(Event event, cl_ulong& time_ns) noexcept {
    return clGetEventProfilingInfo(static_cast<cl_event>(event), CL_PROFILING_COMMAND_END,
                                   sizeof time_ns, &time_ns, nullptr);
  }

  ClockStatus enqueue(Owned<cl_event>& marker) const noexcept {
    cl_event queued = nullptr;
    const cl_int code = clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &queued);
    if (code == CL_SUCCESS) marker.reset(queued);
    return outcome("clEnqueueMarkerWithWaitList", code);
  }

  void release(Event event) const noexcept {
    if (event != this) Release{}(static_cast<cl_event>(event));
  }

  ClockStatus flush() const noexcept { return outcome("clFlush", clFlush(queue_.get())); }

  Owned<cl_command_queue> queue_;
  cl_context context_ = nullptr;  ///< Only compared. The queue keeps it alive.
};

}  // namespace laptime
