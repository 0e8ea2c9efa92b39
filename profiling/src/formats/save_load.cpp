#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <laptime/profiling/error.hpp>

#include "formats/formats.hpp"
#include "formats/replace_file.hpp"
#include "formats/written_text.hpp"

namespace laptime {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{2} << 30;

std::string read_file(const std::filesystem::path& path) {
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
  };
  const std::string too_large = "it is larger than the limit of 2 GiB";
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  if (!no_size && size > largest_file) fail(too_large);
  std::ifstream in(path, std::ios::binary);
  std::string text;
  text.reserve(no_size ? 0 : size);
  std::vector<char> block(1 << 16);
  while (in) {
    in.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block.data(), static_cast<std::size_t>(in.gcount()));
    if (text.size() > largest_file) fail(too_large);
  }
  if (!in.eof()) fail(std::generic_category().message(errno));
  return text;
}

}  // namespace

void Profile::save(const std::filesystem::path& path) const {
  const auto write = detail::output_format(path).write;
  detail::replace_file(path, [&](std::ostream& out) { write(out, *this); });
}

void Profile::check_destination(const std::filesystem::path& path) {
  detail::output_format(path);
  detail::check_writable(path);
}

std::string Profile::to_json() const {
  return detail::text_written_by([&](std::ostream& out) { detail::write_json(out, *this); });
}

Profile Profile::load(const std::filesystem::path& path) {
  return from_json(read_file(path), path.string());
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  detail::write_table(out, profile);
  return out;
}

}  // namespace laptime
