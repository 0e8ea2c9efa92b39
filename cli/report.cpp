#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <set>

#include "commands.hpp"
#include "formats/formats.hpp"
#include "model/job_ranks.hpp"
#include "output.hpp"
#include "parts.hpp"
#include "read_ahead.hpp"

namespace laptime::cli {
namespace {

/// A pattern such as rank*.json also catches the ranks' traces.
std::vector<std::string> without_traces(const std::vector<std::string>& files) {
  std::vector<std::string> rest;
  std::copy_if(files.begin(), files.end(), std::back_inserter(rest), [](const std::string& file) {
    const detail::Format* format = detail::format_named_by(file);
    return format == nullptr || !format->is_trace();
  });
  if (rest.empty()) return files;  // Loading one says what is wrong with it.
  if (rest.size() < files.size()) {
    print_error(fmt::format("skipped {} .trace.json file(s), as a trace is no profile",
                            files.size() - rest.size()));
  }
  return rest;
}

Profile load_together(std::vector<std::string> files, bool with_timelines) {
  std::stable_partition(files.begin(), files.end(), std::not_fn(is_part));
  Profile all;
  LeftOverParts left_over;
  std::set<std::filesystem::path> loaded;
  std::map<std::pair<int, std::string>, const std::string*> file_by_rank_and_label;
  std::string repeat;
  const auto load = [&](std::size_t index) { return Profile::load(files[index]); };
  read_ahead(files.size(), load, [&](std::size_t index, Profile profile) {
    const std::string& file = files[index];
    std::error_code is_a_pipe;
    const std::filesystem::path real = std::filesystem::canonical(file, is_a_pipe);
    if (!is_a_pipe && !loaded.insert(real).second) throw InputError(file + " is given twice");
    if (left_over.skips(file, profile)) return;
    for (ExecutorProfile& executor : profile.executors) {
      if (!with_timelines) executor.timeline = {};
      const std::string* first =
          file_by_rank_and_label.try_emplace({executor.rank, executor.label}, &file).first->second;
      if (first != &file && repeat.empty() && whole_of(*first) != whole_of(file)) {
        repeat = fmt::format("{} and {} both hold rank {} of \"{}\"", *first, file, executor.rank,
                             executor.label);
      }
    }
    all.append(std::move(profile));
  });
  if (repeat.empty()) return all;
  // Among other ranks, the repeated one would seem to be slow.
  if (file_by_rank_and_label.begin()->first.first != file_by_rank_and_label.rbegin()->first.first) {
    throw InputError(repeat + ": give each rank once");
  }
  print_error(repeat + "; their times are summed");
  return all;
}

/// A larger job leaves files behind that a later, smaller one does not overwrite. Gives the
/// warning that it adds.
std::optional<std::string> drop_ranks_of_earlier_job(Profile& profile) {
  const std::set<int> earlier = detail::earlier_ranks(profile).of_another_job;
  if (earlier.empty()) return std::nullopt;
  std::vector<ExecutorProfile>& executors = profile.executors;
  const auto is_earlier = [&](const ExecutorProfile& one) { return earlier.count(one.rank) > 0; };
  executors.erase(std::remove_if(executors.begin(), executors.end(), is_earlier), executors.end());
  return executors.front().warnings.emplace_back(
      fmt::format("Skipped {}, left from an earlier run with another job id or size.",
                  detail::describe_ranks(earlier)));
}

void print_data(const Profile& profile, const ReportArguments& arguments) {
  const detail::ReportOptions& options = arguments.options;
  const bool is_json = arguments.format == "json";
  if (options.names_only) {
    (is_json ? detail::write_names_json : detail::write_names_csv)(std::cout, profile, options);
    return;
  }
  if (options.top || options.levels || options.least_share || !options.filter.empty()) {
    print_error(
        fmt::format("--format {} lists every region, unless --by-name is given", arguments.format));
  }
  (is_json ? detail::write_json : detail::write_csv)(std::cout, profile);
}

void print_text(const Profile& profile, const ReportArguments& arguments) {
  detail::ReportOptions options = arguments.options;
  options.as_markdown = arguments.format == "markdown";
  options.with_metadata = true;
  const std::size_t lines_on_files = arguments.outputs.empty() ? 0 : arguments.outputs.size() + 1;
  if (!arguments.all) {
    options.most_lines = detail::default_report_lines - std::min<std::size_t>(lines_on_files, 10);
  }
  detail::write_report(std::cout, profile, options);
}

}  // namespace

ExitStatus run_report(const ReportArguments& arguments) {
  if (const double share = arguments.options.least_share.value_or(0); !(share >= 0 && share <= 1)) {
    throw InputError("--min-share must be a percentage from 0 to 100");
  }
  const std::vector<std::string> files = without_traces(arguments.profiles);
  refuse_overwriting(arguments.profiles, arguments.outputs);
  for (const std::string& output : arguments.outputs) Profile::check_destination(output);
  const bool prints_profile = arguments.format == "json" && !arguments.options.names_only;
  Profile all = load_together(files, prints_profile || keeps_timeline(arguments.outputs));
  const std::optional<std::string> skipped = drop_ranks_of_earlier_job(all);

  const bool is_data = arguments.format == "json" || arguments.format == "csv";
  (is_data ? print_data : print_text)(all, arguments);
  // These have no place for warnings.
  if (is_data || arguments.options.names_only) {
    if (skipped) print_error(*skipped);
    for (const std::string& fault : detail::rank_warnings(all)) print_error(fault);
  }
  // The profile does not warn of this, since each rank of a sound job also reports itself alone.
  if (const detail::MissingRanks missing = detail::missing_ranks(all);
      missing.present == 1 && missing.count > 0) {
    print_error(missing.sentence);
  }
  const bool lists_files = arguments.format == "table";
  if (lists_files && !arguments.outputs.empty()) std::cout << '\n';
  return save_all(all, arguments.outputs, !lists_files) ? done : bad_input;
}

}  // namespace laptime::cli
