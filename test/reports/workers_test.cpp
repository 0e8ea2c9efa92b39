#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

Region on_workers(Region region, double part = 1) {
  region.worker_ms = part * region.host.total_ms;
  region.threads = 3;
  return region;
}

/// Three workers run "task" while the main thread runs its own inside "step".
Profile parallel_step(double ms = 100, int rank = 0) {
  return sample_profile({on_workers(sample_region("task", 3 * ms, 3, {sample_region("part", ms)})),
                         sample_region("step", ms, 1, {sample_region("task", ms)})},
                        rank);
}

TEST(WorkerReportTests, AreSetApartWithTheirOwnBase) {
  const std::string text = squeezed(printed(parallel_step()));
  EXPECT_TRUE(contains(text,
                       "Region Calls Host Self Share step 1 100 ms 0 100.0% task 1 100 ms 100 ms "
                       "100.0% On worker threads Calls Host Self Share task 3 300 ms 200 ms 100.0% "
                       "part 1 100 ms 100 ms 33.3%"));
  EXPECT_TRUE(contains(text, "Share: of the 100 ms of main-thread host time"));
  EXPECT_TRUE(contains(text, "Worker threads' share: of the 300 ms"));
  EXPECT_FALSE(contains(text, "both bases"));
}

TEST(WorkerReportTests, TheMainThreadsPartOfASharedRegionIsInItsBaseOnBothClocks) {
  Profile profile =
      sample_profile({sample_region("setup", 100), on_workers(sample_region("task", 400), 0.75)});
  EXPECT_TRUE(contains(squeezed(printed(profile)), "setup 1 100 ms 100 ms 50.0%"));
  EXPECT_TRUE(contains(printed(profile), "both bases"));
  profile.executors[0].regions[0].device = sample_region("", 5).host;
  profile.executors[0].regions[1].device = sample_region("", 80).host;
  const std::string text = squeezed(printed(profile));
  EXPECT_TRUE(contains(text, "setup 1 5.00 ms 5.00 ms ~20.0%"));
  EXPECT_TRUE(contains(text, "Regions take ~25.0 ms of main-thread device time"));
  EXPECT_TRUE(contains(text, "\"setup\" (~20%)"));
  EXPECT_TRUE(contains(text, "guessed from host time"));
}

TEST(WorkerReportTests, KernelsOfASharedRegionAreNotSplitByHostTime) {
  const auto report = [](double workers_part) {
    return squeezed(printed(sample_profile(
        {timed_by_kernels(sample_region("other", 1), 20),
         timed_by_kernels(on_workers(sample_region("work", 2), workers_part), 110)})));
  };
  EXPECT_TRUE(contains(report(0.5), "Regions take 130 ms of device time"));
  EXPECT_TRUE(contains(report(0.5), "other 1 20.0 ms 20.0 ms 15.4%"));
  EXPECT_FALSE(contains(report(0.5), "main-thread"));
  EXPECT_TRUE(contains(report(1), "Regions take 20.0 ms of main-thread device time"));
}

TEST(WorkerReportTests, HoweverBrieflyTheMainThreadRanARegionItMayHaveLaunchedItsKernels) {
  const Region work = on_workers(sample_region("work", 1e6), 1 - 1e-9);
  const Profile profile = sample_profile(
      {timed_by_kernels(sample_region("other", 1), 20), timed_by_kernels(work, 110)});
  const std::string text = squeezed(printed(profile));
  EXPECT_TRUE(contains(text, "Regions take 130 ms of device time"));
  EXPECT_TRUE(contains(text, "The main thread and worker threads ran these regions"));
  const Scratch folder;
  profile.save(folder / "run.html");
  EXPECT_TRUE(contains(read_file(folder / "run.html"), "outermost regions, summed over threads."));
}

