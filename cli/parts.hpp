#pragma once

#include <filesystem>
#include <laptime/profiling/profile.hpp>
#include <map>

// Further processes of a run save parts, such as run.part-1234.json, beside its run.json.
namespace laptime::cli {

bool is_part(const std::filesystem::path& file);

/// The same absolute path for run.json and for each of its parts.
std::filesystem::path whole_of(const std::filesystem::path& file);

/// Recognises the parts of an earlier run whose run.json has since been overwritten.
class LeftOverParts {
 public:
  /// Whether `profile` is a part that was saved before its run.json's process started. If so, it
  /// says so on standard error. It must be shown run.json before the parts.
  bool skips(const std::filesystem::path& file, const Profile& profile);

 private:
  std::map<std::filesystem::path, double> start_ms_by_whole_;
};

}  // namespace laptime::cli
