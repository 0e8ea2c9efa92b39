// Jobs that are signalled, killed, or saved while they run.

#define LAPTIME_ANNOTATIONS 1

#include <unistd.h>

#include <csignal>
#include <laptime/profiling/annotations.hpp>
#include <laptime/profiling/autosave.hpp>
#include <laptime/profiling/detail/thread_state.hpp>
#include <thread>

#include "scenario.hpp"

namespace laptime::scenario {
namespace {

bool has_default_handling(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

std::size_t thread_count() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return static_cast<std::size_t>(std::distance(begin(tasks), end(tasks)));
}

/// The signal most likely finds the thread inside the profiler.
[[noreturn]] void step_until_signalled(Profiler& profiler, int signal) {
  const auto solve = profiler.region("solve");
  record(profiler, "step", 1000);
  signal_later(signal, 30);
  for (;;) record(profiler, "step");
}

int until_signalled() {
  Profiler profiler(host("job"));
  step_until_signalled(profiler, std::stoi(argument()));
}

/// Much of this loop's time is spent moving the thread's figures, which cannot be read meanwhile.
int terminated_while_reshaping() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  signal_later(SIGTERM, 5);
  for (;;) {
    record(profiler, "step");
    profiler.reset();
  }
}

int stuck_while_reshaping() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  ++detail::thread_state.reshaping;
  raise(SIGTERM);
  alarm(20);
  for (;;) sleep_ms(1);
}

int device_until_terminated() {
  Profiler profiler({"job", "fake", ""}, std::make_unique<Driver>());
  step_until_signalled(profiler, SIGTERM);
}

int killed_after_a_save() {
  Profiler profiler({"job", "fake", ""}, std::make_unique<Driver>());
  const auto solve = profiler.region("solve");
  record(profiler, "step", 10);
  // The second save began after the regions above.
  for (int save = 0; save < 2; ++save) {
    unlink("run.json");
    if (!await_file("run.json")) return 1;
  }
  return Driver::reads == 0 ? raise(SIGKILL) : 2;
}

int hung_in_driver() {
  static Profiler profiler({"job", "fake", ""}, std::make_unique<Driver>());
  static Profiler other(host("other"));
  record(other, "fine");
  std::thread([] {
    const auto region = profiler.region("exchange");
    if (argument() == "saved") {
      raise(SIGUSR1);
      await_file("run.json");
    }
    Driver::hangs = true;
    record(profiler, "launch");
  }).detach();
  while (!Driver::hangs) sleep_ms(1);
  sleep_ms(50);
  raise(SIGTERM);
  return 1;
}

/// Opening a pipe that nobody reads blocks, as a dead file server does.
int hung_on_disk() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  raise(SIGTERM);
  return 1;
}

int save_and_carry_on() {
  Profiler profiler(host("job"));
  record(profiler, "step", 3);
  raise(SIGUSR1);
  if (!await_file("run.json") || std::rename("run.json", "early.json") != 0) return 1;
  record(profiler, "step", 4);
  return 0;
}

volatile std::sig_atomic_t handled = 0;
void (*earlier_handler)(int) = nullptr;

int programs_own_signals() {
  std::signal(SIGTERM, [](int) { handled = 1; });
  std::signal(SIGHUP, SIG_IGN);
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
  Profiler profiler(host("job"));
  record(profiler, "step");
  for (const int signal : {SIGTERM, SIGHUP, SIGINT}) kill(getpid(), signal);
  sleep_ms(50);
  int waited_for = 0;
  sigwait(&interrupt, &waited_for);
  return handled == 1 && waited_for == SIGINT && access("run.json", F_OK) != 0 ? 0 : 1;
}

int chaining_handler() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  earlier_handler = std::signal(SIGTERM, [](int signal) { earlier_handler(signal); });
  raise(SIGTERM);
  return await_file("run.json") && std::rename("run.json", "early.json") == 0 ? 0 : 1;
}

int when_signals_are_taken() {
  const std::size_t threads = thread_count();
  Profiler profiler(host("job"));
  if (!has_default_handling(SIGINT) || thread_count() != threads) return 1;
  profiler.enable();
  record(profiler, "step");
  if (has_default_handling(SIGINT)) return thread_count() == threads ? 10 : 2;
  const int idle = in_child([] { raise(SIGTERM); });
  const int recording = in_child([&] {
    if (!has_default_handling(SIGTERM)) _exit(1);
    record(profiler, "child's");
    raise(SIGTERM);
  });
  return idle == SIGTERM && recording == SIGTERM ? 0 : 3;
}

