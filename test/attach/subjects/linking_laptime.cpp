// A program with a copy of laptime of its own, which it never switches on.

#include <laptime/executors.hpp>

#include "tiny_blas.hpp"

int main() {
  const auto exec = laptime::HostExecutor::create();
  const auto region = exec->region("own region");
  return dot_of_three() == 14 ? 0 : 1;
}
