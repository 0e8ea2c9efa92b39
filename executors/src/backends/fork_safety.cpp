#include "backends/fork_safety.hpp"

#include <omp.h>
#include <pthread.h>

#include <new>

namespace laptime::detail {
namespace {

/// Rises in each forked child, and never in the parent.
std::atomic<unsigned> forks{0};
std::atomic<bool> counts_forks{false};

}  // namespace

OwningProcess::OwningProcess() : forks_at_creation_(forks) {
  if (counts_forks) return;
  // Racing threads may each register a handler, which does no harm.
  if (pthread_atfork(nullptr, nullptr, [] { ++forks; }) != 0) throw std::bad_alloc();
  counts_forks = true;
}

bool OwningProcess::is_inherited() const noexcept { return forks != forks_at_creation_; }

bool can_use_openmp() {
  static std::atomic<const OwningProcess*> first_user{nullptr};
  return omp_get_max_threads() == 1 ||
         !get_or_make(first_user, [] { return OwningProcess(); }).is_inherited();
}

}  // namespace laptime::detail
