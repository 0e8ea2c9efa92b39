#pragma once

#include <map>

#include "cupti/library.hpp"
#include "model/activity/launches.hpp"
#include "runtime/tracing/activity_log.hpp"
#include "runtime/tracing/call_tags.hpp"

namespace laptime::detail::cupti {

/// Tags travel as external correlation ids of this kind. Caliper and PyTorch use the other two.
inline constexpr auto tag_kind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2;

/// Turns CUPTI's buffers into a log's records and into kernel sums. One thread at a time may use
/// it.
class Decoder {
 public:
  explicit Decoder(const Library& cupti) : cupti_(cupti) {}

  ActivityLog* log = nullptr;
  bool feeds_sums = false;

  /// Copies all it needs. What cannot be read or kept is counted as lost.
  void decode(std::uint8_t* buffer, std::size_t valid_bytes) noexcept;

  /// Call it once CUPTI has delivered all that it had, and says that it `dropped` so many more.
  void settle(std::uint64_t dropped, bool has_failed) noexcept;

  bool saw_graph_launch() const noexcept { return saw_graph_launch_; }

 private:
  void note_tag(const CUpti_Activity& record);
  void add(const CUpti_Activity& record);
  void add_call(const CUpti_ActivityAPI& call);
  void add_kernel(const CUpti_ActivityKernel4& kernel);
  void add_work(ActivityRecord work, const char* symbol = nullptr);
  void add_marker(const CUpti_ActivityMarker2& marker);
  void sum_work_of_known_calls() noexcept;
  std::string name_of(const CUpti_ActivityAPI& call) const;
  std::string kernel_name(const char* mangled);

  const Library& cupti_;
  bool saw_graph_launch_ = false;
  std::map<std::string, std::string, std::less<>> demangled_;
  Launches launches_{1U << 20};
  std::vector<ActivityRecord> unsummed_;  ///< A call's record may come after its work's.
};

}  // namespace laptime::detail::cupti
