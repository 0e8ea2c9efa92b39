#include "model/whole_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "model/figures.hpp"
#include "model/processes.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t most_listed = 3;

struct RecordingProcess {
  const ExecutorProfile* latest = nullptr;  ///< The executor whose snapshot was taken last.
  std::vector<const ExecutorProfile*> executors;
};

std::vector<RecordingProcess> recording_processes(const Profile& profile) {
  std::map<std::tuple<int, std::int64_t, std::string_view, std::string_view>, std::size_t> places;
  std::vector<RecordingProcess> processes;
  for (const ExecutorProfile& executor : profile.executors) {
    if (!executor.run) continue;
    const RunInfo& run = *executor.run;
    const auto [place, is_new] = places.try_emplace(
        {executor.rank, run.pid, executor.hostname, run.started}, processes.size());
    if (is_new) processes.push_back({&executor, {}});
    RecordingProcess& process = processes[place->second];
    process.executors.push_back(&executor);
    if (is_later(run, process.latest->run.value_or(run))) process.latest = &executor;
  }
  return processes;
}

/// The main thread's time in one executor's regions.
struct Inside {
  double ms = 0;
  bool estimated = false;

  explicit Inside(const ExecutorProfile& executor) {
    for (const Region& region : executor.regions) {
      ms += region.host.total_ms * main_thread_part(region);
      estimated |= region.host.estimated && main_thread_part(region) > 0;
    }
  }
};

/// Works out the time outside all regions if the profile lacks it. That takes a process with only
/// one executor, because the regions of two may overlap.
RunInfo run_of(const RecordingProcess& process) {
  RunInfo run = process.latest->run.value_or(RunInfo{});
  if (run.wall_ms <= 0) return run;
  if (!run.outside_ms && process.executors.size() == 1) {
    const Inside inside(*process.latest);
    run.outside_ms = std::max(run.wall_ms - inside.ms, 0.0);
    run.outside_estimated |= inside.estimated;
  }
  // A second copy of the library in the process, as under `laptime run`, knows only its own
  // regions.
  for (const ExecutorProfile* executor : process.executors) {
    if (!run.outside_ms || !executor->run || !executor->run->outside_ms) continue;
    const double inside_ms = executor->run->wall_ms - *executor->run->outside_ms;
    run.outside_ms = std::min(*run.outside_ms, std::max(run.wall_ms - inside_ms, 0.0));
  }
  return run;
}

/// The time that the executor measured while the main thread may have been outside all regions.
double time_beside_main_thread(const ExecutorProfile& executor) {
  double ms = 0;
  for (const Region& span : executor.spans) ms += span.host.total_ms;
  for (const Region& region : executor.regions) {
    ms += region.worker_ms;
    if (region.device) ms += std::max(region.device->total_ms - region.host.total_ms, 0.0);
  }
  return ms;
}

std::string short_list(std::set<std::string> texts) {
  texts.erase("");
  std::string list;
  std::size_t listed = 0;
  for (const std::string& text : texts) {
    if (listed == most_listed) return list + fmt::format(" and {} more", texts.size() - listed);
    list += fmt::format("{}{:.60}", listed++ > 0 ? ", " : "", valid_utf8(text));
  }
  return list;
}

std::string ending_in_words(const std::string& ended) {
  if (ended == "exit") return "exited normally";
  if (ended == "running") return "profile taken while running";
  return fmt::format("ended by {:.20}", valid_utf8(ended));
}

using Endings = std::map<std::string, ProcessNames::Ids>;

std::string describe_endings(const Endings& endings, const ProcessNames& names) {
  if (endings.size() == endings.count("exit")) return "";
  std::vector<std::pair<std::string, ProcessNames::Ids>> rarest_first(endings.begin(),
                                                                      endings.end());
  std::stable_sort(
      rarest_first.begin(), rarest_first.end(),
      [](const auto& left, const auto& right) { return left.second.size() < right.second.size(); });
  std::string text;
  for (std::size_t index = 0; index < std::min(endings.size(), most_listed); ++index) {
    const auto& [ended, ids] = rarest_first[index];
    text += (index > 0 ? "; " : "") + ending_in_words(ended);
    if (ids != names.all()) text += " on " + names.describe(ids);
  }
  if (endings.size() > most_listed) {
    text += fmt::format("; {} other ending(s)", endings.size() - most_listed);
  }
  text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text + '.';
}

