#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <laptime/profiling/error.hpp>
#include <random>

#include "formats/pipe_guard.hpp"
#include "formats/replace_file.hpp"

namespace laptime::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  throw InputError(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(error)));
}

/// A new file in the destination's folder, removed again unless it is committed.
class Draft {
 public:
  explicit Draft(const fs::path& shown) : shown_(shown), destination_(shown) {
    std::error_code error;
    // Renaming onto a link would replace the link instead of its file.
    for (int hops = 0; hops < 40 && fs::is_symlink(destination_, error); ++hops) {
      destination_ = destination_.parent_path() / fs::read_symlink(destination_, error);
    }
    path_ = destination_.parent_path() / fmt::format(".laptime-{:08x}.tmp", std::random_device{}());
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail(shown_, errno);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    close(descriptor_);
    if (!path_.empty()) unlink(path_.c_str());
  }

  const fs::path& path() const { return path_; }

  void commit() {
    std::error_code error;
    const fs::file_status replaced = fs::status(destination_, error);
    if (!error) fs::permissions(path_, replaced.permissions(), error);
    if (fsync(descriptor_) != 0 && errno != EINVAL) fail(shown_, errno);
    fs::rename(path_, destination_, error);
    if (error) fail(shown_, error.value());
    path_.clear();
  }

 private:
  fs::path shown_;
  fs::path destination_;
  fs::path path_;
  int descriptor_ = -1;
};

/// Whether `path` is a pipe or device, which is written to rather than replaced.
bool check_existing(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found && !path.empty()) return false;
  if (error) fail(path, error.value());
  if (fs::is_directory(status)) fail(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0) fail(path, errno);
  return !fs::is_regular_file(status);
}

void write_to(const fs::path& path, const fs::path& shown,
              const std::function<void(std::ostream&)>& write) {
  const PipeGuard guard;
  errno = 0;
  std::ofstream out(path, std::ios::binary);
  out.imbue(std::locale::classic());
  write(out);
  out.close();
  if (!out) fail(shown, errno != 0 ? errno : EIO);
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code missing;
  return fs::is_other(path, missing);
}

void check_writable(const fs::path& path) {
  if (!check_existing(path)) const Draft trial(path);
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (check_existing(path)) return write_to(path, path, write);
  Draft draft(path);
  write_to(draft.path(), path, write);
  draft.commit();
}

}  // namespace laptime::detail
