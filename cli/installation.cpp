#include "installation.hpp"

#include <laptime/profiling/error.hpp>

namespace laptime::cli {

std::filesystem::path installed_file(const char* name) {
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::filesystem::path file = (folder / LAPTIME_MODULES_FROM_PROGRAM / name).lexically_normal();
  if (!std::filesystem::exists(file)) {
    throw InputError(file.string() +
                     " is missing: this program needs the rest of its installation");
  }
  return file;
}

}  // namespace laptime::cli
