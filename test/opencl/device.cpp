#include "opencl/device.hpp"

#include <array>
#include <vector>

namespace laptime::test::opencl {
namespace {

/// Calls one of OpenCL's functions that return a handle and take an error code's address last.
template <class Release, class Create, class... Arguments>
auto create_owned(const char* call, Release release, Create create, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  const auto handle = create(arguments..., &code);
  check(code, call);
  return Shared<decltype(handle)>(handle, release);
}

cl_device_id find_device() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) {
    throw DeviceError("no OpenCL platform is installed; Debian's is pocl-opencl-icd");
  }
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (cl_platform_id platform : platforms) {
    cl_device_id found = nullptr;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found, nullptr) != CL_SUCCESS) continue;
    cl_device_exec_capabilities runs = 0;
    check(clGetDeviceInfo(found, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof runs, &runs, nullptr),
          "clGetDeviceInfo");
    if ((runs & CL_EXEC_NATIVE_KERNEL) != 0) return found;
  }
  throw DeviceError("no OpenCL device runs native kernels; that of Debian's pocl-opencl-icd does");
}

std::int64_t time_ns(const Event& command, cl_profiling_info which) {
  cl_event event = command.get();
  check(clWaitForEvents(1, &event), "clWaitForEvents");
  cl_ulong time = 0;
  check(clGetEventProfilingInfo(event, which, sizeof time, &time, nullptr),
        "clGetEventProfilingInfo");
  return static_cast<std::int64_t>(time);
}

}  // namespace

void check(cl_int code, const char* call) {
  if (code != CL_SUCCESS) throw std::runtime_error(call + (" gave " + std::to_string(code)));
}

cl_device_id device() {
  static cl_device_id found = find_device();
  return found;
}

std::string device_name() {
  std::array<char, 1024> name{};
  check(clGetDeviceInfo(device(), CL_DEVICE_NAME, name.size(), name.data(), nullptr),
        "clGetDeviceInfo");
  return name.data();
}

Shared<cl_context> create_context() {
  cl_device_id only = device();
  return create_owned("clCreateContext", clReleaseContext, clCreateContext, nullptr, 1U, &only,
                      nullptr, nullptr);
}

cl_context context() {
  // Never released: the driver may have shut down before static objects are destroyed.
  static const auto* const shared = new Shared<cl_context>(create_context());
  return shared->get();
}

Queue create_queue(cl_command_queue_properties properties, cl_context owner) {
  return create_owned("clCreateCommandQueue", clReleaseCommandQueue, clCreateCommandQueue, owner,
                      device(), properties);
}

void finish(const Queue& queue) { check(clFinish(queue.get()), "clFinish"); }

std::int64_t start_ns(const Event& command) { return time_ns(command, CL_PROFILING_COMMAND_START); }
std::int64_t end_ns(const Event& command) { return time_ns(command, CL_PROFILING_COMMAND_END); }

Kernel::Kernel()
    : result_(create_owned("clCreateBuffer", clReleaseMemObject, clCreateBuffer, context(),
                           CL_MEM_WRITE_ONLY, sizeof(cl_uint), nullptr)) {
  // Each round needs the one before, so the compiler can neither drop nor overlap them.
  const char* source = R"(
      kernel void scramble(global uint* result, uint rounds) {
        uint bits = rounds;
        for (uint round = 0; round < rounds; ++round) bits = rotate(bits * bits + round, 5u);
        *result = bits;
      })";
  const auto program = create_owned("clCreateProgramWithSource", clReleaseProgram,
                                    clCreateProgramWithSource, context(), 1U, &source, nullptr);
  check(clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr), "clBuildProgram");
  kernel_ =
      create_owned("clCreateKernel", clReleaseKernel, clCreateKernel, program.get(), "scramble");
  cl_mem result = result_.get();
  check(clSetKernelArg(kernel_.get(), 0, sizeof(cl_mem), &result), "clSetKernelArg");
  // PoCL finishes compiling at the first launch.
  end_ns(launch(create_queue(), 1));
}

Event Kernel::launch(const Queue& queue, cl_uint rounds) const {
  cl_event event = nullptr;
  enqueue(queue, rounds, &event);
  return {event, clReleaseEvent};
}

void Kernel::launch_without_event(const Queue& queue, cl_uint rounds) const {
  enqueue(queue, rounds, nullptr);
}

void Kernel::enqueue(const Queue& queue, cl_uint rounds, cl_event* event) const {
  const std::size_t one = 1;
  check(clSetKernelArg(kernel_.get(), 1, sizeof rounds, &rounds), "clSetKernelArg");
  check(
      clEnqueueNDRangeKernel(queue.get(), kernel_.get(), 1, nullptr, &one, &one, 0, nullptr, event),
      "clEnqueueNDRangeKernel");
}

}  // namespace laptime::test::opencl
