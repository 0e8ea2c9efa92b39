#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <laptime/profiling/export.hpp>
#include <laptime/profiling/region.hpp>
#include <laptime/profiling/timeline.hpp>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace laptime {

/// `count` timed calls took about `ms` each.
struct HistogramBin {
  double ms = 0;
  std::uint64_t count = 0;
};

/// A region's time on one clock. The per-call figures describe the timed calls; one that is 0
/// although the histogram has no bin at 0 is not known.
struct Times {
  double total_ms = 0;
  double self_ms = 0;  ///< The total less the children's.
  double first_ms = 0;
  double min_ms = 0;
  double median_ms = 0;  ///< Within 3%, like p99_ms.
  double p99_ms = 0;
  double max_ms = 0;
  bool estimated = false;  ///< Some calls were not timed on this clock; the total is scaled.
  double error_ms = 0;     ///< How far an estimated total may be off; infinity if not known.
  std::vector<HistogramBin> histogram;  ///< In rising order of time.
};

/// A region's calls and time over the course of the run, in at most `most_intervals` intervals of
/// equal length. A call counts in the interval in which it ended on the host.
struct History {
  static constexpr std::size_t most_intervals = 64;

  /// The times are estimates if the region's total on that clock is one.
  struct Interval {
    std::uint64_t calls = 0;
    double host_ms = 0;
    std::optional<double> device_ms;  ///< Empty if none of the calls was timed on the device.
  };

  double begin_ms = 0;     ///< Since RunInfo::started; a multiple of `interval_ms`.
  double interval_ms = 0;  ///< A power of two, at least 1. It doubles as the run grows.
  std::vector<Interval> intervals;
};

/// All launches of one kernel by one region. Copies and fills have names in square brackets.
struct KernelTimes {
  std::string name;
  std::uint64_t calls = 0;
  double total_ms = 0;
  double min_ms = 0;
  double max_ms = 0;
  double deviation_ms = 0;  ///< The sample's standard deviation; 0 for one call.
};

/// All calls of one name under one parent.
struct Region {
  std::string name;
  std::uint64_t calls = 0;           ///< Finished calls, timed or not.
  std::uint64_t timed_calls = 0;     ///< Fewer than `calls` when totals are estimates.
  std::uint64_t captured_calls = 0;  ///< Calls inside a graph capture, counted nowhere else.
  std::uint64_t open_calls = 0;      ///< Still running; `host.total_ms` has their time so far.
  std::uint64_t threads = 0;
  double bytes = 0;  ///< Over all calls, the children's included, like flops and wait_ms.
  double flops = 0;
  double wait_ms = 0;           ///< The part of `host` spent in the executor's own waits.
  Times host;                   ///< The calling thread's time.
  std::optional<Times> device;  ///< The span on the stream; empty where no call was timed there.
  std::vector<Region> children;
  History history{};
  double open_ms = 0;  ///< How long the oldest of the open calls has been running.
  /// Of an outermost region: the part of `host.total_ms` spent on threads other than the main one.
  double worker_ms = 0;
  /// Empty on the executor's own stream. `device` covers only descendants on the same lane.
  std::string lane{};
  std::map<std::string, double> counters{};  ///< The children's included, like bytes.
  /// "fp64" or "fp32" where the flops are known to be of one kind, else empty.
  std::string precision{};
  /// Under ProfilingOptions::kernels: what it launched outside its children, the longest first.
  std::vector<KernelTimes> kernels{};
  /// The time in which at least one of its kernels or its children's ran. 0 if none is known.
  double busy_ms = 0;
  /// The rest of `device`. Empty unless it has kernels, and all of them and of its spans are known.
  std::optional<double> idle_ms{};
  /// Whether records may be missing, so that `kernels` and `busy_ms` may be too low.
  bool kernels_incomplete = false;
};

/// The spans of the timer that the program read, on the clock that the timer uses.
struct TimerSpans : Times {
  std::uint64_t calls = 0;
};

/// The process that recorded a profile, at the moment when the profile was taken.
struct RunInfo {
  std::string started;  ///< In ISO 8601 and UTC, such as "2026-03-01T12:30:00.250Z".
  double wall_ms = 0;   ///< Since then.
  std::string program;  ///< Its name, without folder or arguments.
  std::int64_t pid = 0;
  std::uint64_t threads = 0;  ///< The most that were seen at once.
  int ranks = 0;              ///< The size of the job; 1 without a launcher, 0 if not known.
  std::string job;            ///< The scheduler's id for the job, if there is one.
  std::uint64_t peak_rss_bytes = 0;
  std::string ended;  ///< "exit", "running", or the name of a signal, such as "SIGTERM".
  /// The wall time in which the main thread had no region open, on any profiler.
  std::optional<double> outside_ms;
  bool outside_estimated = false;  ///< An overhead budget left outermost calls untimed.
};

