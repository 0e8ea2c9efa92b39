// libcuda.so.1 on the simulated runtime. It adds contexts, whose end kills their streams and
// events.

#include "attach/gpu/simulated_driver.hpp"

#include <unistd.h>

#include <list>

#include "simulated/runtime.hpp"

// The header renames this to its newest version, but the driver exports the old one too.
#undef cuEventElapsedTime

namespace simulated = laptime::simulated;

struct CUctx_st {
  int device = 0;
  unsigned long long id = 0;
  int references = 0;
  bool is_alive = false;
};

namespace {

struct Driver {
  const pid_t process = getpid();
  std::recursive_mutex mutex;
  std::array<CUctx_st, simulated::Runtime::devices> primary{{{0}, {1}}};
  std::list<CUctx_st> created;
  std::map<void*, CUcontext> streams;
  std::map<void*, CUcontext> events;
  unsigned long long last_id = 0;
};

Driver& driver = *new Driver;

struct ContextStack {
  std::array<CUcontext, 8> contexts;
  std::size_t depth;

  CUcontext top() const { return depth > 0 ? contexts[depth - 1] : nullptr; }
};

thread_local ContextStack context_stack;

template <class Body>
CUresult driver_call(Body body) {
  if (getpid() != driver.process) simulated::die("a forked child used its parent's driver");
  const std::lock_guard lock(driver.mutex);
  return static_cast<CUresult>(body(simulated::cuda()));
}

CUcontext alive(CUcontext context) {
  if (context == nullptr || !context->is_alive) simulated::die("used a context that is gone");
  return context;
}

CUcontext owner_of(CUstream stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) <= 2) return alive(context_stack.top());
  const auto found = driver.streams.find(stream);
  if (found == driver.streams.end()) simulated::die("used a stream that has been destroyed");
  return found->second;
}

CUcontext revived(CUctx_st& context) {
  if (!context.is_alive) context.id = ++driver.last_id;
  context.is_alive = true;
  return &context;
}

simulated::Code end_context(CUcontext context) {
  for (auto* owners : {&driver.events, &driver.streams}) {
    for (auto entry = owners->begin(); entry != owners->end();) {
      const auto [handle, owner] = *entry++;
      if (owner != context) continue;
      owners == &driver.events ? simulated::cuda().destroy_event(handle)
                               : simulated::cuda().destroy_stream(handle);
      owners->erase(handle);
    }
  }
  context->is_alive = false;
  return simulated::success;
}

}  // namespace

void laptime::simulated::kill_unseen(CUcontext context) {
  driver_call([&](Runtime&) { return end_context(context); });
}

CUcontext laptime::simulated::create_context(int device) {
  const std::lock_guard lock(driver.mutex);
  return revived(driver.created.emplace_back(CUctx_st{device}));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the vendor's names differ
extern "C" {

CUresult cuGetErrorString(CUresult code, const char** text) {
  *text = code == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure" : "simulated error";
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call([&](auto&) {
    ++(*context = revived(driver.primary.at(device)))->references;
    return simulated::success;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  CUctx_st& context = driver.primary.at(device);
  return driver_call([&](auto&) {
    return --context.references == 0 ? end_context(&context) : simulated::success;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return driver_call([&](auto&) { return end_context(&driver.primary.at(device)); });
}

CUresult cuCtxDestroy(CUcontext context) {
  return driver_call([&](auto&) { return end_context(alive(context)); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call([&](auto& runtime) {
    context_stack.contexts.at(context_stack.depth++) = alive(context);
    runtime.set_device(context->device);
    return simulated::success;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return driver_call([&](auto& runtime) {
    *context = context_stack.contexts.at(--context_stack.depth);
    if (context_stack.depth > 0) runtime.set_device(context_stack.top()->device);
    return simulated::success;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = context_stack.top();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver_call([&](auto&) {
    *device = alive(context_stack.top())->device;
    return simulated::success;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return driver_call([&](auto&) {
    *id = context->id;
    return context->is_alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return driver_call([&](auto& runtime) {
    void* handle = nullptr;
    const simulated::Code code = runtime.create_stream(handle, flags != CU_STREAM_NON_BLOCKING);
    driver.streams[*stream = static_cast<CUstream>(handle)] = alive(context_stack.top());
    return code;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return driver_call([&](auto& runtime) {
    driver.streams.erase(stream);
    return runtime.destroy_stream(stream);
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return driver_call([&](auto&) {
    *context = owner_of(stream);
    return simulated::success;
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return driver_call([&](auto& runtime) {
    owner_of(stream);
    auto capture = simulated::CaptureStatus::none;
    const simulated::Code code = runtime.capture_status(stream, capture);
    *status = static_cast<CUstreamCaptureStatus>(capture);
    return code;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return driver_call([&](auto& runtime) {
    auto exchanged = static_cast<simulated::CaptureMode>(*mode);
    const simulated::Code code = runtime.exchange_capture_mode(exchanged);
    *mode = static_cast<CUstreamCaptureMode>(exchanged);
    return code;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return driver_call([&](auto& runtime) {
    void* handle = nullptr;
    const simulated::Code code = runtime.create_event(handle, flags);
    if (code != simulated::success) return code;
    driver.events[*event = static_cast<CUevent>(handle)] = alive(context_stack.top());
    return code;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return driver_call([&](auto& runtime) {
    driver.events.erase(event);
    return runtime.destroy_event(event);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return driver_call([&](auto& runtime) {
    const auto owner = driver.events.find(event);
    const bool is_foreign = owner != driver.events.end() && owner->second != owner_of(stream);
    return is_foreign ? simulated::invalid_handle : runtime.record(event, stream);
  });
}

CUresult cuEventQuery(CUevent event) {
  return driver_call([&](auto& runtime) { return runtime.query(event); });
}

CUresult cuEventSynchronize(CUevent event) {
  return driver_call([&](auto& runtime) { return runtime.synchronize_event(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return driver_call([&](auto& runtime) { return runtime.elapsed(*milliseconds, start, stop); });
}

/// The library is bound to itself, as NVIDIA's is, so these addresses are not the exported ones.
CUresult cuGetProcAddress_v2(const char* name, void** function, int /*version*/,
                             cuuint64_t /*flags*/, CUdriverProcAddressQueryResult* /*found*/) {
  const std::map<std::string_view, void*> functions{
      {"cuGetProcAddress", reinterpret_cast<void*>(cuGetProcAddress_v2)},
      {"cuStreamDestroy", reinterpret_cast<void*>(cuStreamDestroy)},
      {"cuCtxDestroy", reinterpret_cast<void*>(cuCtxDestroy)},
      {"cuDevicePrimaryCtxRelease", reinterpret_cast<void*>(cuDevicePrimaryCtxRelease)},
      {"cuDevicePrimaryCtxReset", reinterpret_cast<void*>(cuDevicePrimaryCtxReset)}};
  const auto found = functions.find(name);
  *function = found != functions.end() ? found->second : nullptr;
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
