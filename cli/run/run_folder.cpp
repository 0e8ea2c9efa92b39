#include "run/run_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <laptime/profiling/error.hpp>
#include <set>

#include "formats/formats.hpp"
#include "model/figures.hpp"
#include "variables.hpp"

namespace laptime::cli {
namespace {

namespace fs = std::filesystem;

bool is_saved_profile(const fs::path& file) {
  const detail::Format* format = detail::format_named_by(file);
  return format != nullptr && format->is_profile() && file.filename().string().front() != '.';
}

/// The attached library's label is plain "process", unless the program has a process profiler of
/// its own. Those regions enclose the libraries' calls, and must not be added to them.
void shorten_attached_label(Profile& profile) {
  const auto is_programs_own = [](const ExecutorProfile& one) {
    return one.label == detail::process_label;
  };
  if (std::any_of(profile.executors.begin(), profile.executors.end(), is_programs_own)) return;
  for (ExecutorProfile& executor : profile.executors) {
    if (executor.label == detail::library_calls_label) executor.label = detail::process_label;
  }
}

/// The texts that the processes have for each key of their metadata.
using MetadataTexts = std::map<std::string, std::set<std::string>>;

/// Lists all values where the processes disagree, so that their order does not matter.
void list_clashing_metadata(Profile& profile, const MetadataTexts& metadata) {
  for (const auto& [key, texts] : metadata) {
    if (texts.size() > 1) profile.metadata[key] = fmt::format("{}", fmt::join(texts, ", "));
  }
}

}  // namespace

RunFolder::RunFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string name = (fs::absolute(parent, error) / "laptime-XXXXXX").string();
  if (parent.empty() || mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot make a temporary folder: {}; check TMPDIR",
                                 std::generic_category().message(errno)));
  }
  path_ = name;
}

RunFolder::~RunFolder() {
  std::error_code is_still_in_use;
  fs::remove_all(path_, is_still_in_use);
}

Profile RunFolder::merged(std::vector<std::string>& warnings) const {
  Profile all;
  MetadataTexts metadata;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    try {
      if (!is_saved_profile(entry.path())) continue;
      Profile process = Profile::load(entry.path());
      for (const auto& [key, value] : process.metadata) metadata[key].insert(value.text());
      all.append(std::move(process));
    } catch (const InputError& problem) {
      warnings.push_back(fmt::format("One process is missing: {}.", problem.what()));
    }
  }
  if (error)
    warnings.push_back(
        fmt::format("The profiles in {} are lost: {}.", path_.string(), error.message()));
  if (fs::exists(path_ / attach::missed_functions_file, error)) {
    warnings.emplace_back(
        "Some functions could not be watched, so calls may be missing: too many libraries had "
        "them, "
        "or one could not be changed.");
  }
  std::vector<ExecutorProfile>& executors = all.executors;
  const auto idle = std::stable_partition(executors.begin(), executors.end(), detail::has_recorded);
  for (auto one = idle; one != executors.end(); ++one) {
    for (std::string& warning : one->warnings) {
      if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end())
        warnings.push_back(std::move(warning));
    }
  }
  executors.erase(idle, executors.end());
  const auto birth = [](const ExecutorProfile& one) {
    const RunInfo run = one.run.value_or(RunInfo{});
    return std::tuple(run.started, run.pid, one.label != detail::library_calls_label);
  };
  std::stable_sort(executors.begin(), executors.end(),
                   [&](const auto& left, const auto& right) { return birth(left) < birth(right); });
  shorten_attached_label(all);
  list_clashing_metadata(all, metadata);
  return all;
}

std::size_t RunFolder::without_last_save(const Profile& merged) const {
  std::set<std::string> unfinished;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    if (entry.path().extension() == attach::began_ending) unfinished.insert(entry.path().stem());
  }
  // Any save will do here: it may hold only a warning, and `merged` then lacks that process.
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    if (is_saved_profile(entry.path())) unfinished.erase(name.substr(0, name.find('-')));
  }
  for (const ExecutorProfile& executor : merged.executors) {
    if (executor.run && executor.run->ended == "running")
      unfinished.insert(std::to_string(executor.run->pid));
  }
  return unfinished.size();
}

}  // namespace laptime::cli
