#include "parts.hpp"

#include <fmt/format.h>

#include "model/job_ranks.hpp"
#include "output.hpp"
#include "runtime/file_names.hpp"

namespace laptime::cli {

bool is_part(const std::filesystem::path& file) { return detail::without_part(file) != file; }

std::filesystem::path whole_of(const std::filesystem::path& file) {
  return std::filesystem::absolute(detail::without_part(file)).lexically_normal();
}

bool LeftOverParts::skips(const std::filesystem::path& file, const Profile& profile) {
  if (profile.executors.empty()) return false;
  const std::optional<RunInfo>& run = profile.executors.front().run;
  const std::optional<double> start = run ? detail::start_ms(*run) : std::nullopt;
  if (!run || !start) return false;
  if (!is_part(file)) {
    start_ms_by_whole_[whole_of(file)] = *start;
    return false;
  }
  constexpr double rounding_ms = 1;
  const auto whole = start_ms_by_whole_.find(whole_of(file));
  if (whole == start_ms_by_whole_.end() || *start + run->wall_ms + rounding_ms >= whole->second) {
    return false;
  }
  print_error(fmt::format("skipped {}, which is left from a run before that of {}", file.string(),
                          detail::without_part(file).string()));
  return true;
}

}  // namespace laptime::cli
