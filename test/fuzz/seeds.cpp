// Writes the fuzzers' first inputs into the folders matrix_market and profile.

#include <zlib.h>

#include <fstream>
#include <iostream>
#include <laptime/laptime.hpp>

namespace {

using namespace laptime;

void write_gzipped(const std::string& path, const std::string& text) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "wb"), gzclose);
  if (file == nullptr || gzputs(file.get(), text.c_str()) < 0) throw Error("cannot write " + path);
}

void write_matrices() {
  std::filesystem::create_directories("matrix_market");
  int number = 0;
  for (const char* rest : {
           "coordinate real general\n% note\n3 3 4\n1 1 .45\n2 2 +1\n3 1 1D-3\n3 1 -2e307\n",
           "coordinate integer symmetric\r\n\r\n3 3 3\r\n1 1 4\r\n3 2 -1\r\n1 2 7\r\n",
           "coordinate pattern general\n4 1 2\n1 1\n4 1\n",
           "coordinate real skew-symmetric\n2 2 1\n2 1 1e308\n",
           "coordinate complex hermitian\n1 1 1\n1 1 1 0\n",
           "array real general\n1 3\n1\n0\n2.5\n",
           "array real symmetric\n2 2\n1 2 3\n",
           "array integer skew-symmetric\n3 3\n1\n2\n3\n",
       }) {
    const std::string text = std::string("%%MatrixMarket matrix ") + rest;
    const std::string path = "matrix_market/" + std::to_string(++number);
    std::ofstream(path + ".mtx") << text;
    write_gzipped(path + ".mtx.gz", text);
  }
}

void pretend_sampled_on_device(std::vector<Region>& regions) {
  for (Region& region : regions) {
    region.calls *= 200;
    region.device = region.host;
    region.device->estimated = true;
    region.history = {8, 4, {{2, 6, 5.5}, {1, 3, std::nullopt}}};
    region.open_ms = region.worker_ms = 1;
    pretend_sampled_on_device(region.children);
  }
}

void write_profiles() {
  std::filesystem::create_directories("profile");
  const auto executor = HostExecutor::create();
  ProfilingOptions options;
  options.timeline = true;
  executor->enable_profiling(options);
  for (int call = 0; call < 2; ++call) {
    const auto outer = executor->region("solve");
    const auto inner = executor->region("spmv", Work{1e6, 1e5});
    mark("restart");
  }
  Profile profile = executor->profile();
  profile.executors[0].run = RunInfo{
      "2026-03-01T12:30:00.250Z", 20.5, "app", 7, 2, 4, "812", 1 << 20, "SIGTERM", 1.5, true};
  profile.executors[0].timer = TimerSpans{profile.executors[0].regions[0].host, 2};
  profile.save("profile/host.json");

  profile.metadata = {{"rows", 9}, {"solver", "cg"}, {"converged", true}, {"solve_ms", 0.5}};
  profile.residuals = {{0, 1}, {1, 1e-9}};
  ExecutorProfile& device = profile.executors.front();
  device.label = "cuda:0";
  device.kind = "cuda";
  device.hardware = {3000, 5e7, 5e-4};
  device.warnings = {"a warning"};
  device.timeline.activity.push_back({0, 7, 1000, 2000});
  for (Timeline::Span& span : device.timeline.spans) {
    span.device_begin_ns = span.host_begin_ns + 10;
    span.device_end_ns = span.host_end_ns + 10;
  }
  pretend_sampled_on_device(device.regions);
  profile.save("profile/device.json");

  Region& step = device.regions[0];
  step.children[0].lane = "halo";
  step.counters = step.children[0].counters = {{"cells", 4096}, {"drift", -0.5}};
  step.children.push_back(step.children[0]);
  step.children[1].name = "wait for halo";
  step.children[1].lane.clear();
  device.spans = {step.children[1]};
  device.timeline.lanes = {"halo"};
  device.timeline.spans[1].lane = 1;
  profile.save("profile/lanes.json");

  device.timeline = {};
  step.kernels = {{"void axpy<double>(double*)", 2, 4e-3, 1e-3, 3e-3, 1.4e-3}, {"[fill]", 1, 1e-3}};
  step.busy_ms = 5e-3;
  step.idle_ms = 1e-3;
  step.precision = "fp64";
  step.children[0].kernels_incomplete = true;
  device.hardware.gflops = {100, 200, 2};
  device.hardware.link_gbs = 50;
  profile.save("profile/kernels.json");

  Profile other_rank = profile;
  other_rank.executors.front().rank = 1;
  profile.append(other_rank);
  profile.save("profile/ranks.json");
}

}  // namespace

int main() try {
  write_matrices();
  write_profiles();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
