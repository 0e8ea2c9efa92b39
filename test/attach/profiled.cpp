#include "attach/profiled.hpp"

namespace laptime::test {

Profiled::Sum Profiled::sum(const std::string& routine) const {
  Sum sum;
  std::vector<const Region*> waiting;
  for (const ExecutorProfile& executor : profile.executors) {
    for (const Region& region : executor.regions) waiting.push_back(&region);
  }
  while (!waiting.empty()) {
    const Region& region = *waiting.back();
    waiting.pop_back();
    for (const Region& child : region.children) waiting.push_back(&child);
    if ((region.name + ' ').rfind(routine + ' ', 0) != 0) continue;
    sum.calls += region.calls;
    sum.regions += 1;
    sum.flops += region.flops;
    sum.bytes += region.bytes;
  }
  return sum;
}

std::string problems_in(const Profile& profile) {
  std::istringstream warnings(warnings_of(profile));
  std::string problems;
  for (std::string warning; std::getline(warnings, warning);) {
    if (warning.find("peak") == std::string::npos) problems += warning + '\n';
  }
  return problems;
}

Profiled profiled(const std::string& command, const std::string& options,
                  const std::string& before) {
  const Scratch folder;
  Profiled result{run(folder, before + " laptime run -o run.json " + options + " -- " + command),
                  {}};
  if (std::filesystem::exists(folder / "run.json")) {
    result.profile = Profile::load(folder / "run.json");
  }
  return result;
}

}  // namespace laptime::test
