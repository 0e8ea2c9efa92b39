#include "matrix_market/source.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace laptime::detail {
namespace {

[[noreturn]] void fail_to_read(const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("cannot read {}: {}", name, cause));
}

}  // namespace

std::string_view Source::start() {
  std::array<char, 1024> bytes{};
  while (start_.size() < bytes.size()) {
    const std::size_t count = fetch(bytes.data(), bytes.size() - start_.size());
    if (count == 0) break;
    start_.append(bytes.data(), count);
  }
  return start_;
}

std::size_t Source::read(char* bytes, std::size_t size) {
  if (start_read_ == start_.size()) return fetch(bytes, size);
  const std::size_t count = start_.copy(bytes, size, start_read_);
  start_read_ += count;
  return count;
}

FileSource::FileSource(const std::filesystem::path& path)
    : Source(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose) {
  if (file_ == nullptr) fail_to_read(name(), std::generic_category().message(errno));
}

std::size_t FileSource::fetch(char* bytes, std::size_t size) {
  const int count =
      gzread(file_.get(), bytes, static_cast<unsigned>(std::min<std::size_t>(size, 1U << 30)));
  if (count > 0) return static_cast<std::size_t>(count);
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_OK) return 0;
  if (code == Z_ERRNO) fail_to_read(name(), std::generic_category().message(errno));
  fail_to_read(name(),
               code == Z_BUF_ERROR ? "the gzip file is cut off" : "the gzip data is damaged");
}

}  // namespace laptime::detail
