#include <dirent.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <memory>

#include "diff.hpp"
#include "formats/formats.hpp"
#include "parts.hpp"

namespace laptime::cli {
namespace {

namespace fs = std::filesystem;

/// The files of one run: a profile, then its parts.
using RunFiles = std::vector<fs::path>;

/// Gives nothing for a folder that cannot be listed. fs::directory_iterator would end the program
/// if memory ran out.
std::optional<std::vector<fs::path>> profiles_in(const fs::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir((folder / ".").c_str()), closedir);
  if (listing == nullptr) return std::nullopt;
  std::vector<fs::path> files;
  for (errno = 0; const dirent* entry = readdir(listing.get()); errno = 0) {
    const detail::Format* format = detail::format_named_by(entry->d_name);
    if (format != nullptr && format->is_profile()) files.push_back(folder / entry->d_name);
  }
  if (errno != 0) return std::nullopt;
  std::sort(files.begin(), files.end());
  std::stable_partition(files.begin(), files.end(), std::not_fn(is_part));
  return files;
}

RunFiles with_parts_beside(const fs::path& file) {
  RunFiles files{file};
  const auto beside = profiles_in(file.parent_path());
  if (!beside && errno == ENOMEM) throw std::bad_alloc();
  if (!beside) return files;
  for (const fs::path& other : *beside) {
    if (is_part(other) && whole_of(other).filename() == file.filename()) files.push_back(other);
  }
  return files;
}

std::vector<RunFiles> runs_at(const fs::path& path) {
  if (!fs::is_directory(path)) return {with_parts_beside(path)};
  const auto files = profiles_in(path);
  if (!files) {
    const std::string cause = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
  }
  std::vector<RunFiles> runs;
  std::map<fs::path, std::size_t> run_by_whole;
  for (const fs::path& file : *files) {
    if (file.filename().native().front() == '.') continue;
    const auto [known, is_new] = run_by_whole.try_emplace(whole_of(file), runs.size());
    if (is_new) runs.emplace_back();
    runs[known->second].push_back(file);
  }
  if (runs.empty()) throw InputError(path.string() + " holds no .json profile");
  return runs;
}

std::vector<Profile> load_runs(const fs::path& path, std::vector<std::string>& names) {
  std::vector<Profile> runs;
  LeftOverParts left_over;
  for (const RunFiles& files : runs_at(path)) {
    names.push_back(files.front().string());
    Profile& run = runs.emplace_back();
    for (const fs::path& file : files) {
      Profile profile = Profile::load(file);
      for (ExecutorProfile& executor : profile.executors) executor.timeline = {};
      if (!left_over.skips(file, profile)) run.append(std::move(profile));
    }
  }
  return runs;
}

}  // namespace

Diff diff_of_files(const DiffArguments& arguments, DiffOptions options) {
  const std::vector<Profile> before = load_runs(arguments.before, options.names_before);
  const std::vector<Profile> after = load_runs(arguments.after, options.names_after);
  return compare(before, after, options);
}

}  // namespace laptime::cli
