#include "formats/draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

namespace laptime::detail {
namespace {

namespace fs = std::filesystem;

/// The same for every save of one file from one host. The process id is left out, so that names
/// made with %p agree. The host is put in, since a cluster's locks may not reach other hosts.
std::size_t draft_key(const fs::path& target) {
  std::string name = target.filename().string();
  const std::string pid = std::to_string(getpid());
  for (std::size_t at = name.find(pid); at != std::string::npos; at = name.find(pid, at)) {
    name.erase(at, pid.size());
  }
  utsname host{};
  if (uname(&host) == 0) name.append("/").append(host.nodename);
  return std::hash<std::string>{}(name);
}

/// Removes a draft that nobody holds, and says whether it did. Only the holder of a draft's lock
/// may rename or remove it, so the name cannot pass to another file after it has been checked.
bool remove_if_abandoned(const fs::path& name) {
  const OwnedDescriptor file(open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file.is_open() && flock(file.number(), LOCK_EX | LOCK_NB) == 0 &&
         is_open_on(file.number(), name) && unlink(name.c_str()) == 0;
}

/// False if another holds the lock. Where the file system has no locks, nobody removes drafts.
bool lock_draft(int descriptor) {
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::string proc_link_to(int descriptor) {
  return fmt::format("/proc/thread-self/fd/{}", descriptor);
}

}  // namespace

Draft::Draft(const fs::path& destination, Naming naming)
    : shown_(destination), target_(follow_links(destination)) {
  if (naming == Naming::at_once || !open_unnamed()) take_free_name();
  struct stat replaced {};
  // Some file systems have no permissions to set, which is no reason to lose a profile.
  if (stat(target_.c_str(), &replaced) == 0) fchmod(descriptor(), replaced.st_mode & 07777);
}

Draft::~Draft() {
  if (!name_.empty()) unlink(name_.c_str());
}

void Draft::commit() {
  while (fsync(descriptor()) != 0 && errno != EINVAL) {
    if (errno != EINTR) fail_to_write(shown_, errno);
  }
  if (name_.empty()) take_free_name();
  if (rename(name_.c_str(), target_.c_str()) != 0) fail_to_write(shown_, errno);
  name_.clear();
}

bool Draft::open_unnamed() {
  const fs::path folder = target_.parent_path() / ".";
  OwnedDescriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  // Such a file can be given a name only through /proc.
  if (!file.is_open() || !is_open_on(file.number(), proc_link_to(file.number()))) return false;
  lock_draft(file.number());
  file_ = std::move(file);
  return true;
}

/// Saves of one file that run at the same time take successive numbers.
void Draft::take_free_name() {
  const std::size_t key = draft_key(target_);
  constexpr std::size_t most_attempts = 100'000;
  for (std::size_t attempt = 0, number = 0; attempt < most_attempts; ++attempt) {
    fs::path name = target_.parent_path() / fmt::format(".laptime-{:x}-{}.tmp", key, number);
    if (file_.is_open() ? link_as(name) : create_as(name)) {
      name_ = std::move(name);
      return;
    }
    if (!remove_if_abandoned(name)) ++number;
  }
  fail_to_write(shown_, EEXIST);
}

bool Draft::create_as(const fs::path& name) {
  OwnedDescriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) {
    if (errno != EEXIST) fail_to_write(shown_, errno);
    return false;
  }
  // Until it is locked, another save may take it for abandoned and remove it.
  if (!lock_draft(file.number()) || !is_open_on(file.number(), name)) return false;
  file_ = std::move(file);
  return true;
}

bool Draft::link_as(const fs::path& name) {
  const std::string link = proc_link_to(descriptor());
  if (linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return true;
  if (errno != EEXIST) fail_to_write(shown_, errno);
  return false;
}

}  // namespace laptime::detail
