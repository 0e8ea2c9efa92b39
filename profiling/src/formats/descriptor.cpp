#include "formats/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <laptime/profiling/error.hpp>

#include "model/caller_state.hpp"

namespace laptime::detail {
namespace {

namespace fs = std::filesystem;

/// While it lives, a write by this thread that would raise `signal` only fails. The program's own
/// handling of the signal is left as it is.
class WriteSignalGuard {
 public:
  explicit WriteSignalGuard(int signal) noexcept {
    sigemptyset(&signal_);
    sigaddset(&signal_, signal);
    pthread_sigmask(SIG_BLOCK, &signal_, &mask_before_);
    sigset_t pending;
    was_pending_ = sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
  }
  WriteSignalGuard(const WriteSignalGuard&) = delete;
  WriteSignalGuard& operator=(const WriteSignalGuard&) = delete;

  ~WriteSignalGuard() {
    const timespec no_wait{};
    if (!was_pending_) sigtimedwait(&signal_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  }

 private:
  sigset_t signal_{};
  sigset_t mask_before_{};
  bool was_pending_ = false;
};

bool is_same_inode(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/// Keeps the program's earlier output ahead of ours. A stream that is locked is left alone, since
/// the thread that holds it may be stopped for good.
void flush_standard_streams_into(int descriptor) {
  struct stat ours {};
  if (fstat(descriptor, &ours) != 0) return;
  for (std::FILE* stream : {stdout, stderr}) {
    if (ftrylockfile(stream) != 0) continue;
    struct stat theirs {};
    if (fstat(fileno(stream), &theirs) == 0 && is_same_inode(ours, theirs)) std::fflush(stream);
    funlockfile(stream);
  }
}

/// N for /dev/fd/N and /proc/self/fd/N, however the folder is spelled.
std::optional<int> number_in_descriptor_folder(const fs::path& path) {
  const std::string name = path.filename().string();
  int number = -1;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, number).ptr != end || number < 0) return std::nullopt;
  std::error_code missing;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path, missing).parent_path(), missing);
  for (const char* known : {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"}) {
    if (!folder.empty() && folder == fs::weakly_canonical(known, missing)) return number;
  }
  return std::nullopt;
}

}  // namespace

void fail_to_write(const fs::path& path, int error) {
  throw InputError(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(error)));
}

fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links && !number_in_descriptor_folder(path); ++link) {
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

std::optional<int> descriptor_named_by(const fs::path& path) {
  const fs::path target = follow_links(path);
  if (target == "-") return STDOUT_FILENO;
  if (const std::optional<int> number = number_in_descriptor_folder(target)) return number;
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_open_on(standard, target) && is_open_for_writing(standard)) return standard;
  }
  return std::nullopt;
}

bool is_open_for_writing(int descriptor) noexcept {
  const int flags = fcntl(descriptor, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

bool is_open_on(int descriptor, const fs::path& path) noexcept {
  struct stat opened {};
  struct stat named {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         is_same_inode(opened, named);
}

int write_whole_text(int descriptor, std::string_view text) noexcept {
  const WriteSignalGuard closed_pipe(SIGPIPE);
  const WriteSignalGuard size_limit(SIGXFSZ);
  flush_standard_streams_into(descriptor);
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written > 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (written == 0) {
      return EIO;
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      if (poll(&room, 1, -1) < 0 && errno != EINTR) return errno;
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void write_to_descriptor(int descriptor, std::string_view text) noexcept {
  const KeptErrno errno_scope;
  write_whole_text(descriptor, text);
}

}  // namespace laptime::detail
