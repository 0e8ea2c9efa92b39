#pragma once

#include <filesystem>
#include <laptime/profiling/profile.hpp>

namespace laptime::cli {

/// The temporary folder in which each process of a command saves what it records.
class RunFolder {
 public:
  /// Throws InputError.
  RunFolder();
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& path() const noexcept { return path_; }

  /// All executors that have recorded anything, the oldest process first. `warnings` gets those of
  /// the others, and names each file that cannot be read.
  Profile merged(std::vector<std::string>& warnings) const;

  /// How many processes have made calls, but are not in `merged` as having ended.
  std::size_t without_last_save(const Profile& merged) const;

 private:
  std::filesystem::path path_;
};

}  // namespace laptime::cli
