// Forks, subprocesses, plugins, handlers that exit, limits, and threads that end.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <fstream>
#include <thread>

#include "scenario.hpp"

namespace laptime::scenario {
namespace {

int plain() {
  Profiler profiler(host("plain"));
  if (!argument().empty()) record(profiler, argument().c_str());
  return 0;
}

/// Children do all sorts of things with the profilers that another thread is busy with.
int fork_while_recording() {
  static Profiler profiler({"device", "fake", ""}, std::make_unique<Driver>());
  static Profiler on_host(host("host"));
  std::atomic<bool> stop{false};
  std::thread worker([&] {
    while (!stop) {
      const auto region = profiler.region("parent's");
      record(on_host, "parent's");
      profiler.start_timer();
      profiler.stop_timer();
      Profiler brief(host("brief"));
    }
  });
  int failures = 0;
  for (int child = 0; child < 20; ++child) {
    sleep_ms(1);
    failures += 0 != in_child([&] {
                  if (child % 4 == 1 && !profiler.profile().executors[0].regions.empty()) _exit(1);
                  if (child % 4 == 2) profiler.reset(), profiler.close(), profiler.enable();
                  if (child % 4 == 3) record(profiler, "child's", 10), profiler.start_timer();
                });
  }
  stop = true;
  worker.join();
  return failures;
}

int fork_workers() {
  static Profiler profiler(host("main"));
  record(profiler, "before");
  const auto around = profiler.region("around");
  profiler.push_region("pushed");
  int failures = 0;
  for (int worker = 0; worker < 3; ++worker) {
    failures += 0 != in_child([] {
                  record(profiler, "job", 5);
                  profiler.pop_region();
                  Profiler own(host("own"));
                  record(own, "own job");
                });
  }
  failures += 0 != in_child([] {});
  profiler.pop_region();
  return failures;
}

/// The guard's thread does not exist in the child.
int fork_from_thread() {
  static Profiler profiler({"device", "fake", ""}, std::make_unique<Driver>());
  static const ScopedRegion whole_run = profiler.region("whole run");
  int status = -1;
  std::thread([&] { status = in_child([] {}); }).join();
  return status != 0 ? 1 : 0;
}

int with_subprocess() {
  const auto start = [](const char* command) { return std::system(command) != 0; };
  if (argument() == "before" && start("scenario_program plain child")) return 1;
  Profiler profiler(host("parent"));
  record(profiler, "parent");
  if (argument() == "during") return start("scenario_program plain child; scenario_program plain");
  if (argument() == "after") return start("scenario_program late_child &");
  return 0;
}

int late_child() {
  await_file("run.json");
  sleep_ms(200);
  Profiler profiler(host("plain"));
  record(profiler, "child");
  return 0;
}

int two_plugins() {
  std::vector<long (*)(const char*)> works;
  for (const char* name : {"a", "b"}) {
    const std::string file = argument() + name + ".so";
    void* plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (plugin == nullptr) throw std::runtime_error(dlerror());
    works.push_back(reinterpret_cast<long (*)(const char*)>(dlsym(plugin, "record_once")));
    works.back()(name);
    dlclose(plugin);  // A plugin that has recorded must stay, or its handlers would dangle.
  }
  long in_a = 0;
  long in_b = 0;
  for (int call = 1; call < 1000; ++call) in_a = works[0]("a"), in_b = works[1]("b");
  if (std::getenv("RESHAPING") != nullptr) {
    void* const first = dlopen((argument() + "a.so").c_str(), RTLD_NOW | RTLD_NOLOAD);
    reinterpret_cast<void (*)()>(dlsym(first, "stay_reshaping"))();
  }
  if (std::getenv("KILL") != nullptr) raise(SIGTERM);
  return in_a == 1000 && in_b == 1000 ? 0 : 1;
}

/// Nearly all of this loop's time is inside the profiler.
int exit_from_handler() {
  static Profiler profiler({"x", "x", ""},
                           argument() == "device" ? std::make_unique<Driver>() : nullptr);
  std::signal(SIGTERM, [](int) {
    alarm(20);
    record(profiler, "in the handler");
    std::exit(42);
  });
  record(profiler, "step", 100);
  signal_later(SIGTERM, 3);
  for (;;) {
    record(profiler, "step");
    if (argument() != "timer") continue;
    profiler.start_timer();
    profiler.stop_timer();
    profiler.get_time_ms();
  }
}

/// The signal most likely finds the thread inside malloc, and the exit has memory to free.
int exit_inside_malloc() {
  static Profiler profiler(host("job"));
  static const std::vector<char> freed_at_exit(5000);
  std::signal(SIGTERM, [](int signal) {
    std::signal(signal, SIG_DFL);
    alarm(20);
    std::exit(42);
  });
  record(profiler, "step");
  std::puts("the result");
  signal_later(SIGTERM, 3);
  for (;;) std::free(std::malloc(100'000));
}

int workers_before_first_use() {
  for (int worker = 0; worker < 3; ++worker) {
    in_child([] {
      Profiler profiler(host("worker"));
      record(profiler, "job");
    });
  }
  return plain();
}

int set_variable_late() {
  { const ScopedRegion early("early"); }
  setenv("LAPTIME_PROFILE", "run.json", 1);
  Profiler profiler(host("job"));
  record(profiler, "step");
  const ScopedRegion late("late");
  return 0;
}

int many_regions() {
  static Profiler profiler(host("many"));
  for (int name = 0; name < 2000; ++name) record(profiler, std::to_string(name).c_str());
  std::puts("the result");
  return 7;
}

/// Records a long timeline, and then allows only that many more megabytes.
int limit_memory() {
  static Profiler profiler(host("limited"));
  record(profiler, "step", 500'000);
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(getpagesize()) + (std::stoul(argument()) << 20);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
  for (int name = 0; name < 5000; ++name) {
    char text[16];
    std::snprintf(text, sizeof text, "%d", name);
    record(profiler, text);
  }
  return 7;
}

int exit_on_small_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  const auto work = [](void*) -> void* {
    static Profiler living(host("living"));
    {
      Profiler destroyed(host("destroyed"));
      for (Profiler* profiler : {&living, &destroyed}) {
        for (int depth = 0; depth < 2000; ++depth) profiler->push_region("deep");
        for (int depth = 0; depth < 2000; ++depth) profiler->pop_region();
      }
    }
    std::exit(living.profile().executors.size() == 1 ? 7 : 1);
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, work, nullptr) == 0) pthread_join(thread, nullptr);
  return 1;
}

/// Prints how many bytes each short thread leaves behind.
int record_as_threads_end() {
  static Profiler profiler(host("threads"));
  profiler.enable();
  struct Cache {
    ~Cache() { record(profiler, "thread-local"); }
  };
  static pthread_key_t key;
  const auto run = [](int threads) {
    for (int thread = 0; thread < threads; ++thread) {
      std::thread([] {
        thread_local const Cache cache;
        record(profiler, "job");
        pthread_setspecific(key, &key);
      }).join();
    }
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  record(profiler, "main");  // So that laptime's key comes first, and this one's destructor after.
  pthread_key_create(&key, [](void*) { record(profiler, "key"); });
  const double before = run(100);
  std::printf("%.0f\n", (run(1000) - before) / 1000);
  const Profile profile = profiler.profile();
  return profile.find({"thread-local"})->calls == 1100 && profile.find({"key"})->calls == 1100 ? 0
                                                                                               : 1;
}

int main_thread_exits() {
  static Profiler profiler(host("main"));
  std::signal(SIGUSR2, [](int) {});
  record(profiler, "main");
  std::thread([] {
    sleep_ms(50);
    record(profiler, "worker");
  }).detach();
  alarm(20);
  pthread_exit(nullptr);
}

int keep_caller_state() {
  feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  errno = EDOM;
  {
    Profiler profiler({"device", "fake", ""}, std::make_unique<Driver>());
    record(profiler, "step", 100);
    { const ScopedRegion alone("alone"); }
    profiler.profile();
  }
  return errno == EDOM ? 0 : 1;
}

}  // namespace

Scenarios processes() {
  return {{"plain", plain},
          {"fork_while_recording", fork_while_recording},
          {"fork_workers", fork_workers},
          {"fork_from_thread", fork_from_thread},
          {"with_subprocess", with_subprocess},
          {"late_child", late_child},
          {"two_plugins", two_plugins},
          {"exit_from_handler", exit_from_handler},
          {"exit_inside_malloc", exit_inside_malloc},
          {"workers_before_first_use", workers_before_first_use},
          {"set_variable_late", set_variable_late},
          {"many_regions", many_regions},
          {"limit_memory", limit_memory},
          {"exit_on_small_stack", exit_on_small_stack},
          {"record_as_threads_end", record_as_threads_end},
          {"main_thread_exits", main_thread_exits},
          {"keep_caller_state", keep_caller_state}};
}

}  // namespace laptime::scenario
