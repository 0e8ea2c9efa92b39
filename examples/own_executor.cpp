// The profiler inside an executor class of your own. Links laptime::profiling only.
// The "device" is a worker thread; task_queue.hpp has it, and its DeviceClock.

#include <iostream>
#include <laptime/profiling/profiler.hpp>

#include "task_queue.hpp"

namespace {

class QueueExecutor {
 public:
  laptime::Profiler& profiler() { return profiler_; }

  void run(const char* name, std::function<void()> task) {
    auto region = profiler_.region(name);
    queue_.submit(std::move(task));
  }

 private:
  TaskQueue queue_;
  laptime::Profiler profiler_{{"queue", "custom", "task queue"},
                              std::make_unique<QueueClock>(queue_)};
};

}  // namespace

int main() {
  QueueExecutor exec;
  exec.profiler().enable();
  for (int step = 0; step < 5; ++step) {
    exec.run("slow task", [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  }
  std::cout << exec.profiler().profile();
}
