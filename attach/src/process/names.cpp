#include "interposer/wanted.hpp"
#include "process/routines.hpp"

namespace laptime::attach {

void list_process_names(WantedNames& names) noexcept {
  const auto add = [&](const char* name, Leaving leaving) {
    names.add(
        {name},
        {{Family::process, static_cast<std::uint16_t>(leaving), 0}, Signature::narrow, "libc.so"});
  };
  for (const char* name : {"_exit", "_Exit", "quick_exit"}) add(name, Leaving::ends);
  // The execl family is left out, since it can have more arguments than a stub passes on.
  for (const char* name : {"execv", "execve", "execvp", "execvpe", "fexecve"})
    add(name, Leaving::executes);
}

}  // namespace laptime::attach
