#pragma once

#include <laptime/profiling/profile.hpp>

#include "formats/descriptor.hpp"
#include "runtime/processors.hpp"

namespace laptime::cli {

/// What a set of peaks was measured on.
struct PeakKey {
  std::string kind;  ///< Of executor.
  std::string device;
  int threads = 0;

  /// So many threads on those processors, or one for each if there are fewer.
  static PeakKey of_host(int threads, detail::host::Processors processors);
  static PeakKey of_gpu(std::string kind, const std::string& name, std::size_t memory_bytes);
};

/// The peaks that have been measured on machines like this one. Their file is named after the
/// hardware and not the host, so that one measurement serves all the like nodes of a cluster. It is
/// a profile without regions, and is only ever replaced whole. A damaged one counts as empty.
class PeakStore {
 public:
  PeakStore();

  /// Empty if neither XDG_CACHE_HOME nor HOME names a folder.
  const std::filesystem::path& file() const noexcept { return file_; }

  std::optional<HardwareLimits> find(const PeakKey& key) const;

  /// Peaks for a number of threads that lies between two that were measured.
  std::optional<HardwareLimits> interpolate(const PeakKey& key) const;

  /// The bandwidth of the GPUs' links; 0 if none was measured, or if they differ.
  double link_gbs() const;

  /// Whether the file is old enough for the machine's load to have changed.
  bool is_old() const;

  bool is_writable() const;

  /// Waits a few seconds at most until no other process is probing, and reads what that one kept.
  /// If it succeeds, others wait until this store is destroyed.
  bool wait_for_turn();

  /// Gives false instead of replacing a better measurement by an unsteady one. Throws InputError.
  bool keep(const PeakKey& key, const HardwareLimits& limits);

 private:
  void read();

  std::filesystem::path file_;
  Profile kept_;
  detail::OwnedDescriptor lock_;
};

}  // namespace laptime::cli