int autosave() {
  AutosaveOptions options;
  options.files = {"run.json"};
  options.interval_seconds = argument() == "interval" ? 0.01 : 0;
  options.signal = SIGUSR2;
  {
    Profiler profiler(host("job"));
    profiler.enable();
    Autosave saving(profiler, options);
    saving.set_metadata({{"case", "cavity"}});
    if (argument() == "terminated") step_until_signalled(profiler, SIGTERM);
    record(profiler, "step", 3);
    if (argument() == "signal") raise(SIGUSR2);
    if (argument() == "call" && !saving.save()) return 1;
    if (!await_file("run.json")) return 2;
    if (argument() == "exit") std::exit(0);
  }
  return has_default_handling(SIGTERM) && has_default_handling(SIGUSR2) ? 0 : 3;
}

int autosaves_in_turn() {
  Profiler profiler(host("job"));
  profiler.enable();
  for (int phase = 0; phase < 5; ++phase) {
    const Autosave saving(profiler, {{"run.json"}});
    record(profiler, "phase");
  }
  return 0;
}

int terminated_while_forking() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  const std::vector<char> slow_to_fork(50'000'000, 1);
  signal_later(SIGTERM, 20);
  for (;;) in_child([] { _exit(0); });
}

/// Succeeds once a forked worker dies without the wait for other ranks. It tries several, since a
/// busy machine can delay any one of them.
int workers_die_at_once() {
  Profiler profiler(host("job"));
  record(profiler, "step");
  for (int worker = 0; worker < 20; ++worker) {
    const auto begin = std::chrono::steady_clock::now();
    const int status = in_child([&] {
      record(profiler, "work");
      raise(SIGTERM);
    });
    if (!WIFSIGNALED(status)) return 1;
    if (std::chrono::steady_clock::now() - begin < std::chrono::milliseconds(400)) return 0;
  }
  return 2;
}

int interleaved_spans() {
  Profiler profiler(host("job"));
  Span first = profiler.span("first");
  const Span second = profiler.span("second");
  first.end();
  return 0;
}

int timer_only() {
  Profiler profiler(host("job"));
  for (int span = 0; span < 3; ++span) {
    profiler.start_timer();
    sleep_ms(2);
    profiler.stop_timer();
    profiler.get_time_ms();
  }
  return argument() == "terminated" ? raise(SIGTERM) : 0;
}

void assemble() {
  LAPTIME_FUNC_RANGE();
  sleep_ms(100);
}

int macros_only() {
  sleep_ms(100);
  assemble();
  return 0;
}

int workers_in_a_step() {
  Profiler profiler(host("job"));
  const ScopedRegion all("main");
  const auto step = profiler.region("step");
  std::atomic<int> arrived{0};
  const auto work = [&] {
    const ScopedRegion task("task");
    for (++arrived; arrived < 4;) sleep_ms(1);
    sleep_ms(100);
  };
  std::vector<std::thread> workers;
  for (int worker = 0; worker < 3; ++worker) {
    workers.emplace_back([&] {
      work();
      record(profiler, "own");
    });
  }
  work();
  for (std::thread& worker : workers) worker.join();
  return 0;
}

/// Threads record, start and end while the saving thread reads them every millisecond.
int busy_while_saved() {
  static Profiler profiler({"job", "fake", ""}, std::make_unique<Driver>());
  for (int round = 0; round < 30; ++round) {
    const auto work = [] {
      Profiler brief(host("brief"));
      const auto region = profiler.region("launch");
      for (int call = 0; call < 1000; ++call) {
        record(brief, "step");
        const ScopedRegion inner("inner");
      }
    };
    std::thread worker(work);
    work();
    worker.join();
  }
  return await_file("run.json") ? 0 : 1;
}

}  // namespace

Scenarios long_jobs() {
  return {{"until_signalled", until_signalled},
          {"terminated_while_reshaping", terminated_while_reshaping},
          {"stuck_while_reshaping", stuck_while_reshaping},
          {"device_until_terminated", device_until_terminated},
          {"killed_after_a_save", killed_after_a_save},
          {"hung_in_driver", hung_in_driver},
          {"hung_on_disk", hung_on_disk},
          {"save_and_carry_on", save_and_carry_on},
          {"programs_own_signals", programs_own_signals},
          {"chaining_handler", chaining_handler},
          {"when_signals_are_taken", when_signals_are_taken},
          {"autosave", autosave},
          {"autosaves_in_turn", autosaves_in_turn},
          {"terminated_while_forking", terminated_while_forking},
          {"workers_die_at_once", workers_die_at_once},
          {"interleaved_spans", interleaved_spans},
          {"timer_only", timer_only},
          {"macros_only", macros_only},
          {"workers_in_a_step", workers_in_a_step},
          {"busy_while_saved", busy_while_saved}};
}

}  // namespace laptime::scenario
