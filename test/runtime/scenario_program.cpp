#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "scenario.hpp"

namespace laptime::scenario {
namespace {

std::string second_argument;

}  // namespace

const std::string& argument() { return second_argument; }

Identity host(const char* label) { return {label, "host", "CPU"}; }

void record(Profiler& profiler, const char* name, int calls) {
  for (int call = 0; call < calls; ++call) const auto region = profiler.region(name);
}

void sleep_ms(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

void signal_later(int signal, int delay_ms) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([=] {
    sleep_ms(delay_ms);
    kill(getpid(), signal);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool await_file(const std::string& file) {
  for (int attempt = 0; attempt < 20'000; ++attempt) {
    if (access(file.c_str(), F_OK) == 0) return true;
    sleep_ms(1);
  }
  return false;
}

int in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    work();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

std::atomic<bool> Driver::hangs{false};
std::atomic<int> Driver::reads{0};

int Driver::current_process() noexcept { return getpid(); }

ClockStatus Driver::call() const noexcept {
  if (current_process() != maker_) _exit(99);
  while (hangs) sleep_ms(1);
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(1);
  while (std::chrono::steady_clock::now() < end) {
  }
  return {};
}

Driver::~Driver() { call(); }

ClockStatus Driver::create(Event& event) noexcept {
  static std::atomic<char*> next{nullptr};
  event = ++next;
  return call();
}

void Driver::destroy(const Event* /*events*/, std::size_t /*count*/) noexcept { call(); }
ClockStatus Driver::record(Event& /*event*/, bool /*in_flight*/) noexcept { return call(); }
ClockStatus Driver::wait(Event event) noexcept { return query(event); }

ClockStatus Driver::query(Event /*event*/) noexcept {
  ++reads;
  return call();
}

ClockStatus Driver::elapsed(Event start, Event /*stop*/, double& milliseconds) noexcept {
  milliseconds = 0.005;
  return query(start);
}

}  // namespace laptime::scenario

int main(int count, char** words) try {
  using namespace laptime::scenario;
  if (count > 2) second_argument = words[2];
  Scenarios all = processes();
  all.merge(long_jobs());
  return all.at(count > 1 ? words[1] : "")();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 98;
}
