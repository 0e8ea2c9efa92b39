// Makes a call or two, and then does what its argument names.

#include <sys/wait.h>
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
  errno = EDOM;
  std::feclearexcept(FE_ALL_EXCEPT);
  dot_of_three();
  std::printf("%d %d", errno == EDOM, std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
}

}  // namespace

void xerbla_(const char* /*routine*/, const int* /*argument*/, std::size_t /*length*/) {
  if (scenario == "throw") throw 1;
  if (scenario == "longjmp") std::longjmp(before_the_call, 1);
}

int main(int count, char** words) {
  scenario = count > 1 ? words[1] : "";
  if (scenario == "state") print_state_after_first_call();
  dot_of_three();
  if (scenario == "_exit") _exit(5);
  if (scenario == "abort") std::abort();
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
