// A user's program, written against version 0.1 of the public interface. It must keep compiling
// without a warning and keep passing, so add to it but never change what is here.

#define LAPTIME_ANNOTATIONS 1

#include <iostream>
#include <laptime/laptime.hpp>
#include <laptime/profiling/diff.hpp>
#include <sstream>

namespace {

using namespace laptime;

int failures = 0;
int callback_depth = 0;
int callback_pushes = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "FAILED: " << what << '\n';
  ++failures;
}

template <class Expected, class Work>
bool throws(Work work) {
  try {
    work();
  } catch (const Expected&) {
    return true;
  }
  return false;
}

template <class Report>
bool prints(const Report& report, const char* part) {
  std::ostringstream text;
  text << report;
  return text.str().find(part) != std::string::npos;
}

/// Overrides every function that a clock had. Each event is a millisecond after the one before.
class CountingClock final : public DeviceClock {
 public:
  ClockStatus create(Event& event) noexcept override {
    event = new (std::nothrow) double;
    return {};
  }
  void destroy(const Event* events, std::size_t count) noexcept override {
    while (count-- > 0) delete static_cast<double*>(events[count]);
  }
  ClockStatus record(Event& event, bool /*in_flight*/) noexcept override {
    *static_cast<double*>(event) = ++now_ms_;
    return {ClockStatus::Code::ok, "record", ""};
  }
  ClockStatus query(Event /*event*/) noexcept override { return {ClockStatus::Code::ok}; }
  ClockStatus wait(Event /*event*/) noexcept override { return {}; }
  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override {
    milliseconds = *static_cast<double*>(stop) - *static_cast<double*>(start);
    return {};
  }
  ClockStatus read_batch(const std::function<void()>& reads, bool here) noexcept override {
    return DeviceClock::read_batch(reads, here);
  }
  bool capturing() noexcept override { return false; }
  bool stream_per_thread() const noexcept override { return false; }
  void forget_stream() noexcept override {}

 private:
  double now_ms_ = 0;
};

void annotated() {
  LAPTIME_FUNC_RANGE();
  LAPTIME_MARK_LINE();
}

void use_a_profiler_of_ones_own() {
  Profiler profiler(Identity{"own", "fpga", "a board"}, std::make_unique<CountingClock>(),
                    Profiler::Environment::ignored);
  expect(throws<ProfilingDisabled>([&] { profiler.get_time_ms(); }), "an unread timer throws");
  expect(throws<InputError>([&] { profiler.enable({false, false, 1, true, 2.0}); }), "bad budget");
  profiler.enable(ProfilingOptions{true, true, 100, true, 0.0});
  profiler.set_hardware(HardwareLimits{100, 1e6, 1e-3});
  profiler.set_label("renamed");
  expect(throws<TimerNotReady>([&] { profiler.try_get_time_ms(); }), "an idle timer throws");
  profiler.start_timer();
  profiler.stop_timer();
  expect(profiler.get_time_ms() == 1, "the timer");
  {
    const ScopedRegion outer = profiler.region("outer", Work{800, 100});
    { const auto operation = profiler.operation("operation"); }
    { const auto operation = profiler.uncapturable_operation("copy", Work{8}); }
    const Profiler::Wait waiting(profiler);
  }
  profiler.add_to_timeline("kernel", 7, 1000, 2000);
  profiler.close();
  const Profile profile = profiler.profile();
  const Region* outer = profile.find({"outer"});
  expect(outer != nullptr && outer->device && outer->device->total_ms == 5 && outer->bytes == 808,
         "a device span and its work");
  expect(profile.find(std::vector<std::string>{"outer", "copy"}) != nullptr, "a path as a vector");
  const Timeline& timeline = profile.executors.at(0).timeline;
  expect(timeline.spans.size() == 3 && timeline.activity.size() == 1, "the timeline");
  expect(profiler.identity().label == "renamed" && profiler.hardware().bandwidth_gbs == 100,
         "what was set");
  profiler.reset();
  profiler.disable();
  expect(!profiler.enabled() && profiler.profile().executors.at(0).regions.empty(), "a reset");
}

