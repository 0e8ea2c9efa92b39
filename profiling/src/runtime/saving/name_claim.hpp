#pragma once

#include <filesystem>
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
  /// `file` is absolute. The claim lasts until this process and its forked children have ended.
  explicit NameClaim(const std::filesystem::path& file);

  /// `file` itself, or this claimant's part of it.
  const std::filesystem::path& path() const noexcept { return path_; }
  bool is_part() const noexcept { return is_part_; }

  /// Notes who wrote the file, and removes the parts that belonged to the one that it replaced.
  void note_saved() const;

 private:
  std::filesystem::path path_;
  bool is_part_ = false;
  std::vector<std::filesystem::path> earlier_parts_;
  std::string lineage_;
};

}  // namespace laptime::detail
