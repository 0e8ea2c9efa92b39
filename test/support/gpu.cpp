#include "support/gpu.hpp"

#include "gpu_runtime/call_scope.hpp"
#include "support/spin.hpp"

namespace laptime::test::LAPTIME_VENDOR {
namespace {

namespace vendor = detail::LAPTIME_VENDOR;
using vendor::Stream;
using VendorExecutor = GpuExecutor<vendor::is_hip ? ExecutorKind::hip : ExecutorKind::cuda, Stream>;

void check(vendor::Result result) {
  if (!result.ok())
    throw std::runtime_error(result.call + (" gave " + std::to_string(result.code)));
}

Stream as_stream(void* stream) { return static_cast<Stream>(stream); }

class VendorGpu final : public Gpu {
 public:
  std::shared_ptr<Executor> borrow(void* stream, int device) const override {
    return VendorExecutor::create(device, as_stream(stream));
  }

  Lane lane(Executor& executor, std::string name, void* stream) const override {
    return executor.lane(std::move(name), as_stream(stream));
  }

  void* stream_of(Executor& executor) const override {
    return dynamic_cast<VendorExecutor&>(executor).stream();
  }

  StreamOwner create_stream(bool is_blocking) const override {
    Stream stream = nullptr;
    check(LAPTIME_GPU_CALL(StreamCreateWithFlags, &stream,
                           is_blocking ? 0 : LAPTIME_GPU(StreamNonBlocking)));
    return {stream, [](Stream owned) { static_cast<void>(LAPTIME_GPU(StreamDestroy)(owned)); }};
  }

  void* per_thread_stream() const override { return LAPTIME_GPU(StreamPerThread); }

  void spin(void* stream, double ms, int device) const override {
    vendor::CallScope scope(device);
    scope.check(vendor::spin(as_stream(stream), ms));
  }

  void order(void* stream, void* awaited) const override {
    vendor::EventHandle event = nullptr;
    check(LAPTIME_GPU_CALL(EventCreateWithFlags, &event, LAPTIME_GPU(EventDisableTiming)));
    const std::shared_ptr<void> owner(event, LAPTIME_GPU(EventDestroy));
    check(LAPTIME_GPU_CALL(EventRecord, event, as_stream(awaited)));
    check(LAPTIME_GPU_CALL(StreamWaitEvent, as_stream(stream), event, 0));
  }

  void begin_capture(void* stream) const override {
    check(LAPTIME_GPU_CALL(StreamBeginCapture, as_stream(stream),
                           LAPTIME_GPU(StreamCaptureModeGlobal)));
  }

  CapturedGraph end_capture(void* stream) const override {
    LAPTIME_GPU(Graph_t) handle = nullptr;
    check(LAPTIME_GPU_CALL(StreamEndCapture, as_stream(stream), &handle));
    const std::shared_ptr<void> graph(handle, LAPTIME_GPU(GraphDestroy));
    std::size_t nodes = 0;
    check(LAPTIME_GPU_CALL(GraphGetNodes, handle, nullptr, &nodes));
    LAPTIME_GPU(GraphExec_t) executable = nullptr;
    check(LAPTIME_GPU_CALL(GraphInstantiateWithFlags, &executable, handle, 0));
    const std::shared_ptr<void> owner(executable, LAPTIME_GPU(GraphExecDestroy));
    return {nodes, [owner, executable, stream] {
              check(LAPTIME_GPU_CALL(GraphLaunch, executable, as_stream(stream)));
            }};
  }

  int current_device() const override {
    int device = -1;
    check(LAPTIME_GPU_CALL(GetDevice, &device));
    return device;
  }

  void set_device(int device) const override { check(LAPTIME_GPU_CALL(SetDevice, device)); }

  int provoke_error() const override { return LAPTIME_GPU(SetDevice)(9999); }

  int take_error() const override { return LAPTIME_GPU(GetLastError)(); }

  bool calls_erase_errors() const override {
    provoke_error();
    current_device();
    return take_error() == 0;
  }
};

}  // namespace

const Gpu& gpu() {
  static const VendorGpu instance;
  return instance;
}

}  // namespace laptime::test::LAPTIME_VENDOR
