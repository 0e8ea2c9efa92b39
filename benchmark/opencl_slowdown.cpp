// How much each way of timing slows a loop of 10 us kernels on an OpenCL queue.
// Usage: laptime_opencl_slowdown [ROUNDS]

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <random>
#include <vector>

#include "opencl/device.hpp"

namespace {

using namespace laptime::test::opencl;

constexpr int launches = 2000;
constexpr double kernel_ns = 10'000;

enum Way : std::size_t { unprofiled, bare_markers, all_timed, budgeted, waiting, ways };
using Round = std::array<double, ways>;  ///< Each way's microseconds for a launch.

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const auto last = static_cast<double>(values.size() - 1);
  return values[static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * last)];
}

/// The least that timing every call can cost: two markers each, read in batches as laptime does.
class BareMarkers {
 public:
  explicit BareMarkers(cl_command_queue queue) : queue_(queue) {}

  void mark() {
    cl_event marker = nullptr;
    check(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
    pending_.emplace_back(marker);
    if (++marked_ % batch != 0) return;
    while (pending_.size() >= batch && is_complete(pending_[batch - 1].get())) read_batch();
  }

 private:
  static constexpr std::size_t batch = 64;

  struct Release {
    void operator()(cl_event marker) const { clReleaseEvent(marker); }
  };

  static bool is_complete(cl_event marker) {
    cl_int state = CL_QUEUED;
    check(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
          "clGetEventInfo");
    return state == CL_COMPLETE;
  }

  void read_batch() {
    for (std::size_t count = batch; count > 0; --count, pending_.pop_front()) {
      cl_ulong time = 0;
      check(clGetEventProfilingInfo(pending_.front().get(), CL_PROFILING_COMMAND_END, sizeof time,
                                    &time, nullptr),
            "clGetEventProfilingInfo");
    }
  }

  cl_command_queue queue_;
  std::deque<std::unique_ptr<std::remove_pointer_t<cl_event>, Release>> pending_;
  std::size_t marked_ = 0;
};

/// One queue and one kernel for all ways. Markers and profilers last, as in a long run, so the
/// times that one run of the loop leaves unread are read, and paid for, in the next.
class Loop {
 public:
  Loop() {
    for (int attempt = 0; attempt < 4; ++attempt) {
      rounds_ = static_cast<cl_uint>(rounds_ * kernel_ns / median_kernel_ns()) + 1;
    }
    all_timed_.enable();
    laptime::ProfilingOptions options;
    options.overhead_budget = 0.01;
    budgeted_.enable(options);
  }

  double median_kernel_ns() const {
    std::vector<Event> kernels(201);
    for (Event& kernel : kernels) kernel = kernel_.launch(queue_, rounds_);
    finish(queue_);
    std::vector<double> times;
    for (const Event& kernel : kernels) {
      times.push_back(static_cast<double>(end_ns(kernel) - start_ns(kernel)));
    }
    return quantile(times, 0.5);
  }

  /// Until all kernels have run.
  double microseconds_per_launch(Way way) {
    const auto begin = std::chrono::steady_clock::now();
    run(way);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - begin;
    return took.count() / launches;
  }

  double share_timed_under_budget() {
    const laptime::Region region = budgeted_.profile().executors.at(0).regions.at(0);
    return static_cast<double>(region.timed_calls) / static_cast<double>(region.calls);
  }

 private:
  template <class Step>
  void repeat(Step step) {
    for (int done = 0; done < launches; ++done) step();
    finish(queue_);
  }

  void launch() { kernel_.launch_without_event(queue_, rounds_); }

  void run(Way way) {
    if (way == unprofiled) {
      repeat([&] { launch(); });
    } else if (way == waiting) {
      repeat([&] {
        launch();
        finish(queue_);
      });
    } else if (way == bare_markers) {
      repeat([&] {
        markers_.mark();
        launch();
        markers_.mark();
      });
    } else {
      laptime::Profiler& profiler = way == all_timed ? all_timed_ : budgeted_;
      repeat([&] {
        const auto region = profiler.region("kernel");
        launch();
      });
    }
  }

