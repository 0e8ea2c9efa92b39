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
  std::size_t executors = 0;
};

std::vector<RecordingProcess> recording_processes(const Profile& profile) {
  std::map<std::tuple<int, std::int64_t, std::string_view, std::string_view>, std::size_t> places;
  std::vector<RecordingProcess> processes;
  for (const ExecutorProfile& executor : profile.executors) {
    if (!executor.run) continue;
    const RunInfo& run = *executor.run;
    const auto [place, is_new] = places.try_emplace(
        {executor.rank, run.pid, executor.hostname, run.started}, processes.size());
    if (is_new) processes.push_back({&executor, 0});
    RecordingProcess& process = processes[place->second];
    ++process.executors;
    if (is_later(run, process.latest->run.value_or(run))) process.latest = &executor;
  }
  return processes;
}

/// Works out the time outside all regions if the profile lacks it. That takes a process with only
/// one executor, because the regions of two may overlap.
RunInfo run_of(const RecordingProcess& process) {
  RunInfo run = process.latest->run.value_or(RunInfo{});
  if (run.outside_ms || process.executors > 1 || run.wall_ms <= 0) return run;
  double inside_ms = 0;
  for (const Region& region : process.latest->regions) {
    inside_ms += region.host.total_ms * main_thread_part(region);
    run.outside_estimated |= region.host.estimated && main_thread_part(region) > 0;
  }
  run.outside_ms = std::max(run.wall_ms - inside_ms, 0.0);
  return run;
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
                         (most.outside_estimated ? "~" : "") + format_duration(*most.outside_ms));
  }
  if (most.threads > 0) figures.emplace_back("threads", std::to_string(most.threads));
  if (most.peak_rss_bytes > 0) {
    figures.emplace_back("peak memory", format_bytes(static_cast<double>(most.peak_rss_bytes)));
  }
  return figures;
}

}  // namespace laptime::detail
