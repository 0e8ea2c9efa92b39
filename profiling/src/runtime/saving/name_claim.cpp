#include "runtime/saving/name_claim.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>
#include <utility>

#include "engine/forks.hpp"
#include "formats/descriptor.hpp"
#include "model/text.hpp"
#include "runtime/file_names.hpp"
#include "runtime/process.hpp"
#include "runtime/runtime.hpp"

namespace laptime::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* note_attribute = "user.laptime.writer";

off_t lock_position(const fs::path& file) {
  return static_cast<off_t>(stable_hash(file.filename().string()) >> 2);
}

/// A lock on one byte of a folder, chosen by the file's name. A folder allows only shared locks,
/// so a claimant takes one and then asks whether anyone else has.
class NameLock {
 public:
  explicit NameLock(const fs::path& file) : position_(lock_position(file)) {
    const OwnedDescriptor opened(open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    // If the program has closed a standard stream, the lock must not take its place.
    folder_ = OwnedDescriptor(fcntl(opened.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }

  bool take() {
    // Two that ask at the same moment both back off, and then try again at different times.
    constexpr int attempts = 8;
    for (int attempt = 1; attempt <= attempts && !is_held_by_another(); ++attempt) {
      apply(F_OFD_SETLK, F_RDLCK);
      if (!is_held_by_another()) return true;
      apply(F_OFD_SETLK, F_UNLCK);
      std::this_thread::sleep_for(std::chrono::microseconds(getpid() * 97L * attempt % 1000));
    }
    return false;
  }

  /// The descriptor is never closed: by then the program may have closed it and reused its number.
  void keep_for_good() noexcept { folder_.release(); }

 private:
  short apply(int command, short type) const {
    struct flock range {};
    range.l_type = type;
    range.l_start = position_;
    range.l_len = 1;
    return fcntl(folder_.number(), command, &range) == 0 ? range.l_type : short{F_UNLCK};
  }
  bool is_held_by_another() const { return apply(F_OFD_GETLK, F_WRLCK) != F_UNLCK; }

  off_t position_;
  OwnedDescriptor folder_;
};

std::string last_word_of(const char* file) {
  std::ifstream in(file);
  std::string last = "0";
  for (std::string word; in >> word;) last = word;
  return last;
}

std::string boot_id() { return last_word_of("/proc/sys/kernel/random/boot_id"); }

/// The id and the stack's address of this process and of each ancestor.
std::string lineage_of_this_process() {
  constexpr int most_generations = 32;
  std::string lineage;
  std::int64_t pid = getpid();
  for (int generation = 0; generation < most_generations && pid > 0; ++generation) {
    const ProcessStatus status = ProcessStatus::of(pid);
    lineage += fmt::format(" {} {}", pid, status.stack);
    pid = status.parent;
  }
  return lineage;
}

/// Whether the variable was set when the program was started. A forked child has its parent's.
bool was_started_under_laptime_profile() {
  std::ifstream variables("/proc/self/environ");
  for (std::string variable; std::getline(variables, variable, '\0');) {
    if (starts_with(variable, "LAPTIME_PROFILE=")) return true;
  }
  return false;
}

/// Whether the writer of `file` and this process were alive at once, or were forked from one
/// program.
bool was_saved_in_this_run(const fs::path& file) {
  std::array<char, 2048> text{};
  if (getxattr(file.c_str(), note_attribute, text.data(), text.size() - 1) < 0) return false;
  std::istringstream note(text.data());
  note.imbue(std::locale::classic());
  std::string boot;
  std::pair<std::uint64_t, std::int64_t> saved_at;  // Within one tick, process ids tell the order.
  note >> boot >> saved_at.first >> saved_at.second;
  const ProcessStatus own = ProcessStatus::of(getpid());
  if (boot != boot_id()) return false;
  const std::string lineage = lineage_of_this_process() + ' ';
  std::uint64_t stack = 0;
  for (std::int64_t pid = 0; note >> pid >> stack;) {
    // A shell runs its last command in its own process, which makes that look as old as the shell.
    if (pid == getpid()) return stack == own.stack && saved_at.first >= own.start_tick;
    const bool forked_both = stack == own.stack && stack != 0 &&
                             lineage.find(fmt::format(" {} {} ", pid, stack)) != std::string::npos;
    if (forked_both && was_started_under_laptime_profile()) return true;
  }
  return saved_at >= std::pair<std::uint64_t, std::int64_t>(own.start_tick, getpid());
}

std::vector<fs::path> parts_of_earlier_runs(const fs::path& file) {
  std::vector<fs::path> parts;
  std::error_code error;
  for (fs::directory_iterator entry(file.parent_path(), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (name != file.filename() && without_part(name) == file.filename() &&
        !was_saved_in_this_run(entry->path())) {
      parts.push_back(entry->path());
    }
  }
  return parts;
}

bool take_for_good(const fs::path& file) {
  NameLock lock(file);
  const bool is_taken = lock.take();
  if (is_taken) lock.keep_for_good();
  return is_taken;
}

using Claims = std::multimap<fs::path, std::shared_ptr<NameClaim>>;
MadeOnce<Claims> all_claims;  // A Runtime::Change guards it.

}  // namespace

std::shared_ptr<NameClaim> NameClaim::on(const fs::path& file) {
  Claims& claims = all_claims.get([] { return Claims(); });
  {
    const Runtime::Change change;
    for (auto [known, end] = claims.equal_range(file); known != end; ++known) {
      if (known->second.use_count() == 1) return known->second;
    }
  }
  std::shared_ptr<NameClaim> claim(new NameClaim(file));
  const Runtime::Change change;
  claims.emplace(file, claim);
  return claim;
}

void NameClaim::restart_in_child() noexcept {
  if (Claims* inherited = all_claims.if_made()) abandon(*inherited);
}

NameClaim::NameClaim(const fs::path& file) : path_(file), lineage_(lineage_of_this_process()) {
  is_part_ = was_saved_in_this_run(file) || !take_for_good(file);
  if (!is_part_) {
    earlier_parts_ = parts_of_earlier_runs(file);
    return;
  }
  std::error_code unknown;
  int copy = 1;
  do {
    path_ = part_of(file, copy++);
  } while (fs::exists(path_, unknown) || !take_for_good(path_));
}

void NameClaim::note_saved() {
  const std::string newest_process = last_word_of("/proc/loadavg");
  const std::string note =
      fmt::format("{} {} {}{}", boot_id(), current_clock_tick(), newest_process, lineage_);
  // Where the file system has no attributes, the lock alone has to do.
  setxattr(path_.c_str(), note_attribute, note.data(), note.size(), 0);
  // Only once: a process of this run may take such a name as soon as it is free.
  for (const fs::path& part : std::exchange(earlier_parts_, {})) unlink(part.c_str());
}

}  // namespace laptime::detail
