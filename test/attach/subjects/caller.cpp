// A plugin that links a BLAS, as an extension module of Python or R does.

#include <cstdlib>
#include <thread>

#include "tiny_blas.hpp"

extern "C" double call_dot() { return dot_of_three(); }

[[gnu::constructor]] static void call_while_loading() {
  if (std::getenv("CALL_WHILE_LOADING") == nullptr) return;
  dot_of_three();
  std::thread(dot_of_three).join();  // The dynamic linker's lock is held meanwhile.
}
