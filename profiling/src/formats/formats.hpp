#pragma once

#include <filesystem>
#include <iosfwd>
#include <laptime/profiling/profile.hpp>
#include <string_view>

namespace laptime::detail {

LAPTIME_EXPORT void write_json(std::ostream& out, const Profile& profile);
void write_table(std::ostream& out, const Profile& profile);
LAPTIME_EXPORT void write_csv(std::ostream& out, const Profile& profile);
void write_trace(std::ostream& out, const Profile& profile);
void write_html(std::ostream& out, const Profile& profile);

/// A way to save a profile. formats.cpp has the table of them.
struct Format {
  /// What it does with a timeline. Only a format that holds one can be loaded again.
  enum class Timeline { ignored, held, drawn };

  std::string_view ending;
  void (*write)(std::ostream& out, const Profile& profile);
  Timeline timeline;

  bool is_profile() const noexcept { return timeline == Timeline::held; }
  bool is_trace() const noexcept { return timeline == Timeline::drawn; }
};

/// The format that the ending of `path` names, or null.
LAPTIME_EXPORT const Format* format_named_by(const std::filesystem::path& path);

/// The same for a file to be written. A stream whose name has no known ending gets the table, with
/// an empty `ending`. For any other such name it throws InputError.
LAPTIME_EXPORT const Format& output_format(const std::filesystem::path& path);

/// All endings, as a list for messages.
LAPTIME_EXPORT std::string format_endings();

}  // namespace laptime::detail