TEST(WorkerReportTests, OneThreadsIdleTimeIsNotTheDevicesWhileOthersLaunch) {
  const auto launching = [](const char* name, std::uint64_t workers) {
    Region region = timed_by_kernels(sample_region(name, 30), 10);
    region.kernels[0].calls = 2000;
    if (workers > 0) (region = on_workers(region)).threads = workers;
    return region;
  };
  const auto is_called_idle = [](const std::vector<Region>& regions) {
    return bool{contains(squeezed(printed(sample_profile(regions))), "the device is idle")};
  };
  EXPECT_TRUE(is_called_idle({launching("main", 0), on_workers(sample_region("log", 30))}));
  EXPECT_TRUE(is_called_idle({launching("worker", 1)}));
  EXPECT_TRUE(is_called_idle({timed_by_kernels(sample_region("setup", 1), 0.01),
                              on_workers(sample_region("init", 1)), launching("worker", 1)}));
  EXPECT_FALSE(is_called_idle({launching("workers", 3)}));
  EXPECT_FALSE(is_called_idle({launching("one", 1), launching("another", 1)}));
  EXPECT_FALSE(is_called_idle({launching("main", 0), launching("worker", 1)}));
}

TEST(WorkerReportTests, TheHottestNameOfARankIsMarkedIfItsBaseIsAGuess) {
  const auto rank = [](int number, double setup_ms) {
    Region setup = sample_region("setup", 100);
    Region task = on_workers(sample_region("task", 400), 0.75);
    setup.device = sample_region("", setup_ms).host;
    task.device = sample_region("", 80).host;
    return sample_profile({setup, task}, number);
  };
  Profile job = rank(0, 20);
  job.append(rank(1, 80));
  EXPECT_TRUE(contains(squeezed(printed(job)), "On rank 1 the hottest is \"setup\" (~80%)"));
}

TEST(WorkerReportTests, TimesFromKernelsAreNotCalledSumsOverThreads) {
  const Region work = timed_by_kernels(on_workers(sample_region("work", 2)), 10);
  EXPECT_TRUE(contains(printed(sample_profile({work})), "their host times are sums"));
}

TEST(WorkerReportTests, AloneTheyKeepOneBaseAndAreNamedAsWorkers) {
  const Region task = sample_region("task", 400);
  const std::string text = squeezed(printed(sample_profile({on_workers(task)})));
  EXPECT_TRUE(contains(text, "task 1 400 ms 400 ms 100.0%"));
  EXPECT_TRUE(contains(text, "Worker threads ran all these regions"));
  EXPECT_FALSE(contains(printed(sample_profile({task})), "Worker"));
}

TEST(WorkerReportTests, RanksAreComparedByTheirMainThreads) {
  Profile all = parallel_step(100, 0);
  all.append(parallel_step(100, 1));
  all.executors[1].regions[0] = on_workers(sample_region("task", 900));
  const std::string text = squeezed(printed(all));
  EXPECT_TRUE(contains(text, "(main thread) 2/2 100 ms 100 ms 100 ms 0 0%"));
  EXPECT_TRUE(contains(text, "(worker threads) 2/2 300 ms 600 ms 900 ms 1 50%"));
  EXPECT_FALSE(contains(text, "slowest overall"));
  EXPECT_TRUE(contains(text, "Ranks are unbalanced: \"task\" takes 900 ms on rank 1"));
}

TEST(WorkerReportTests, FindingsUseTheBaseOfTheirThreads) {
  Region step = sample_region("step", 100, 10);
  step.host = {100, 100, 91, 1, 1, 91, 91, false, 0, {{1, 9}, {91, 1}}};
  EXPECT_TRUE(
      contains(squeezed(printed(sample_profile({step, on_workers(sample_region("task", 900))}))),
               "which is 91% of all main-thread host time"));
  EXPECT_FALSE(contains(printed(sample_profile({sample_region("solve", 1e5), on_workers(step)})),
                        "A first call dominates"));
}

}  // namespace
}  // namespace laptime::test
