#pragma once

#include <atomic>
#include <functional>
#include <laptime/profiling/profiler.hpp>
#include <map>
#include <string>

/// The parts of scenario_program, which behaves as real programs do when they fork, are signalled
/// or run out of room. Its first argument names the scenario; the tests judge what it leaves
/// behind.
namespace laptime::scenario {

using Scenarios = std::map<std::string, std::function<int()>>;

Scenarios processes();
Scenarios long_jobs();

/// The second argument, or an empty text.
const std::string& argument();

/// A host profiler with this label.
Identity host(const char* label);

void record(Profiler& profiler, const char* name, int calls = 1);
void sleep_ms(int ms);

/// Sends this process `signal` after `delay_ms`, from a thread that takes no signal itself.
void signal_later(int signal, int delay_ms);

/// Waits until `file` exists, for 20 s at most.
bool await_file(const std::string& file);

/// Runs `work` in a forked child that then calls exit(0), and gives the child's wait status. A
/// child that hangs is ended by SIGALRM.
int in_child(const std::function<void()>& work);

/// A device whose calls take about a microsecond, as a driver's do. It ends the process with status
/// 99 if any other process than its maker calls or destroys it.
class Driver final : public DeviceClock {
 public:
  static std::atomic<bool> hangs;
  static std::atomic<int> reads;

  ~Driver() override;
  ClockStatus create(Event& event) noexcept override;
  void destroy(const Event* events, std::size_t count) noexcept override;
  ClockStatus record(Event& event, bool in_flight) noexcept override;
  ClockStatus query(Event event) noexcept override;
  ClockStatus wait(Event event) noexcept override;
  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override;

 private:
  ClockStatus call() const noexcept;

  int maker_ = current_process();
  static int current_process() noexcept;
};

}  // namespace laptime::scenario
