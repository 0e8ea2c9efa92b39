// Makes a call or two, and then does what its argument names.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "tiny_blas.hpp"

namespace {

std::string scenario;
std::jmp_buf before_the_call;
volatile std::sig_atomic_t signals_received = 0;

void in_child(void (*work)()) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
}

void factorise(int rows, int stride) {
  int info = 0;
  dgetrf_(&rows, &rows, nullptr, &stride, nullptr, &info);
}

void leave_by_error_handler() {
  try {
    if (setjmp(before_the_call) == 0) factorise(10, 1);
  } catch (int) {
    std::puts("caught");
  }
  factorise(100, 100);
}

void call_on_threads() {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int size = 1; size <= 1000; ++size) factorise(size, size);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void wait_for_signals(bool counts_them) {
  if (counts_them) std::signal(SIGTERM, [](int) { signals_received = signals_received + 1; });
  std::fclose(std::fopen("ready", "w"));
  for (int step = 0; step < 6000 && signals_received == 0; ++step) usleep(10'000);
  for (int step = 0; step < 50; ++step) usleep(10'000);
  std::printf("%d", signals_received);
}

void print_state_after_first_call() {
  if (dlsym(RTLD_DEFAULT, "no such function") != nullptr) return;
  errno = EDOM;
  std::feclearexcept(FE_ALL_EXCEPT);
  dot_of_three();
  std::printf("%d %d %d", errno == EDOM, std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT),
              dlerror() != nullptr);
}

void call_with_cancellation_pending() {
  std::thread([] {
    pthread_cancel(pthread_self());
    dot_of_three();
  }).join();
}

void call_at_the_top_of_a_stack() {
  constexpr std::size_t size = 1 << 20;
  char* stack =
      static_cast<char*>(mmap(nullptr, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(stack, size, PROT_READ | PROT_WRITE);
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {stack, 0, size};
  makecontext(
      &coroutine, [] { _exit(5); }, 0);
  setcontext(&coroutine);
}

}  // namespace

void xerbla_(const char* /*routine*/, const int* /*argument*/, std::size_t /*length*/) {
  if (scenario == "throw") throw 1;
  if (scenario == "longjmp") std::longjmp(before_the_call, 1);
}

int main(int count, char** words) {
  scenario = count > 1 ? words[1] : "";
  if (scenario == "state") print_state_after_first_call();
  if (scenario == "atexit") std::atexit([] { dot_of_three(); });
  if (scenario == "clearenv") clearenv();
  if (scenario == "cancel") call_with_cancellation_pending();
  if (scenario == "coroutine") call_at_the_top_of_a_stack();
  dot_of_three();
  if (scenario == "_exit") _exit(5);
  if (scenario == "abort") std::abort();
  if (scenario == "interrupt") {  // As Python ends after Ctrl-C.
    std::signal(SIGINT, SIG_DFL);
    kill(getpid(), SIGINT);
  }
  if (scenario == "crash") __builtin_trap();
  if (scenario == "exec") {
    words[1] = nullptr;
    execv("/proc/self/exe", words);
  }
  if (scenario == "fork") {
    in_child([] { dot_of_three(); });
    in_child([] {});
    in_child([] { dot_of_three(); });
  }
  if (scenario == "throw" || scenario == "longjmp" || scenario == "refused")
    leave_by_error_handler();
  if (scenario == "threads") call_on_threads();
  if (scenario == "wait" || scenario == "count") wait_for_signals(scenario == "count");
}
