#pragma once

#include <laptime/laptime.h>

// Eight sibling regions, as in the benchmark "region", pushed and popped through liblaptime.

extern "C" {
void eight_siblings_in_fortran(int rounds);
void eight_siblings_in_fortran_by_handle(int rounds, laptime_executor executor);
}

namespace laptime::bench {

template <class PushAndPop>
void eight_names(int rounds, PushAndPop push_and_pop) {
  for (int round = 0; round < rounds; ++round) {
    push_and_pop("spmv");
    push_and_pop("dot");
    push_and_pop("axpy");
    push_and_pop("preconditioner");
    push_and_pop("norm");
    push_and_pop("halo exchange");
    push_and_pop("restrict");
    push_and_pop("prolong");
  }
}

[[gnu::flatten]] inline void in_c(int rounds, laptime_executor /*executor*/) {
  eight_names(rounds, [](const char* name) {
    laptime_push(name);
    laptime_pop();
  });
}

[[gnu::flatten]] inline void in_c_by_handle(int rounds, laptime_executor executor) {
  eight_names(rounds, [executor](const char* name) {
    laptime_executor_push(executor, name);
    laptime_executor_pop(executor);
  });
}

}  // namespace laptime::bench
