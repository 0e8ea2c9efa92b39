#include "formats/replace_file.hpp"

#include <fcntl.h>

#include <ostream>
#include <vector>

#include "formats/descriptor.hpp"
#include "formats/draft.hpp"
#include "model/caller_state.hpp"

namespace laptime::detail {
namespace {

namespace fs = std::filesystem;

/// Passes a stream's text to a descriptor, and throws if that fails.
class DescriptorBuffer : public std::streambuf {
 public:
  DescriptorBuffer(int descriptor, const fs::path& shown)
      : descriptor_(descriptor), shown_(shown), bytes_(1 << 16) {
    setp(bytes_.data(), bytes_.data() + bytes_.size());
  }

  void drain() {
    const std::string_view text(pbase(), static_cast<std::size_t>(pptr() - pbase()));
    if (const int error = write_whole_text(descriptor_, text)) fail_to_write(shown_, error);
    setp(pbase(), epptr());
  }

 private:
  int_type overflow(int_type next) override {
    drain();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  int descriptor_;
  const fs::path& shown_;
  std::vector<char> bytes_;
};

void write_through(int descriptor, const fs::path& shown,
                   const std::function<void(std::ostream&)>& write) {
  DescriptorBuffer buffer(descriptor, shown);
  std::ostream out(&buffer);
  out.imbue(std::locale::classic());
  // By default a stream swallows exceptions, and a cut-off file would pass for a whole one.
  out.exceptions(std::ios::badbit | std::ios::failbit);
  write(out);
  buffer.drain();
}

/// How a path is to be written. If it is none of these, it is replaced by a draft.
struct WriteTarget {
  std::optional<int> descriptor;
  bool is_pipe_or_device = false;
};

WriteTarget writable_target(const fs::path& path) {
  if (const std::optional<int> descriptor = descriptor_named_by(path)) {
    if (!is_open_for_writing(*descriptor)) fail_to_write(path, EBADF);
    return {descriptor};
  }
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found && !path.empty()) return {};
  if (error) fail_to_write(path, error.value());
  if (fs::is_directory(status)) fail_to_write(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0) fail_to_write(path, errno);
  return {std::nullopt, !fs::is_regular_file(status)};
}

/// Opening a named pipe waits for its reader, and a signal may interrupt that.
OwnedDescriptor open_pipe_or_device(const fs::path& path) {
  for (;;) {
    OwnedDescriptor stream(open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
    if (stream.is_open()) return stream;
    if (errno != EINTR) fail_to_write(path, errno);
  }
}

}  // namespace

bool is_stream(const fs::path& path) {
  const KeptErrno errno_scope;
  std::error_code missing;
  return descriptor_named_by(path) || fs::is_other(path, missing);
}

void check_writable(const fs::path& path) {
  const KeptErrno errno_scope;
  const WriteTarget target = writable_target(path);
  if (!target.descriptor && !target.is_pipe_or_device) const Draft trial(path);
}

void replace_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const KeptErrno errno_scope;
  const WriteTarget target = writable_target(path);
  if (target.descriptor) return write_through(*target.descriptor, path, write);
  if (target.is_pipe_or_device)
    return write_through(open_pipe_or_device(path).number(), path, write);
  Draft draft(path);
  write_through(draft.descriptor(), path, write);
  draft.commit();
}

}  // namespace laptime::detail