  laptime::Profiler make_profiler() const {
    return laptime::Profiler({"opencl", "opencl", device_name()},
                             std::make_unique<laptime::OpenClClock>(queue_.get()));
  }

  Queue queue_ = create_queue();
  Kernel kernel_;
  BareMarkers markers_{queue_.get()};
  cl_uint rounds_ = 5000;
  laptime::Profiler all_timed_ = make_profiler();
  laptime::Profiler budgeted_ = make_profiler();
};

/// Every round runs each way once, in a new order, so that all meet the same state of the machine.
std::vector<Round> measure(Loop& loop, int count) {
  std::array<Way, ways> order{unprofiled, bare_markers, all_timed, budgeted, waiting};
  for (const Way warm_up : order) loop.microseconds_per_launch(warm_up);
  std::mt19937 random(1);
  std::vector<Round> rounds(static_cast<std::size_t>(count));
  for (Round& round : rounds) {
    std::shuffle(order.begin(), order.end(), random);
    for (const Way way : order) round[way] = loop.microseconds_per_launch(way);
  }
  return rounds;
}

constexpr const char* layout = "{:<40}{:>10}{:>8}{:>16}  {}\n";

/// The ratio is the median over the rounds. A `limit` of 0 stands for no target.
void print_row(const std::vector<Round>& rounds, const char* what, Way way, Way floor,
               double limit = 0) {
  std::vector<double> times;
  std::vector<double> ratios;
  for (const Round& round : rounds) {
    times.push_back(round[way]);
    ratios.push_back(round[way] / round[floor]);
  }
  const double ratio = quantile(ratios, 0.5);
  // The rank of the true median among n values has a standard deviation of sqrt(n) / 2.
  const double doubt = 1 / std::sqrt(static_cast<double>(rounds.size()));
  fmt::print(
      layout, what, fmt::format("{:.2f} us", quantile(times, 0.5)), fmt::format("{:.3f}", ratio),
      fmt::format("{:.3f} to {:.3f}", quantile(ratios, 0.5 - doubt), quantile(ratios, 0.5 + doubt)),
      limit > 0 ? fmt::format("<= {} x: {}", limit, ratio <= limit ? "met" : "MISSED") : "");
}

}  // namespace

int main(int count, char** words) try {
  const int wanted = count > 1 ? std::atoi(words[1]) : 151;
  if (wanted < 1 || count > 2) throw laptime::InputError("usage: laptime_opencl_slowdown [ROUNDS]");
  // With one thread PoCL runs kernels beside the host, as a GPU does, instead of competing with it.
  setenv("POCL_MAX_PTHREAD_COUNT", "1", 0);
  Loop loop;
  fmt::print("OpenCL on {}\n{} rounds of {} launches of a {:.1f} us kernel\n", device_name(),
             wanted, launches, 1e-3 * loop.median_kernel_ns());
  const std::vector<Round> rounds = measure(loop, wanted);
  fmt::print(layout, "", "A launch", "Ratio", "95% interval", "Target");
  print_row(rounds, "No profiling", unprofiled, unprofiled);
  print_row(rounds, "Bare markers / no profiling", bare_markers, unprofiled);
  print_row(rounds, "Every call timed / no profiling", all_timed, unprofiled);
  print_row(rounds, "Every call timed / bare markers", all_timed, bare_markers, 1.03);
  print_row(rounds, "A 1% budget / no profiling", budgeted, unprofiled, 1.02);
  print_row(rounds, "A wait at every region / no profiling", waiting, unprofiled);
  fmt::print("The budget timed {:.1f}% of the calls\n", 100 * loop.share_timed_under_budget());
  return 0;
} catch (const laptime::DeviceError& error) {
  fmt::print("Not measured on OpenCL: {}\n", error.what());
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
