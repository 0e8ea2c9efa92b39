#pragma once

#include <laptime/profiling/profile.hpp>

#include "runtime/saving/name_claim.hpp"

namespace laptime::detail {

/// One place to which a report is saved again and again.
class Destination {
 public:
  /// `entry` is a file name or "stderr". Throws InputError if it cannot be written.
  Destination(std::string entry, bool is_exact);

  /// Works out the name for this process, and claims it. A forked child does so afresh.
  void claim();

  bool is_stream() const noexcept { return is_stream_; }
  bool is_trace() const noexcept { return is_trace_; }

  /// Whether the name is this process's own, so that it is written even if nothing was recorded.
  bool is_owned() const noexcept { return !claim_ || !claim_->is_part(); }

  /// Throws as Profile::save() does.
  void save(const Profile& profile) const;

 private:
  std::filesystem::path name_in_this_process() const;

  std::string entry_;
  bool is_exact_;
  std::filesystem::path folder_;  ///< Where relative names start, as the program may move on.
  std::filesystem::path path_;
  std::shared_ptr<NameClaim> claim_;
  bool is_stream_ = true;
  bool is_trace_ = false;
};

}  // namespace laptime::detail
