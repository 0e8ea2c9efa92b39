#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "bindings/fixture.hpp"
#include "support/sanitizers.hpp"

namespace laptime::test {
namespace {

using CHandleTests = CTest;

void expect_all_calls_refuse(laptime_executor bad) {
  laptime_executor_push(bad, "a");
  laptime_executor_add_work(bad, 1, 1);
  laptime_executor_count(bad, "n", 1);
  laptime_executor_pop(bad);
  laptime_start_timer(bad);
  laptime_stop_timer(bad);
  EXPECT_EQ(laptime_span_begin(bad, "a", 0, 0).id, 0U);
  EXPECT_EQ(laptime_is_enabled(bad), 0);
  double ms = 0;
  laptime_lane lane{7};
  laptime_profile profile{7};
  laptime_autosave autosave{7};
  for (const laptime_status status :
       {laptime_enable(bad, nullptr), laptime_disable(bad), laptime_reset(bad),
        laptime_get_time_ms(bad, &ms), laptime_try_get_time_ms(bad, &ms),
        laptime_save(bad, "never.json"), laptime_print(bad, nullptr),
        laptime_lane_create(&lane, bad, "halo", nullptr), laptime_wait_for(bad, lane),
        laptime_profile_create(&profile, &bad, 1),
        laptime_autosave_create(&autosave, &bad, 1, "never.json", 0, 0),
        laptime_executor_close(bad), laptime_executor_destroy(bad)}) {
    EXPECT_EQ(status, LAPTIME_BAD_HANDLE);
  }
  EXPECT_EQ(lane.id + profile.id + autosave.id, 0U);
}

TEST_F(CHandleTests, NullStaleAndForeignExecutorsAreRefused) {
  expect_all_calls_refuse({0});
  EXPECT_STREQ(laptime_last_error(), "laptime_executor_destroy: the executor is null");
  laptime_executor_push(executor, "left open");
  ASSERT_EQ(laptime_executor_destroy(executor), LAPTIME_OK);
  const laptime_executor successor = enabled_executor();
  expect_all_calls_refuse(executor);
  EXPECT_TRUE(contains(laptime_last_error(), "has been destroyed"));
  expect_all_calls_refuse({CProfile().handle.id + 1000});
  const CProfile of_another_kind(successor);
  expect_all_calls_refuse({of_another_kind.handle.id});
  EXPECT_FALSE(CProfile(successor).has("a"));
  EXPECT_EQ(laptime_executor_destroy(successor), LAPTIME_OK);
}

TEST_F(CHandleTests, OtherBadHandlesAndArgumentsAreRefused) {
  const laptime_profile stale = CProfile().handle;
  laptime_figures figures;
  laptime_lane_push({}, "a");
  laptime_lane_pop({executor.id});
  laptime_span_end({executor.id});
  for (const laptime_status status :
       {laptime_profile_region(stale, "a", &figures), laptime_profile_destroy(stale),
        laptime_profile_save(stale, "never.json"), laptime_lane_close({}), laptime_lane_destroy({}),
        laptime_wait_for(executor, {}), laptime_autosave_save({}), laptime_autosave_destroy({})}) {
    EXPECT_EQ(status, LAPTIME_BAD_HANDLE);
  }
  const CProfile living;
  const laptime_executor twice[] = {executor, executor};
  laptime_executor made;
  laptime_profile profile;
  laptime_lane lane;
  std::size_t length = 0;
  for (const laptime_status status :
       {laptime_executor_create(nullptr, LAPTIME_HOST, nullptr, 0, nullptr),
        laptime_executor_create(&made, 17, nullptr, 0, nullptr),
        laptime_executor_destroy(laptime_process()), laptime_save(executor, nullptr),
        laptime_lane_create(&lane, executor, "halo", nullptr),
        laptime_profile_create(&profile, nullptr, 1), laptime_profile_create(&profile, twice, 0),
        laptime_profile_create(&profile, twice, 2),
        laptime_profile_region(living.handle, nullptr, &figures),
        laptime_profile_region(living.handle, "a", nullptr),
        laptime_profile_table(living.handle, nullptr, 10, &length)}) {
    EXPECT_EQ(status, LAPTIME_BAD_INPUT);
  }
  EXPECT_EQ(laptime_profile_span(living.handle, "a", &figures), LAPTIME_NOT_FOUND);
  EXPECT_EQ(laptime_is_enabled(executor), 1);
}

TEST_F(CHandleTests, EachOfManyExecutorsGetsItsOwnRegions) {
  std::vector<laptime_executor> executors(200);
  for (laptime_executor& one : executors) one = enabled_executor();
  for (int round = 0; round < 3; ++round) {
    for (const laptime_executor one : executors) {
      laptime_executor_push(one, "a");
      laptime_add_work(0, static_cast<double>(one.id % 1000));
      laptime_executor_pop(one);
    }
  }
  for (const laptime_executor one : executors) {
    EXPECT_EQ(CProfile(one)["a"].flops, 3 * static_cast<double>(one.id % 1000));
    laptime_executor_destroy(one);
  }
}

TEST_F(CHandleTests, EachThreadHasItsOwnLastError) {
  laptime_reset({});
  std::thread([] {
    EXPECT_STREQ(laptime_last_error(), "");
    laptime_disable({});
  }).join();
  EXPECT_TRUE(contains(laptime_last_error(), "laptime_reset"));
}

TEST_F(CHandleTests, AnotherThreadsDestroyEndsAnExecutorAtOnce) {
  laptime_executor_push(executor, "left open");
  std::thread([&] { laptime_executor_destroy(executor); }).join();
  expect_all_calls_refuse(executor);
  laptime_push("later");
  laptime_pop();
  EXPECT_EQ(CProfile()["later"].calls, 1U);
}

/// Threads that record on whichever executor is in `id`. Once warm they allocate nothing, since a
/// fork can leave AddressSanitizer's allocator locked.
class BusyThreads {
 public:
  BusyThreads() {
    for (std::thread& thread : threads_) {
      thread = std::thread([this] {
        for (; !is_done_; ++rounds) {
          const laptime_executor current{id};
          laptime_executor_push(current, "a");
          laptime_start_timer(current);
          laptime_span_end({current.id});  // No span has that id, but it locks the table.
          laptime_executor_pop(current);
        }
      });
    }
  }
  ~BusyThreads() {
    is_done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

  std::atomic<std::uint64_t> id{0};
  std::atomic<std::uint64_t> rounds{0};

 private:
  std::atomic<bool> is_done_{false};
  std::thread threads_[2];
};

TEST_F(CHandleTests, ThreadsMayUseAnExecutorWhileItIsDestroyed) {
  BusyThreads busy;
  for (int round = 0; round < 100; ++round) {
    const laptime_executor doomed = enabled_executor();
    busy.id = doomed.id;
    for (const std::uint64_t seen = busy.rounds; busy.rounds < seen + 4;) std::this_thread::yield();
    ASSERT_TRUE(CProfile(doomed).has("a"));
    ASSERT_EQ(laptime_executor_destroy(doomed), LAPTIME_OK);
  }
}

TEST_F(CHandleTests, AForkedChildCanUseHandlesThatOthersWereUsing) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer's malloc may stay locked in a forked child";
  BusyThreads busy;
  busy.id = executor.id;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      laptime_executor_push(executor, "child");
      laptime_executor_pop(executor);
      _exit(CProfile(executor).has("child") && !CProfile(executor).has("a") ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace laptime::test
