#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <set>

#include "commands.hpp"
#include "formats/formats.hpp"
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

}  // namespace

ExitStatus run_report(const ReportArguments& arguments) {
  const std::vector<std::string> files = without_traces(arguments.profiles);
  refuse_overwriting(arguments.profiles, arguments.outputs);
  for (const std::string& output : arguments.outputs) Profile::check_destination(output);
  const Profile all = load_together(files, keeps_timeline(arguments.outputs));
  for (const auto& [key, value] : all.metadata) print_field(key + ':', value.text());
  if (!all.metadata.empty()) std::cout << '\n';
  std::cout << all;
  if (!arguments.outputs.empty()) std::cout << '\n';
  return save_all(all, arguments.outputs) ? done : bad_input;
}

}  // namespace laptime::cli
