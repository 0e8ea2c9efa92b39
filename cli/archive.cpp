#include "archive.hpp"

#if LAPTIME_HAS_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "matrix_market/other_formats.hpp"

namespace laptime::cli {
namespace {

class Archive {
 public:
  Archive(detail::Source& input, const char* format)
      : input_(input), format_(format), handle_(archive_read_new(), archive_read_free) {
    if (handle_ == nullptr) throw std::bad_alloc();
    for (const auto support :
         {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
          archive_read_support_filter_zstd, archive_read_support_format_tar,
          archive_read_support_format_zip_streamable, archive_read_support_format_raw}) {
      check(support(handle_.get()));
    }
    check(archive_read_open(handle_.get(), this, nullptr, supply, nullptr));
  }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  /// Moves to the next regular file and gives its path, which is empty for a lone compressed file.
  std::optional<std::string> next() {
    for (archive_entry* entry = nullptr;
         check(archive_read_next_header(handle_.get(), &entry)) != ARCHIVE_EOF;) {
      if (archive_format(handle_.get()) == ARCHIVE_FORMAT_RAW) return "";
      // A name that the C locale cannot spell may still be there in UTF-8.
      const char* path = archive_entry_pathname(entry);
      if (path == nullptr) path = archive_entry_pathname_utf8(entry);
      if (archive_entry_filetype(entry) != AE_IFREG || path == nullptr || *path == '\0') continue;
      constexpr std::size_t longest_path = 4096;
      if (std::string_view(path).size() <= longest_path) return path;
      throw InputError(fmt::format("cannot read {}, {}: a file's name has more than {} bytes",
                                   input_.name(), format_, longest_path));
    }
    // A gzip file's checksum comes after the archive's end.
    while (input_.read(block_.data(), block_.size()) > 0) {
    }
    return std::nullopt;
  }

  std::size_t read(char* bytes, std::size_t size) {
    const la_ssize_t count = archive_read_data(handle_.get(), bytes, size);
    if (count < 0) fail();
    return static_cast<std::size_t>(count);
  }

 private:
  /// No exception may pass through libarchive, so one is kept for fail().
  static la_ssize_t supply(archive* /*handle*/, void* client, const void** block) noexcept {
    Archive& self = *static_cast<Archive*>(client);
    try {
      *block = self.block_.data();
      return static_cast<la_ssize_t>(self.input_.read(self.block_.data(), self.block_.size()));
    } catch (...) {
      self.input_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  int check(int status) const {
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF && status != ARCHIVE_WARN) fail();
    return status;
  }

  [[noreturn]] void fail() const {
    if (input_failure_) std::rethrow_exception(input_failure_);
    const char* const cause = archive_error_string(handle_.get());
    throw InputError(fmt::format("cannot read {}, {}: {}", input_.name(), format_,
                                 cause != nullptr ? cause : "it is damaged or cut off"));
  }

  detail::Source& input_;
  const char* format_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16);
  std::exception_ptr input_failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

class ArchivedFile final : public detail::Source {
 public:
  ArchivedFile(Archive& archive, std::string name) : Source(std::move(name)), archive_(archive) {}

 private:
  std::size_t fetch(char* bytes, std::size_t size) override { return archive_.read(bytes, size); }

  Archive& archive_;
};

}  // namespace
}  // namespace laptime::cli
#endif

namespace laptime::cli {

void for_each_file_in(
    detail::Source& input,
    const std::function<void(const std::string& path, detail::Source& file)>& visit) {
#if LAPTIME_HAS_LIBARCHIVE
  const std::optional<detail::OtherFormat> format = detail::other_format(input.start());
  if (format && format->is_packed) {
    Archive archive(input, format->name);
    while (const std::optional<std::string> path = archive.next()) {
      ArchivedFile file(archive,
                        path->empty() ? input.name() : fmt::format("{}({})", input.name(), *path));
      visit(*path, file);
    }
    return;
  }
#endif
  // Without libarchive, the reader names the archive and says to unpack it.
  visit("", input);
}

}  // namespace laptime::cli
