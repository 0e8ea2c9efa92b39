#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace laptime::detail {

/// Settles who writes a file that several processes or library copies of one run are told to write.
/// The first keeps the name, and the others write parts beside it. A later run takes the name over.
///
/// Processes that overlap in time see each other's lock, which is on the folder and leaves no file.
/// One that comes when the writer has ended reads a note on the file, in an extended attribute.
class NameClaim {
 public:
  /// `file` is absolute. A claim lasts until this process and its forked children have ended, and
  /// one that nobody holds any more is handed out again.
  static std::shared_ptr<NameClaim> on(const std::filesystem::path& file);
  static void restart_in_child() noexcept;

  /// `file` itself, or this claimant's part of it.
  const std::filesystem::path& path() const noexcept { return path_; }
  bool is_part() const noexcept { return is_part_; }

  /// Notes who wrote the file, and removes the parts that belonged to the one that it replaced.
  void note_saved();

 private:
  explicit NameClaim(const std::filesystem::path& file);

  std::filesystem::path path_;
  bool is_part_ = false;
  std::vector<std::filesystem::path> earlier_parts_;
  std::string lineage_;
};

}  // namespace laptime::detail