/// Measured arithmetic peaks, in 10^9 operations a second. 0 stands for unknown.
struct ArithmeticPeaks {
  double fp64 = 0;
  double fp32 = 0;
  int threads = 0;  ///< The host threads that reached them together; 0 for a GPU.
};

/// What the hardware can do. 0 stands for unknown.
struct HardwareLimits {
  double bandwidth_gbs = 0;  ///< Measured memory bandwidth, in 10^9 bytes a second.
  double cache_bytes = 0;    ///< The size of the last cache level.
  double resolution_ms = 0;  ///< The smallest span that the regions' clock tells apart.
  ArithmeticPeaks gflops{};
  double link_gbs = 0;   ///< Measured bandwidth between the host and the device.
  double cache_gbs = 0;  ///< Measured bandwidth of the last cache level.
  /// The slowest repetition of the memory probe, if it differed enough to put the peak in doubt.
  double unsteady_low_gbs = 0;
};

/// The regions of one executor on one rank.
struct LAPTIME_EXPORT ExecutorProfile {
  std::string label;
  std::string kind;
  std::string device;
  std::string hostname;
  int rank = 0;
  std::vector<std::string> warnings;
  std::vector<Region> regions;
  double overhead_ms = 0;      ///< What the regions cost their threads, estimated.
  bool shared_stream = false;  ///< Threads' device spans overlap, so they give no rates.
  HardwareLimits hardware;
  Timeline timeline;
  std::optional<RunInfo> run{};
  std::optional<TimerSpans> timer{};
  /// Whether calls only queue their work, so that host times say nothing of rates. If it is empty,
  /// that is assumed of the kinds "cuda" and "hip".
  std::optional<bool> asynchronous{};
  /// Summed by name, with host times and no children. They are outside all shares.
  std::vector<Region> spans{};
  /// Whether `laptime run --kernels` lost no record, so that what lists no kernels launched none.
  bool kernels_complete = false;

  /// The region at `path`, or null.
  const Region* find(const std::vector<std::string>& path) const;
  const Region* find(std::initializer_list<RegionName> path) const;
};

/// A metadata entry: a flag, a number or a text.
class LAPTIME_EXPORT MetadataValue {
 public:
  /// An array or object that another program put in the file, kept as JSON text.
  struct Json {
    std::string text;
  };
  using Variant = std::variant<bool, std::int64_t, double, std::string, Json>;

  /// Converts from any of these, so that `metadata["rows"] = 9` works. The default is false.
  MetadataValue() = default;
  MetadataValue(const char* text) : value_(std::string(text)) {}
  MetadataValue(std::string text) : value_(std::move(text)) {}
  MetadataValue(Json json) : value_(std::move(json)) {}

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  MetadataValue(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      value_ = number;
    } else if constexpr (std::is_integral_v<Number>) {
      value_ = static_cast<std::int64_t>(number);
    } else {
      value_ = static_cast<double>(number);
    }
  }

  /// The value as it was set or read.
  const Variant& value() const noexcept { return value_; }

  /// The value as a report shows it.
  std::string text() const;

 private:
  Variant value_;
};

/// A solver's relative residual, `ms` after the solve began.
struct ResidualSample {
  double ms = 0;
  double residual = 0;
};

/// A snapshot of any number of executors. It is plain data and outlives them.
struct LAPTIME_EXPORT Profile {
  std::map<std::string, MetadataValue> metadata;
  std::vector<ExecutorProfile> executors;
  std::vector<ResidualSample> residuals;  ///< Optional; the HTML report plots them.

  /// The region at `path` in the first executor that has one, or null.
  const Region* find(const std::vector<std::string>& path) const;
  const Region* find(std::initializer_list<RegionName> path) const;

  /// Adds the executors of `other`, and those of its metadata and residuals that this lacks.
  void append(Profile other);

  /// Writes the format that the ending names: .json, .trace.json, .html, .csv or .txt.
  /// An existing file is replaced only by a complete one. Throws InputError.
  void save(const std::filesystem::path& path) const;

  /// Throws the InputError that save() would, so that a bad path is found before a long run.
  static void check_destination(const std::filesystem::path& path);

  /// The text of a .json file.
  std::string to_json() const;

  /// Reads such a text, which errors call `source`. Throws as load() does.
  static Profile from_json(std::string_view text, const std::string& source = "the text");

  /// Reads a .json profile. Throws InputError if it is none, is damaged or is of a newer version.
  static Profile load(const std::filesystem::path& path);
};

/// Writes the table, at most 100 columns wide.
LAPTIME_EXPORT std::ostream& operator<<(std::ostream& out, const Profile& profile);

}  // namespace laptime
