#include <fstream>

#include "peaks/process_peaks.hpp"
#include "probes/host_probes.hpp"
#include "reports/sample.hpp"
#include "runtime/launch.hpp"
#include "runtime/process.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

using cli::PeakKey;
using cli::PeakStore;

/// Sets variables until it is destroyed.
class ScopedVariables {
 public:
  using List = std::vector<std::pair<const char*, std::string>>;

  explicit ScopedVariables(const List& variables) {
    for (const auto& [name, value] : variables) {
      const char* old = std::getenv(name);
      before_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
      setenv(name, value.c_str(), 1);
    }
  }
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables() {
    for (const auto& [name, old] : before_) old ? setenv(name, old->c_str(), 1) : unsetenv(name);
  }

 private:
  std::map<const char*, std::optional<std::string>> before_;
};

class KeptPeakTests : public testing::Test {
 protected:
  /// Made-up peaks that tell for how many threads they were kept.
  static HardwareLimits peaks_for(int threads) {
    return {10.0 + threads, 1e6, 0, {100.0 * threads, 200.0 * threads, threads}, 0, 500};
  }

  static void keep_for_every_count() {
    PeakStore store;
    for (const auto processors :
         {detail::host::all_processors(), detail::host::usable_processors()}) {
      for (const int threads : {1, 2, processors.cpus}) {
        const PeakKey key = PeakKey::of_host(threads, processors);
        store.keep(key, peaks_for(key.threads));
      }
    }
  }

  /// A process that lives for a second, from `second` on.
  static Profile blas_process(int rank = 0, int second = 0) {
    Profile profile = sample_profile({sample_region("dgemm", 800)}, rank);
    ExecutorProfile& executor = profile.executors[0];
    executor.label = "process";
    executor.hostname = detail::hostname();
    executor.regions[0].flops = 4e10;
    executor.regions[0].precision = "fp64";
    executor.run.emplace().started = "2026-03-01T12:00:0" + std::to_string(second) + ".000Z";
    executor.run->wall_ms = 1000;
    return profile;
  }

  Profile with_peaks(Profile profile, int threads, bool may_probe = false) {
    for (ExecutorProfile& executor : profile.executors) executor.hardware.gflops.threads = threads;
    const cli::Probe probe = [&](int team) {
      ++probes;
      return peaks_for(team);
    };
    cli::add_kept_peaks(profile, may_probe ? probe : cli::Probe());
    return profile;
  }

  static ArithmeticPeaks gflops_of(const Profile& profile) {
    return profile.executors.at(0).hardware.gflops;
  }

  Outcome with_cache(const std::string& command) const {
    return run(cache, "export XDG_CACHE_HOME=$PWD; " + command);
  }

  const int cpus = detail::host::usable_processors().cpus;
  int probes = 0;
  Scratch cache;
  ScopedVariables cache_home{{{"XDG_CACHE_HOME", cache.path().string()}}};
};