std::string count_processes(std::size_t processes, std::size_t ranks, int job_size) {
  if (processes == 1) return "";
  if (processes > ranks) return fmt::format("{} processes", processes);
  if (static_cast<std::int64_t>(ranks) >= job_size) return fmt::format("{} ranks", ranks);
  return fmt::format("{} of {} ranks", ranks, job_size);
}

}  // namespace

bool is_later(const RunInfo& run, const RunInfo& other) {
  return run.wall_ms > other.wall_ms || (run.wall_ms == other.wall_ms && other.ended == "running");
}

std::optional<WholeRun> whole_run(const Profile& profile) {
  const std::vector<RecordingProcess> processes = recording_processes(profile);
  if (processes.empty()) return std::nullopt;
  const ProcessNames names(profile);
  WholeRun whole;
  RunInfo& most = whole.most;
  most.outside_ms = 0;
  std::set<std::string> programs, jobs, ways_ended;
  std::set<int> ranks;
  Endings endings;
  for (const RecordingProcess& process : processes) {
    const RunInfo run = run_of(process);
    most.wall_ms = std::max(most.wall_ms, run.wall_ms);
    most.threads = std::max(most.threads, run.threads);
    most.peak_rss_bytes = std::max(most.peak_rss_bytes, run.peak_rss_bytes);
    most.ranks = std::max(most.ranks, run.ranks);
    most.outside_ms = most.outside_ms && run.outside_ms ? std::max(most.outside_ms, run.outside_ms)
                                                        : std::nullopt;
    most.outside_estimated |= run.outside_estimated;
    programs.insert(run.program);
    jobs.insert(run.job);
    ranks.insert(process.latest->rank);
    if (run.ended.empty()) continue;
    ways_ended.insert(run.ended);
    endings[run.ended].insert(names.id_of(*process.latest));
    whole.ended_by_signal |= run.ended != "exit" && run.ended != "running";
  }
  most.program = short_list(std::move(programs));
  most.job = short_list(std::move(jobs));
  most.ended = short_list(std::move(ways_ended));
  whole.processes = count_processes(processes.size(), ranks.size(), most.ranks);
  whole.ending = describe_endings(endings, names);
  return whole;
}

std::optional<Outside> time_outside_regions(const Profile& profile) {
  Outside outside;
  for (const RecordingProcess& process : recording_processes(profile)) {
    const RunInfo run = run_of(process);
    if (run.wall_ms <= 0) continue;
    if (!run.outside_ms) return std::nullopt;
    ++outside.processes;
    outside.ms += *run.outside_ms;
    outside.wall_ms += run.wall_ms;
    outside.estimated |= run.outside_estimated;
    double covered_ms = 0;
    for (const ExecutorProfile* executor : process.executors) {
      // A program that reads the timer has chosen which part of its run matters.
      covered_ms += executor->timer ? run.wall_ms : time_beside_main_thread(*executor);
    }
    outside.covered_ms += std::min(covered_ms, *run.outside_ms);
  }
  if (outside.processes == 0) return std::nullopt;
  for (double* ms : {&outside.ms, &outside.wall_ms, &outside.covered_ms}) {
    *ms /= static_cast<double>(outside.processes);
  }
  return outside;
}

std::string describe(const WholeRun& run) {
  std::string text = "Run";
  if (!run.most.program.empty()) text += " of " + run.most.program;
  if (!run.most.job.empty()) text += ", job " + run.most.job;
  if (!run.processes.empty()) text += ", maximum over " + run.processes;
  return text;
}

std::vector<std::pair<std::string, std::string>> figures_of(const WholeRun& run) {
  const RunInfo& most = run.most;
  std::vector<std::pair<std::string, std::string>> figures;
  if (most.wall_ms > 0) figures.emplace_back("wall time", format_duration(most.wall_ms));
  if (most.outside_ms) {
    figures.emplace_back("outside all regions",
                         estimate_mark(most.outside_estimated) + format_duration(*most.outside_ms));
  }
  if (most.threads > 0) figures.emplace_back("threads", std::to_string(most.threads));
  if (most.peak_rss_bytes > 0) {
    figures.emplace_back("peak memory", format_bytes(static_cast<double>(most.peak_rss_bytes)));
  }
  return figures;
}

}  // namespace laptime::detail
