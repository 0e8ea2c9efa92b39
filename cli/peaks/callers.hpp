#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::cli {

/// Who worked at the same time on one machine, as far as their profiles tell.
struct Callers {
  int ranks = 1;  ///< 0 if the profiles are of a job whose other ranks may have been here too.
  int in_each_rank = 1;  ///< The most threads, of any of a rank's processes, that did work at once.
};

/// `executors` are those of that machine that did work, and `all` the whole profile.
Callers count_callers(const std::vector<ExecutorProfile*>& executors, const Profile& all);

}  // namespace laptime::cli