TEST_F(KeptPeakTests, AProgramGetsThePeaksOfItsLibrarysThreads) {
  keep_for_every_count();
  const Profile one = with_peaks(blas_process(), 1);
  EXPECT_TRUE(contains(printed(one), "50% fp64"));
  EXPECT_EQ(warnings_of(one), "");
  EXPECT_EQ(gflops_of(with_peaks(blas_process(), 100'000)).threads, cpus);
  const Profile unknown = with_peaks(blas_process(), 0);
  EXPECT_EQ(gflops_of(unknown).fp64, 0);
  EXPECT_EQ(unknown.executors[0].hardware.bandwidth_gbs, 10 + cpus);
  EXPECT_TRUE(contains(warnings_of(unknown), "number of threads is not known"));
}

TEST_F(KeptPeakTests, MissingOrDamagedPeaksAreProbedOnceIfThatIsAllowed) {
  EXPECT_TRUE(contains(warnings_of(with_peaks(blas_process(), 1)), "run `laptime devices` once"));
  with_peaks(sample_profile({sample_region("no work", 1)}), 1, true);
  EXPECT_TRUE(std::filesystem::is_empty(cache.path()));
  std::filesystem::create_directory(cache / "laptime");
  std::ofstream(PeakStore().file()) << R"({"format":"laptime-prof)";
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(gflops_of(with_peaks(blas_process(), 1, true)).fp64, 100);
  }
  EXPECT_EQ(probes, 1);
}

TEST_F(KeptPeakTests, TheHostsPeaksAreNoLimitForADeviceOrAMessage) {
  keep_for_every_count();
  PeakStore().keep({"cuda", "one GPU"}, {900, 0, 0, {}, 25});
  Profile profile = blas_process();
  std::vector<Region>& regions = profile.executors[0].regions;
  for (const char* name : {"cublasDgemm NN 9x9x9", "cudaMemcpy HtoD", "MPI_Send"}) {
    Region& call = regions.emplace_back(sample_region(name, 10));
    call.bytes = 1e8;
    if (name[0] == 'M') continue;
    call.lane = "gpu";
    call.device = call.host;
  }
  regions[1].flops = 5e8;
  regions[1].precision = "fp64";
  const std::string text = squeezed(printed(with_peaks(profile, 1)));
  EXPECT_TRUE(contains(text, "50.0 50% fp64 cublasDgemm NN 9x9x9 @gpu"));
  EXPECT_TRUE(contains(text, "10.0 50.0 cudaMemcpy HtoD @gpu"));
  EXPECT_TRUE(contains(text, "10.0 40% link MPI_Send"));
  EXPECT_FALSE(contains(text, "% memory"));

  regions.erase(regions.begin());
  std::filesystem::remove_all(cache / "laptime");
  with_peaks(profile, 1, true);
  EXPECT_EQ(probes, 0);
}

TEST_F(KeptPeakTests, ARankNeverProbesAndGetsItsPartOfTheNode) {
  const ScopedVariables rank({{"OMPI_COMM_WORLD_RANK", "0"}, {"OMPI_COMM_WORLD_SIZE", "1000"}});
  {
    const ScopedVariables on_node(ScopedVariables::List{{"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}});
    EXPECT_TRUE(contains(warnings_of(with_peaks(blas_process(), 1, true)), "laptime devices"));
    EXPECT_TRUE(
        contains(with_cache("laptime solve poisson2d:8 --executor host").out, "laptime devices"));
    EXPECT_TRUE(std::filesystem::is_empty(cache.path()));
    keep_for_every_count();
    const HardwareLimits node = peaks_for(std::min(2, detail::host::all_processors().cpus));
    const Profile profile = with_peaks(blas_process(), 1);
    EXPECT_EQ(gflops_of(profile).fp64, node.gflops.fp64 / 2);
    EXPECT_EQ(gflops_of(profile).threads, 1);
    EXPECT_EQ(profile.executors[0].hardware.bandwidth_gbs, node.bandwidth_gbs / 2);
    EXPECT_TRUE(contains(warnings_of(profile), "1/2 of those of the node"));
  }
  const Profile unknown = with_peaks(blas_process(), 1);
  EXPECT_EQ(gflops_of(unknown).fp64, 0);
  EXPECT_TRUE(contains(warnings_of(unknown), "how many ranks share this node"));
}

TEST_F(KeptPeakTests, LaunchersSayHowManyRanksShareTheNode) {
  const auto on_node = [](const ScopedVariables::List& list) {
    const ScopedVariables variables(list);
    return detail::Launch::from_environment().ranks_on_node;
  };
  const auto in_slurm_step = [&](const char* tasks, const char* node) {
    return on_node({{"SLURM_PROCID", "3"},
                    {"SLURM_STEP_NUM_TASKS", "11"},
                    {"SLURM_STEP_TASKS_PER_NODE", tasks},
                    {"SLURM_NODEID", node}});
  };
  EXPECT_EQ(on_node({}), 1);
  EXPECT_EQ(on_node({{"PMI_RANK", "3"}, {"MPI_LOCALNRANKS", "8"}}), 8);
  EXPECT_EQ(on_node({{"PMI_RANK", "0"}, {"PMI_SIZE", "1"}}), 1);
  EXPECT_EQ(on_node({{"PMIX_RANK", "0"}}), 0);
  EXPECT_EQ(
      on_node({{"RANK", "1"}, {"WORLD_SIZE", "8"}, {"LOCAL_RANK", "1"}, {"LOCAL_WORLD_SIZE", "4"}}),
      4);
  EXPECT_EQ(on_node({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "64"}}), 1);
  EXPECT_EQ(on_node({{"PMI_RANK", "0"},
                     {"PMI_SIZE", "64"},
                     {"SLURM_PROCID", "0"},
                     {"SLURM_NODEID", "0"},
                     {"SLURM_STEP_NUM_TASKS", "2"},
                     {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"}}),
            0);
  EXPECT_EQ(in_slurm_step("4(x2),3", "1"), 4);
  EXPECT_EQ(in_slurm_step("4(x2),3", "2"), 3);
  EXPECT_EQ(in_slurm_step("4(x2),3", "3"), 0);
  EXPECT_EQ(in_slurm_step("many", "0"), 0);
}

TEST_F(KeptPeakTests, CallersThatShareCoresGetNoPeaks) {
  keep_for_every_count();
  Profile in_turn = blas_process();
  in_turn.append(blas_process(0, 1));
  EXPECT_EQ(gflops_of(with_peaks(in_turn, cpus)).threads, cpus);
  Profile at_once = blas_process();
  at_once.append(blas_process());
  Profile same_region = blas_process();
  same_region.executors[0].regions[0].threads = 2;
  Profile two_regions = blas_process();
  std::vector<Region>& regions = two_regions.executors[0].regions;
  regions.push_back(regions[0]);
  for (const Profile& crowded : {at_once, same_region, two_regions}) {
    EXPECT_EQ(gflops_of(with_peaks(crowded, cpus)).fp64, 0);
    EXPECT_TRUE(contains(warnings_of(with_peaks(crowded, cpus)), "had to share cores"));
  }
  EXPECT_EQ(gflops_of(with_peaks(at_once, 1)).fp64,
            detail::host::usable_processors().cores > 1 ? 100 : 0);
}

TEST_F(KeptPeakTests, ALauncherInsideTheCommandIsSeenInTheProfile) {
  keep_for_every_count();
  Profile job = blas_process(0);
  job.append(blas_process(1));
  EXPECT_TRUE(contains(warnings_of(with_peaks(job, 1)), "1/2 of those of the node"));
  job.executors[0].run->ranks = 3;
  EXPECT_EQ(gflops_of(with_peaks(job, 1)).fp64, 0);
  job.executors[0].run->ranks = 2;
  job.executors[1].hostname += "-other";
  EXPECT_EQ(gflops_of(with_peaks(job, 1)).fp64, 0);
  EXPECT_TRUE(contains(warnings_of(with_peaks(job, 1)), "on other machines"));
}

TEST_F(KeptPeakTests, TheStoreInterpolatesAndKeepsTheBetterMeasurement) {
  const auto key = [](int threads) { return PeakKey{"host", "any cores", threads}; };
  PeakStore store;
  for (const int threads : {4, 8, 64}) PeakStore().keep(key(threads), peaks_for(threads));
  HardwareLimits unsteady = peaks_for(4);
  unsteady.bandwidth_gbs = 9;
  unsteady.unsteady_low_gbs = 3;
  EXPECT_FALSE(store.keep(key(4), unsteady));
  EXPECT_EQ(store.find(key(4)).value().bandwidth_gbs, 14);
  EXPECT_EQ(store.interpolate(key(6)).value().gflops.fp64, 600);
  for (const int threads : {2, 20, 100}) EXPECT_FALSE(store.interpolate(key(threads))) << threads;

  store.keep({"cuda", "one GPU"}, {900, 0, 0, {}, 25});
  EXPECT_EQ(store.link_gbs(), 25);
  store.keep({"cuda", "another"}, {900, 0, 0, {}, 55});
  EXPECT_EQ(store.link_gbs(), 0);
}

TEST_F(KeptPeakTests, WhileOneProcessProbesAnotherDoesNot) {
  PeakStore probing;
  ASSERT_TRUE(probing.wait_for_turn());
  EXPECT_EQ(gflops_of(with_peaks(blas_process(), 1, true)).fp64, 0);
}

TEST_F(KeptPeakTests, DevicesKeepsThePeaksThatSolveUses) {
  const std::string shown = with_cache("laptime devices").out;
  for (const char* part : {"1 thread: memory ", ", fp64 ", ", fp32 "})
    EXPECT_TRUE(contains(shown, part));
  EXPECT_TRUE(contains(shown, "kept in " + PeakStore().file().string()));
  const HardwareLimits kept = PeakStore().find(PeakKey::of_host(1, {})).value();
  with_cache("laptime solve poisson2d:8 --executor host -o run.json");
  const Profile profile = Profile::load(cache / "run.json");
  EXPECT_EQ(gflops_of(profile).fp64, kept.gflops.fp64);
  EXPECT_EQ(profile.executors[0].hardware.bandwidth_gbs, kept.bandwidth_gbs);
  EXPECT_TRUE(contains(with_cache("PMI_RANK=1 laptime devices").out, "not measured now"));
}

TEST_F(KeptPeakTests, PeaksThatCannotBeKeptAreStillUsed) {
  cache.write("laptime", "a file in the folder's place");
  const Profile profile = with_peaks(blas_process(), 1, true);
  EXPECT_GT(gflops_of(profile).fp64, 0);
  EXPECT_TRUE(contains(warnings_of(profile), "measured but not kept"));
}

}  // namespace
}  // namespace laptime::test
