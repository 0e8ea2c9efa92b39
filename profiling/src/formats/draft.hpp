#pragma once

#include <filesystem>

#include "formats/descriptor.hpp"

namespace laptime::detail {

/// A new file beside `destination`, which replaces it when committed and vanishes otherwise.
///
/// A killed process cannot remove its draft. So a draft has no name until it is complete, where
/// the file system allows that. Its name comes from the destination's, and it is locked while its
/// process lives, so that the next save finds and removes a dead one without listing the folder.
class LAPTIME_EXPORT Draft {
 public:
  /// `at_once` is what file systems without unnamed files get in any case.
  enum class Naming { when_complete, at_once };

  /// Throws InputError, as commit() does.
  explicit Draft(const std::filesystem::path& destination, Naming naming = Naming::when_complete);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  int descriptor() const noexcept { return file_.number(); }

  void commit();

 private:
  bool open_unnamed();
  void take_free_name();
  bool create_as(const std::filesystem::path& name);
  bool link_as(const std::filesystem::path& name);

  std::filesystem::path shown_;   ///< The destination as the caller spelled it.
  std::filesystem::path target_;  ///< The file that it leads to; a link to that file is kept.
  std::filesystem::path name_;    ///< Empty while the draft has none.
  OwnedDescriptor file_;
};

}  // namespace laptime::detail
