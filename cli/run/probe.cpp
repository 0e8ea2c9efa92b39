#include "run/probe.hpp"

#include <unistd.h>

#include "installation.hpp"
#include "peaks/peak_store.hpp"
#include "run/child.hpp"
#include "run/run_folder.hpp"

namespace laptime::cli {
namespace {

/// The command's settings for OpenMP and for laptime are not meant for the probe.
std::vector<std::string> environment_of_probe() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view family = variable.substr(0, variable.find('_'));
    if (family != "OMP" && family != "GOMP" && family != "KMP" && family != "LAPTIME") {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

}  // namespace

HardwareLimits probe_in_solver(int threads) {
  if (!PeakStore().is_writable()) {
    throw InputError("there is nowhere to keep them; set XDG_CACHE_HOME to a writable folder");
  }
  const RunFolder folder;
  const std::filesystem::path file = folder.path() / "peaks.json";
  Child probe({installed_file("laptime-solve"), "probe", std::to_string(threads), file},
              environment_of_probe(), true);
  while (!probe.wait_status()) probe.wait(std::chrono::seconds(1));
  if (probe.wait_status() != 0) throw DeviceError("the probe did not finish");
  return Profile::load(file).executors.at(0).hardware;
}

}  // namespace laptime::cli
