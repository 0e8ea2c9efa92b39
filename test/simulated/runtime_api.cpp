// The vendor's runtime functions, defined against its own header.

#include <cstdio>

#include "simulated/vendor.hpp"

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000
#include <cuda.h>
#endif

using namespace laptime::detail::LAPTIME_VENDOR;
namespace simulated = laptime::simulated;

namespace {

using GraphHandle = LAPTIME_GPU(Graph_t);
using ExecutableGraph = LAPTIME_GPU(GraphExec_t);
using CaptureMode = LAPTIME_GPU(StreamCaptureMode);

static_assert(int{LAPTIME_GPU(ErrorNotReady)} == simulated::not_ready);
static_assert(int{LAPTIME_GPU(ErrorStreamCaptureImplicit)} == simulated::capture_implicit);
static_assert(int{LAPTIME_GPU(ErrorStreamCaptureIsolation)} == simulated::capture_isolation);
static_assert(int{LAPTIME_GPU(ErrorStreamCaptureUnjoined)} == simulated::capture_unjoined);
static_assert(LAPTIME_GPU(EventDisableTiming) == simulated::disable_timing);
static_assert(LAPTIME_GPU(StreamCaptureModeRelaxed) ==
              static_cast<int>(simulated::CaptureMode::relaxed));
static_assert(LAPTIME_GPU(StreamCaptureStatusInvalidated) ==
              static_cast<int>(simulated::CaptureStatus::invalidated));

/// Lets `make` fill a plain handle, and stores it on success.
template <class VendorHandle, class Make>
Code make_handle(VendorHandle* result, Make make) {
  simulated::Handle handle = nullptr;
  const simulated::Code code = make(handle);
  if (code == simulated::success) *result = static_cast<VendorHandle>(handle);
  return to_vendor(code);
}

template <class VendorGraph>
simulated::Graph* graph_of(VendorGraph handle) {
  return reinterpret_cast<simulated::Graph*>(handle);
}

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000
/// A context is the address of its device's entry.
std::array<char, simulated::Runtime::devices> contexts;

CUcontext context_of(int device) { return reinterpret_cast<CUcontext>(&contexts.at(device)); }

CUresult to_driver(simulated::Code code) { return static_cast<CUresult>(code); }
#endif

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the vendors' names differ
extern "C" {

Code LAPTIME_GPU(GetLastError)() { return to_vendor(simulation().last_error(true)); }
Code LAPTIME_GPU(PeekAtLastError)() { return to_vendor(simulation().last_error(false)); }

const char* LAPTIME_GPU(GetErrorString)(Code code) {
  switch (static_cast<int>(code)) {
    case simulated::out_of_memory:
      return "out of memory";
    case simulated::invalid_handle:
      return "invalid resource handle";
    case simulated::launch_failure:
      return "unspecified launch failure";
    default:
      return "simulated error";
  }
}

Code LAPTIME_GPU(RuntimeGetVersion)(int* version) {
  return to_vendor(simulation().version(*version));
}
Code LAPTIME_GPU(GetDeviceCount)(int* count) {
  return to_vendor(simulation().device_count(*count));
}
Code LAPTIME_GPU(GetDevice)(int* device) { return to_vendor(simulation().get_device(*device)); }
Code LAPTIME_GPU(SetDevice)(int device) { return to_vendor(simulation().set_device(device)); }

#if defined(LAPTIME_VENDOR_CUDA) && CUDART_VERSION >= 12000
Code cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  return to_vendor(simulation().init_device(device));
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  const std::optional<int> device = simulation().current_context();
  *context = device ? context_of(*device) : nullptr;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int number) {
  *device = number;
  return to_driver(simulation().get_driver_device(number));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = context_of(device);
  return to_driver(simulation().retain_context(device));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return to_driver(simulation().release_context(device));
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return to_driver(simulation().push_context(
      static_cast<int>(reinterpret_cast<char*>(context) - contexts.data())));
}
CUresult cuCtxPopCurrent(CUcontext* /*context*/) { return to_driver(simulation().pop_context()); }
#endif

Code LAPTIME_GPU(ProfilerStart)() { return to_vendor(simulation().switch_profiler(true)); }
Code LAPTIME_GPU(ProfilerStop)() { return to_vendor(simulation().switch_profiler(false)); }

Code LAPTIME_GPU(GetDeviceProperties)(DeviceProperties* properties, int device) {
  std::snprintf(properties->name, sizeof properties->name, "Simulated %s device", vendor_name);
  properties->totalGlobalMem = simulated::Runtime::memory_bytes;
  properties->l2CacheSize = static_cast<int>(simulated::Runtime::cache_bytes);
#if defined(LAPTIME_VENDOR_HIP)
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s",
                simulation().architecture.c_str());
#endif
  return to_vendor(simulation().check_device("GetDeviceProperties", device));
}

Code LAPTIME_GPU(MemGetInfo)(std::size_t* free, std::size_t* total) {
  *free = *total = simulated::Runtime::memory_bytes;
  return to_vendor(simulation().check_device("MemGetInfo", 0));
}

Code LAPTIME_GPU(Malloc)(void** memory, std::size_t bytes) {
  return to_vendor(simulation().allocate(*memory, bytes));
}
Code LAPTIME_GPU(Free)(void* memory) { return to_vendor(simulation().free(memory)); }

