#include "peaks/peak_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <laptime/profiling/error.hpp>
#include <thread>

#include "model/text.hpp"

namespace laptime::cli {
namespace {

/// Rounded, since like machines reserve a little more or less of it.
std::size_t whole_gibibytes(std::size_t bytes) { return ((bytes >> 29) + 1) / 2; }

std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return cache;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / ".cache" : "";
}

std::filesystem::path file_of_this_machine() {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return {};
  const detail::host::Processors all = detail::host::all_processors();
  const std::string machine = fmt::format("{};{};{};{}", detail::host::processor_model(), all.cpus,
                                          all.cores, whole_gibibytes(detail::host::memory_bytes()));
  return folder / "laptime" / fmt::format("peaks-{:016x}.json", detail::stable_hash(machine));
}

/// A failure shows when the file is written.
void make_folder_of(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
}

bool is_of_device(const ExecutorProfile& entry, const PeakKey& key) {
  return entry.kind == key.kind && entry.device == key.device && entry.hardware.bandwidth_gbs > 0;
}

bool matches(const ExecutorProfile& entry, const PeakKey& key) {
  return is_of_device(entry, key) && entry.hardware.gflops.threads == key.threads;
}

}  // namespace

PeakKey PeakKey::of_host(int threads, detail::host::Processors processors) {
  threads = std::clamp(threads, 1, processors.cpus);
  // Threads that must share cores reach less than as many that may spread over the machine.
  const bool is_confined =
      processors.cores < std::min(threads, detail::host::all_processors().cores);
  return {"host", is_confined ? fmt::format("{} cores", processors.cores) : "any cores", threads};
}

PeakKey PeakKey::of_gpu(std::string kind, const std::string& name, std::size_t memory_bytes) {
  return {std::move(kind), fmt::format("{}, {} GiB", name, whole_gibibytes(memory_bytes)), 0};
}

PeakStore::PeakStore() : file_(file_of_this_machine()) { read(); }

void PeakStore::read() {
  try {
    kept_ = Profile::load(file_);
  } catch (const InputError&) {
    kept_ = {};
  }
}

std::optional<HardwareLimits> PeakStore::find(const PeakKey& key) const {
  for (const ExecutorProfile& entry : kept_.executors) {
    if (matches(entry, key)) return entry.hardware;
  }
  return std::nullopt;
}

std::optional<HardwareLimits> PeakStore::interpolate(const PeakKey& key) const {
  const HardwareLimits* fewer = nullptr;
  const HardwareLimits* more = nullptr;
  for (const ExecutorProfile& entry : kept_.executors) {
    if (!is_of_device(entry, key)) continue;
    const int threads = entry.hardware.gflops.threads;
    if (threads < key.threads && (fewer == nullptr || threads > fewer->gflops.threads))
      fewer = &entry.hardware;
    if (threads > key.threads && (more == nullptr || threads < more->gflops.threads))
      more = &entry.hardware;
  }
  // Bandwidth levels off somewhere, so a straight line is near the truth only over a short way.
  if (fewer == nullptr || more == nullptr || more->gflops.threads / 2 > fewer->gflops.threads) {
    return std::nullopt;
  }
  const double way = static_cast<double>(key.threads - fewer->gflops.threads) /
                     (more->gflops.threads - fewer->gflops.threads);
  const auto between = [&](double low, double high) { return low + way * (high - low); };
  HardwareLimits limits;
  limits.bandwidth_gbs = between(fewer->bandwidth_gbs, more->bandwidth_gbs);
  limits.cache_bytes = between(fewer->cache_bytes, more->cache_bytes);
  limits.cache_gbs = between(fewer->cache_gbs, more->cache_gbs);
  limits.gflops = {between(fewer->gflops.fp64, more->gflops.fp64),
                   between(fewer->gflops.fp32, more->gflops.fp32), key.threads};
  limits.unsteady_low_gbs =
      fewer->unsteady_low_gbs > 0 ? fewer->unsteady_low_gbs : more->unsteady_low_gbs;
  return limits;
}

double PeakStore::link_gbs() const {
  constexpr double lowest_like_part = 0.9;
  std::vector<double> links;
  for (const ExecutorProfile& entry : kept_.executors) {
    if (entry.hardware.link_gbs > 0) links.push_back(entry.hardware.link_gbs);
  }
  std::sort(links.begin(), links.end());
  return !links.empty() && links.front() >= lowest_like_part * links.back() ? links.back() : 0;
}

bool PeakStore::is_old() const {
  std::error_code missing;
  const auto written = std::filesystem::last_write_time(file_, missing);
  return missing || decltype(written)::clock::now() - written > std::chrono::hours(1);
}

bool PeakStore::is_writable() const {
  if (file_.empty()) return false;
  make_folder_of(file_);
  return access((file_.parent_path() / ".").c_str(), W_OK) == 0;
}

bool PeakStore::wait_for_turn() {
  constexpr int most_attempts = 100;
  if (file_.empty()) return true;
  make_folder_of(file_);
  const std::filesystem::path name = std::filesystem::path(file_).replace_extension("lock");
  lock_ = detail::OwnedDescriptor(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // Where the file system has no locks, or is read-only, there is nobody to wait for.
  const auto is_taken = [&] {
    return flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  int attempts = 0;
  while (is_taken() && ++attempts < most_attempts) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  read();
  return attempts < most_attempts;
}

bool PeakStore::keep(const PeakKey& key, const HardwareLimits& limits) {
  if (file_.empty()) throw InputError("neither XDG_CACHE_HOME nor HOME is an absolute path");
  make_folder_of(file_);
  read();
  std::vector<ExecutorProfile>& entries = kept_.executors;
  auto entry = std::find_if(entries.begin(), entries.end(),
                            [&](const ExecutorProfile& one) { return matches(one, key); });
  if (entry == entries.end()) {
    entry = entries.emplace(entries.end());
    entry->label = entry->kind = key.kind;
    entry->device = key.device;
  }
  const bool is_worse =
      limits.unsteady_low_gbs > 0 && limits.bandwidth_gbs < entry->hardware.bandwidth_gbs;
  if (!is_worse) entry->hardware = limits;
  kept_.save(file_);  // Either way, so that the file's age is that of the last probe.
  return !is_worse;
}

}  // namespace laptime::cli
