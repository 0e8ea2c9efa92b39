// A program that uses executors without asking for a profile. Its argument adds a twist.

#include <sys/wait.h>
#include <unistd.h>

#include <laptime/executors.hpp>

namespace {

const std::shared_ptr<laptime::Executor> made_before_main = laptime::HostExecutor::create();

}  // namespace

int main(int count, char** words) {
  const std::string twist = count > 1 ? words[1] : "";
  made_before_main->set_label("static");
  { const auto region = made_before_main->region("early"); }
  for (int round = 0; round < 100; ++round) {
    const auto executor = laptime::HostExecutor::create();
    if (twist == "enable") executor->enable_profiling();
    if (twist == "disable") executor->disable_profiling();
    {
      const auto region = executor->region("step");
      const auto operation = executor->profiler().operation("operation");
    }
    if (twist == "reset") executor->reset_profile();
  }
  if (twist == "lanes") {
    // All are alive at once, and the later is destroyed first.
    const auto one = laptime::HostExecutor::create();
    const auto other = laptime::HostExecutor::create();
    const auto third = laptime::HostExecutor::create();
    { const auto region = one->region("alone"); }
    const auto outer = other->region("outer");
    const auto overlapping = third->region("overlapping");
  }
  if (twist == "enable late") {
    made_before_main->enable_profiling();
    if (made_before_main->profile().find({"early"}) == nullptr) return 1;
  }
  if (twist == "chdir" && chdir("/") != 0) return 1;
  if (twist == "fork") {
    if (fork() == 0) return 0;
    wait(nullptr);
  }
  const auto never_destroyed = laptime::HostExecutor::create();
  never_destroyed->set_label("alive");
  const auto never_closed = never_destroyed->region("until exit");
  std::exit(7);
}