Profile solve_on(const std::shared_ptr<Executor>& executor) {
  const Csr matrix(executor, poisson2d(8));
  const Vector b(executor, static_cast<std::size_t>(matrix.rows()), 1.0);
  Vector x = b.clone();
  x.fill(0);
  Solver solver(matrix, SolverOptions{Method::cg, Preconditioner::jacobi, 1e-10, 200, 30, {}});
  executor->enable_profiling();
  executor->push_region("run");
  executor->start_timer();
  const SolveResult result = solver.solve(b, x);
  executor->stop_timer();
  annotated();
  executor->pop_region();
  executor->synchronize();
  expect(result.converged() && executor->get_time_ms() > 0, "a timed solve");
  expect(std::string(to_string(solver.method())) == "cg", "the method's name");

  write_matrix_market("consumer-solution.mtx", x.to_host());
  expect(read_matrix_market_vector("consumer-solution.mtx") == x.to_host(), "a vector's file");
  expect(read_matrix_market("consumer-solution.mtx").rows == 64, "a matrix's file");
  return executor->profile();
}

void use_reports(Profile profile) {
  expect(profile.find({"run", "solve"}) != nullptr && profile.find({"run", "annotated"}) != nullptr,
         "the solve's regions");
  profile.metadata["rows"] = 64;
  profile.residuals.push_back(ResidualSample{1.0, 0.5});
  for (const char* file :
       {"consumer.json", "consumer.trace.json", "consumer.html", "consumer.csv", "consumer.txt"}) {
    Profile::check_destination(file);
    profile.save(file);
  }
  const Profile loaded = Profile::load("consumer.json");
  expect(loaded.metadata.at("rows").text() == "64" && prints(loaded, "solve"), "a saved profile");
  expect(Profile::from_json(profile.to_json()).to_json() == loaded.to_json(), "the JSON text");
  const Diff diff = compare({profile}, {loaded});
  expect(diff.regressions(5).empty() && diff.runs_before == 1 && prints(diff, "run"),
         "a diff of a run with itself");
  profile.append(loaded);
  expect(profile.executors.size() == 2, "appending");
}

void use_listeners_and_traces(Executor& executor) {
  set_push_region_callback([](const char*) { ++callback_depth, ++callback_pushes; });
  set_pop_region_callback([] { --callback_depth; });
  const auto work = [&] { const auto region = executor.region("traced"); };
  const Activity activity = trace_activity(executor, work);
  set_push_region_callback(nullptr);
  set_pop_region_callback(nullptr);
  expect(callback_pushes == 1 && callback_depth == 0, "the callbacks");
  expect(activity.summary(ActivitySection::ranges).size() == 1 && prints(activity, "traced"),
         "an activity trace");
  ActivityTrace trace(executor, ActivityOptions{true, false, 1 << 20, 1});
  trace.start();
  mark("instant");
  trace.stop(7);
  expect(trace.records().size() == 1 && trace.records()[0].tag == "7", "a tagged trace");
  expect(benchmark_activity(executor, work, {false, false, 1 << 20, 0}).passes == 1, "a benchmark");
  expect(profile_external(executor, [] { return 3; }) == 3, "an outside capture");
}

}  // namespace

int main() try {
  use_a_profiler_of_ones_own();
  expect(list_devices(ExecutorKind::host).size() == 1, "the host's description");
  expect(throws<DeviceError>([] { CudaExecutor::create(-1); }), "a CUDA device that is not there");
  expect(throws<Error>([] { HipExecutor::create(-1, nullptr); }), "a HIP device that is not there");
  const std::shared_ptr<Executor> executor = HostExecutor::create();
  use_reports(solve_on(executor));
  use_listeners_and_traces(*executor);
  executor->reset_profile();
  executor->disable_profiling();
  executor->close();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
