#include "interposer/wanted.hpp"
#include "process/routines.hpp"

namespace laptime::attach {

void list_process_names(WantedNames& names) noexcept {
  const auto add = [&](Leaving leaving, std::initializer_list<const char*> functions) {
    const RoutineId routine{Family::process, static_cast<std::uint16_t>(leaving), 0};
    for (const char* name : functions)
      names.add({name}, {routine, Signature::registers, "libc.so"});
  };
  add(Leaving::ends, {"_exit", "_Exit", "quick_exit"});
  // The execl family is left out, since it can have more arguments than a stub passes on.
  add(Leaving::executes, {"execv", "execve", "execvp", "execvpe", "fexecve", "daemon"});
  add(Leaving::kills, {"kill"});
  add(Leaving::raises, {"raise"});
  add(Leaving::aborts, {"abort"});
  add(Leaving::jumps, {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"});
}

}  // namespace laptime::attach
