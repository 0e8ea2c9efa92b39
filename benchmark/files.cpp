#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <laptime/laptime.hpp>
#include <random>
#include <sstream>

#include "../cli/read_ahead.hpp"
#include "model/histogram.hpp"
#include "targets.hpp"

namespace laptime::bench {
namespace {

namespace fs = std::filesystem;

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& name)
      : path_(fs::temp_directory_path() / fmt::format("laptime-{}-{}", getpid(), name)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

double status_mb(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kibibytes;
  }
  return kibibytes * 1024e-6;
}

/// How far `work` raises the resident memory at its peak.
double peak_mb(const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  const double before = status_mb("VmRSS:");
  work();
  return status_mb("VmHWM:") - before;
}

/// Writes a banded matrix by columns with full-length values, as the public collections do, and
/// gives `measure(read)` per megabyte of file.
double per_megabyte(int rows, double (*measure)(const std::function<void()>&)) {
  const TemporaryFile file("matrix.mtx");
  {
    std::ofstream out(file.path());
    std::mt19937 random(1);
    out << fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", rows,
                       5 * rows);
    for (int column = 0; column < rows; ++column) {
      for (const int offset : {0, 1, 2, 300, 301}) {
        out << fmt::format("{} {} {:.15e}\n", (column + offset) % rows + 1, column + 1,
                           std::normal_distribution<>()(random));
      }
    }
  }
  return measure([&] { benchmark::DoNotOptimize(read_matrix_market(file.path())); }) /
         (1e-6 * static_cast<double>(fs::file_size(file.path())));
}

double trace_seconds() {
  const auto executor = HostExecutor::create();
  ProfilingOptions options;
  options.timeline = true;
  executor->enable_profiling(options);
  for (int span = 0; span < 1'000'000; ++span) const auto region = executor->region("span");
  const TemporaryFile file("run.trace.json");
  return seconds_of([&] { executor->profile().save(file.path()); });
}

/// Saved profiles of 100 regions, each with a histogram of its own.
std::vector<std::string> make_rank_texts() {
  const auto executor = HostExecutor::create();
  executor->enable_profiling();
  for (int call = 0; call < 2000; ++call) {
    const auto phase = executor->region("phase " + std::to_string(call % 10));
    for (int step = 0; step < 9; ++step)
      const auto region = executor->region("step " + std::to_string(step));
  }
  const Profile original = executor->profile();
  std::vector<std::string> texts;
  for (int variant = 0; variant < 97; ++variant) {
    Profile one = original;
    for (Region& phase : one.executors[0].regions) {
      for (Region& step : phase.children) {
        for (HistogramBin& bin : step.host.histogram) bin.ms *= 1 + 0.01 * variant;
        detail::normalize(step.host.histogram);
      }
    }
    texts.push_back(one.to_json());
  }
  return texts;
}

/// Made once, as the histograms' size depends on the machine's noise and the jobs are compared.
const std::vector<std::string>& rank_texts() {
  static const std::vector<std::string> texts = make_rank_texts();
  return texts;
}

void append_as_rank(Profile& all, std::size_t rank, Profile one) {
  one.executors[0].rank = static_cast<int>(rank);
  all.append(std::move(one));
}

/// Measures parsing, joining and printing that many ranks: `laptime report` without the disk.
double merge(std::size_t ranks, double (*measure)(const std::function<void()>&)) {
  const std::vector<std::string>& texts = rank_texts();
  return measure([&] {
    Profile all;
    cli::read_ahead(
        ranks, [&](std::size_t rank) { return Profile::from_json(texts[rank % texts.size()]); },
        [&](std::size_t rank, Profile one) { append_as_rank(all, rank, std::move(one)); });
    std::ostringstream() << all;
  });
}

double merge_parsed_seconds(std::size_t ranks) {
  std::vector<Profile> parsed;
  for (const std::string& text : rank_texts()) parsed.push_back(Profile::from_json(text));
  return seconds_of([&] {
    Profile all;
    for (std::size_t rank = 0; rank < ranks; ++rank)
      append_as_rank(all, rank, parsed[rank % parsed.size()]);
    std::ostringstream() << all;
  });
}

}  // namespace

void add_file_benchmarks() {
  using Bound = Target::Bound;
  constexpr int rows = 100'000;
  add_job("read/speed", [] { return 1 / per_megabyte(rows, seconds_of); });
  add_job("read/small", [] { return 1e9 * per_megabyte(rows, seconds_of); });
  add_job("read/large", [] { return 1e9 * per_megabyte(10 * rows, seconds_of); });
  add_job(
      "read/small/memory", [] { return per_megabyte(rows, peak_mb); }, 1);
  add_job(
      "read/large/memory", [] { return per_megabyte(10 * rows, peak_mb); }, 1);
  add_job("trace", trace_seconds);
  add_job(
      "merge/input", [] { return static_cast<double>(rank_texts()[1].size()) / 1e3; }, 1);
  add_job("merge/small", [] { return 10 * merge(1000, seconds_of); });
  add_job("merge/large", [] { return merge(10'000, seconds_of); });
  add_job("merge/parsed", [] { return merge_parsed_seconds(10'000); });
  add_job(
      "merge/memory", [] { return merge(10'000, peak_mb); }, 1);

  add_target(
      {"Reading Matrix Market, 17 MB", "read/speed", "", Bound::figure_at_least, 100, "MB/s"});
  add_target({"  time per MB at ten times the size", "read/large", "read/small",
              Bound::ratio_at_most, 1.3});
  add_target({"  memory per MB at ten times the size", "read/large/memory", "read/small/memory",
              Bound::ratio_at_most, 1.3, "MB"});
  add_target({"Writing a trace of a million spans", "trace", "", Bound::figure_at_most, 3, "s"});
  add_target({"Merging 10,000 ranks, with and without parsing", "merge/large", "merge/parsed",
              Bound::ratio_at_most, 3, "s"});
  add_target(
      {"  against ten times 1,000", "merge/large", "merge/small", Bound::ratio_at_most, 1.3, "s"});
  add_target({"  JSON of each rank", "merge/input", "", Bound::none, 0, "KB"});
  add_target({"  peak memory", "merge/memory", "", Bound::figure_at_most, 2000, "MB"});
}

}  // namespace laptime::bench
