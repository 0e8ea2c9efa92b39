#include <cstdlib>

#include "simulated/fixture.hpp"

namespace laptime::test {
namespace {

/// The variable is read once, so each test runs in a fresh process.
class SimulatedEnvironmentTests : public SimulatedTest {
 protected:
  SimulatedEnvironmentTests() {
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    setenv("LAPTIME_PROFILE", "stderr", 1);
  }
  ~SimulatedEnvironmentTests() override { unsetenv("LAPTIME_PROFILE"); }
};

TEST_P(SimulatedEnvironmentTests, PendingSpansAreReadAtDestructionAndAtExit) {
  const auto program = [&] {
    busy_in(*create(), "work", 3);
    const auto alive = create();
    busy_in(*alive, "work", 4);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "work +2 +7.00 ms");
}

TEST_P(SimulatedEnvironmentTests, TheReportSurvivesAnUnloadedRuntime) {
  const auto program = [&] {
    const auto executor = create();
    busy_in(*executor, "read", 3);
    executor->profile();
    busy_in(*executor, "pending", 4);
    runtime().fail_always(simulated::unloading);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "read +1 +3.00 ms.*pending +1 +-.*Warning");
}

TEST_P(SimulatedEnvironmentTests, ADestroyedBorrowedStreamIsNotTouched) {
  const auto program = [&] {
    StreamOwner stream = gpu().create_stream();
    const auto executor = gpu().borrow(stream.get());
    busy_in(*executor, "work", 3);
    stream.reset();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0),
              GetParam().kind == ExecutorKind::cuda ? "work +1 +3.00 ms" : "close");
}

TEST_P(SimulatedEnvironmentTests, ADestroyedStreamOfALaneIsNotTouched) {
  const auto program = [&] {
    StreamOwner stream = gpu().create_stream();
    const auto executor = create();
    const Lane lane = gpu().lane(*executor, "halo", stream.get());
    lane.push_region("pack");
    gpu().spin(stream.get(), 3);
    lane.pop_region();
    executor->wait_for(lane);
    stream.reset();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0),
              GetParam().kind == ExecutorKind::cuda ? "pack[^\n]* 1 +3.00 ms" : "close");
}

TEST_P(SimulatedEnvironmentTests, ABudgetQueuesNothingOnADestroyedBorrowedStream) {
  const auto program = [&] {
    setenv("LAPTIME_OVERHEAD", "1", 1);
    charge_for_calls();
    StreamOwner stream = gpu().create_stream();
    const auto alive = gpu().borrow(stream.get());
    auto destroyed = gpu().borrow(stream.get());
    for (const auto& executor : {alive, destroyed}) {
      for (int call = 0; call < 2000; ++call) busy_in(*executor, "work", 0.001);
    }
    stream.reset();
    destroyed.reset();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "work +4000 +~");
}

LAPTIME_INSTANTIATE(SimulatedEnvironmentTests, backends());

}  // namespace
}  // namespace laptime::test