Code LAPTIME_GPU(HostRegister)(void* memory, std::size_t /*bytes*/, unsigned /*flags*/) {
  return to_vendor(simulation().pin(memory));
}
Code LAPTIME_GPU(HostUnregister)(void* memory) { return to_vendor(simulation().unpin(memory)); }

Code LAPTIME_GPU(MemcpyAsync)(void* to, const void* from, std::size_t bytes,
                              LAPTIME_GPU(MemcpyKind) kind, Stream stream) {
  return to_vendor(simulation().copy(to, from, bytes, kind != LAPTIME_GPU(MemcpyDeviceToHost),
                                     kind != LAPTIME_GPU(MemcpyHostToDevice), stream));
}

Code LAPTIME_GPU(StreamCreateWithFlags)(Stream* stream, unsigned flags) {
  return make_handle(stream, [&](simulated::Handle& handle) {
    return simulation().create_stream(handle, (flags & LAPTIME_GPU(StreamNonBlocking)) == 0);
  });
}
Code LAPTIME_GPU(StreamCreate)(Stream* stream) {
  return LAPTIME_GPU(StreamCreateWithFlags)(stream, 0);
}
Code LAPTIME_GPU(StreamDestroy)(Stream stream) {
  return to_vendor(simulation().destroy_stream(stream));
}
Code LAPTIME_GPU(StreamSynchronize)(Stream stream) {
  return to_vendor(simulation().synchronize_stream(stream));
}
Code LAPTIME_GPU(StreamWaitEvent)(Stream stream, EventHandle event, unsigned flags) {
  return to_vendor(simulation().wait_event(stream, event, flags));
}

Code LAPTIME_GPU(EventCreateWithFlags)(EventHandle* event, unsigned flags) {
  return make_handle(
      event, [&](simulated::Handle& handle) { return simulation().create_event(handle, flags); });
}
Code LAPTIME_GPU(EventCreate)(EventHandle* event) {
  return LAPTIME_GPU(EventCreateWithFlags)(event, LAPTIME_GPU(EventDefault));
}
Code LAPTIME_GPU(EventDestroy)(EventHandle event) {
  return to_vendor(simulation().destroy_event(event));
}
Code LAPTIME_GPU(EventRecord)(EventHandle event, Stream stream) {
  return to_vendor(simulation().record(event, stream));
}
Code LAPTIME_GPU(EventQuery)(EventHandle event) { return to_vendor(simulation().query(event)); }
Code LAPTIME_GPU(EventSynchronize)(EventHandle event) {
  return to_vendor(simulation().synchronize_event(event));
}
Code LAPTIME_GPU(EventElapsedTime)(float* milliseconds, EventHandle start, EventHandle stop) {
  return to_vendor(simulation().elapsed(*milliseconds, start, stop));
}

Code LAPTIME_GPU(StreamIsCapturing)(Stream stream, LAPTIME_GPU(StreamCaptureStatus) * status) {
  auto answer = simulated::CaptureStatus::none;
  const simulated::Code code = simulation().capture_status(stream, answer);
  *status = static_cast<LAPTIME_GPU(StreamCaptureStatus)>(answer);
  return to_vendor(code);
}

Code LAPTIME_GPU(ThreadExchangeStreamCaptureMode)(CaptureMode* mode) {
  auto swapped = static_cast<simulated::CaptureMode>(*mode);
  const simulated::Code code = simulation().exchange_capture_mode(swapped);
  *mode = static_cast<CaptureMode>(swapped);
  return to_vendor(code);
}

Code LAPTIME_GPU(StreamBeginCapture)(Stream stream, CaptureMode mode) {
  return to_vendor(simulation().begin_capture(stream, static_cast<simulated::CaptureMode>(mode)));
}

Code LAPTIME_GPU(StreamEndCapture)(Stream stream, GraphHandle* graph) {
  simulated::Graph captured;
  const simulated::Code code = simulation().end_capture(stream, captured);
  *graph = code == simulated::success
               ? reinterpret_cast<GraphHandle>(new simulated::Graph(captured))
               : nullptr;
  return to_vendor(code);
}

Code LAPTIME_GPU(GraphGetNodes)(GraphHandle graph, LAPTIME_GPU(GraphNode_t) * /*nodes*/,
                                std::size_t* count) {
  *count = graph_of(graph)->nodes;
  return LAPTIME_GPU(Success);
}

Code LAPTIME_GPU(GraphInstantiateWithFlags)(ExecutableGraph* executable, GraphHandle graph,
                                            unsigned long long /*flags*/) {
  *executable = reinterpret_cast<ExecutableGraph>(new simulated::Graph(*graph_of(graph)));
  return LAPTIME_GPU(Success);
}

Code LAPTIME_GPU(GraphLaunch)(ExecutableGraph executable, Stream stream) {
  return to_vendor(simulation().launch_graph(stream, *graph_of(executable)));
}

Code LAPTIME_GPU(GraphDestroy)(GraphHandle graph) {
  delete graph_of(graph);
  return LAPTIME_GPU(Success);
}

Code LAPTIME_GPU(GraphExecDestroy)(ExecutableGraph executable) {
  delete graph_of(executable);
  return LAPTIME_GPU(Success);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
