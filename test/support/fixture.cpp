#include "support/fixture.hpp"

#include <cstdlib>

namespace laptime::test {
namespace {

testing::AssertionResult lies_between(double measured_ms, double least_ms, double most_ms) {
  if (measured_ms >= least_ms && measured_ms <= most_ms) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "measured " << measured_ms << " ms, not " << least_ms << " to " << most_ms;
}

}  // namespace

testing::AssertionResult is_exactly(double measured_ms, double expected_ms) {
  const double rounding_ms = 1e-6 * (1 + expected_ms);
  return lies_between(measured_ms, expected_ms - rounding_ms, expected_ms + rounding_ms);
}

std::vector<Backend> gpu_backends() {
  std::vector<Backend> gpus;
  for (const Backend& backend : backends()) {
    if (backend.gpu != nullptr) gpus.push_back(backend);
  }
  return gpus;
}

void BackendTest::SetUp() {
  const Backend& backend = GetParam();
  backend.reset();
  forget_delay();
  if (!is_gpu() || backend.is_simulated) return;
  try {
    list_devices(backend.kind);
  } catch (const DeviceError& error) {
    const char* required = std::getenv("LAPTIME_REQUIRE_GPU");
    if (required != nullptr && std::string(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
  // The first launch loads the kernel, which would fall inside a timed span.
  const auto executor = create();
  busy(*executor, 0.01);
  executor->synchronize();
}

std::shared_ptr<Executor> BackendTest::create() const {
  const Backend& backend = GetParam();
  return backend.foreign != nullptr ? backend.foreign->create() : Executor::create(backend.kind);
}

std::shared_ptr<Executor> BackendTest::create_profiled(const ProfilingOptions& options) const {
  std::shared_ptr<Executor> executor = create();
  executor->enable_profiling(options);
  return executor;
}

void BackendTest::busy(Executor& executor, double ms) const {
  if (is_gpu()) {
    gpu().spin(gpu().stream_of(executor), ms, executor.device_number());
  } else if (GetParam().foreign != nullptr) {
    GetParam().foreign->busy(executor, ms);
  } else {
    sleep(ms);
  }
}

void BackendTest::sleep(double ms) const {
  GetParam().sleep(ms);
  // Other threads' sleeps may overlap, and so need not add to the test's length.
  if (std::this_thread::get_id() == test_thread_) slept_ms_ += ms;
}

double BackendTest::delay_ms() const {
  if (GetParam().is_simulated) return 0;
  if (GetParam().foreign != nullptr) return GetParam().foreign->idle_ms(began_);
  const std::chrono::duration<double, std::milli> run = std::chrono::steady_clock::now() - began_;
  return run.count() - slept_ms_;
}

void BackendTest::forget_delay() {
  began_ = std::chrono::steady_clock::now();
  slept_ms_ = 0;
}

testing::AssertionResult BackendTest::took(double measured_ms, double expected_ms) const {
  if (GetParam().is_simulated) return is_exactly(measured_ms, expected_ms);
  if (is_gpu()) return lies_between(measured_ms, 0.98 * expected_ms - 0.01, 1.2 * expected_ms + 10);
  // The CPU's counter and steady_clock may differ a little in rate.
  return lies_between(measured_ms, 0.99 * expected_ms, 1.01 * (expected_ms + delay_ms()));
}

}  // namespace laptime::test
