#pragma once

#include <map>

#include "cupti/library.hpp"
#include "runtime/activity_log.hpp"

namespace laptime::detail::cupti {

/// Turns CUPTI's buffers into a log's records. One thread at a time may use it.
class Decoder {
 public:
  Decoder(const Library& cupti, ActivityLog& log, bool keeps_mangled_names)
      : cupti_(cupti), log_(log), keeps_mangled_names_(keeps_mangled_names) {}

  /// Copies all it needs. What cannot be read or kept is counted in the log.
  void decode(std::uint8_t* buffer, std::size_t valid_bytes) noexcept;

  bool saw_graph_launch() const noexcept { return saw_graph_launch_; }

 private:
  void add(const CUpti_Activity& record);
  void add_call(const CUpti_ActivityAPI& call);
  void add_kernel(const CUpti_ActivityKernel4& kernel);
  void add_marker(const CUpti_ActivityMarker2& marker);
  std::string name_of(const CUpti_ActivityAPI& call) const;
  std::string kernel_name(const char* mangled);

  const Library& cupti_;
  ActivityLog& log_;
  bool keeps_mangled_names_;
  bool saw_graph_launch_ = false;
  std::map<std::string, std::string, std::less<>> demangled_;
};

}  // namespace laptime::detail::cupti
