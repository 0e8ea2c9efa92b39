// A CUDA program that knows nothing of laptime. Its argument names what it does.

#include <dlfcn.h>
#include <malloc.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "simulated/cupti.hpp"

namespace {

namespace simulated = laptime::simulated;

template <class... Arguments>
void tell(const char* variable, const char* name, Arguments... arguments) {
  const char* const path = std::getenv(variable);
  void* const tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (void* const function = tool != nullptr ? dlsym(tool, name) : nullptr)
    reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
}

/// As cuInit does.
void start_cuda() { tell("CUDA_INJECTION64_PATH", "InitializeInjection"); }

void launch(const char* symbol, double ms) {
  simulated::cuda().launch(nullptr, simulated::from_ms(ms), {}, symbol);
}

void wait_for_device() { simulated::cuda().synchronize_stream(nullptr); }

void run_ranges() {
  nvtxRangePushA("main");
  start_cuda();
  launch("_Z5setupv", 1);
  for (int step = 0; step < 1000; ++step) {
    nvtxRangePushA("step");
    launch("_Z4axpyPd", 0.25);
    nvtxRangePop();
  }
  nvtxRangePushA("write");
  nvtxRangePop();
  nvtxRangePop();
  launch("_Z5checkv", 4);
  wait_for_device();
}

/// Prints how many bytes the heap grew by in the last 200,000 launches.
void run_long() {
  const auto heap_bytes_after = [](int launches) {
    for (int step = 1; step <= launches; ++step) {
      nvtxRangePushA("step");
      launch("_Z4axpyPd", 0.25);
      nvtxRangePop();
      if (step % 10 == 0) wait_for_device();
    }
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
  };
  start_cuda();
  // laptime keeps the latest million calls, so the heap may grow until it has that many.
  const double settled = heap_bytes_after(1'100'000);
  std::printf("%.0f\n", heap_bytes_after(200'000) - settled);
}

void run_thread_that_is_early() {
  std::promise<void> opened;
  std::promise<void> started;
  std::thread worker([&] {
    nvtxRangePushA("early");
    opened.set_value();
    started.get_future().wait();
    launch("_Z4axpyPd", 3);
    nvtxRangePop();
  });
  opened.get_future().wait();
  nvtxRangePushA("work");
  start_cuda();
  launch("_Z4axpyPd", 1);
  started.set_value();
  worker.join();
  nvtxRangePop();
  wait_for_device();
}

void run_kokkos() {
  struct Actions {
    void (*fence)(std::uint32_t);
    void (*unused[31])();
  };
  constexpr const char* tool = "KOKKOS_TOOLS_LIBS";
  start_cuda();
  tell(tool, "kokkosp_init_library", 0, std::uint64_t{20240906}, 0U, nullptr);
  bool settings[256]{true};
  tell(tool, "kokkosp_request_tool_settings", 1U, settings);
  std::puts(settings[0] ? "fences kept" : "fences declined");
  tell(tool, "kokkosp_provide_tool_programming_interface", 1U,
       Actions{[](std::uint32_t) { std::puts("fence"); }, {}});
  std::uint64_t id = 0;
  tell(tool, "kokkosp_begin_parallel_for", "on CUDA", 2U << 24, &id);
  launch("_Z4axpyPd", 3);
  tell(tool, "kokkosp_end_parallel_for", id);
  std::puts("HIP");
  tell(tool, "kokkosp_begin_parallel_for", "on HIP", 3U << 24, &id);
  tell(tool, "kokkosp_end_parallel_for", id);
  wait_for_device();
}

}  // namespace

int main(int count, char** words) {
  const std::string_view scenario = count > 1 ? words[1] : "";
  if (count > 2) simulated::cupti().fail_next("Subscribe", CUPTI_ERROR_UNKNOWN);
  if (scenario == "kokkos") {
    run_kokkos();
  } else if (scenario == "long") {
    run_long();
  } else if (scenario == "early") {
    run_thread_that_is_early();
  } else if (scenario == "bare") {
    start_cuda();
    launch("_Z5checkv", 4);
    wait_for_device();
  } else if (scenario == "idle") {
    start_cuda();
    nvtxRangePushA("main");
    nvtxRangePop();
  } else if (scenario == "host") {
    nvtxRangePushA("main");
    nvtxRangePop();
  } else {
    run_ranges();
  }
  if (scenario == "killed") std::raise(SIGTERM);
  if (scenario == "forking" && fork() != 0) wait(nullptr);
  std::printf("%zu waits\n", simulated::cuda().waits());
}
