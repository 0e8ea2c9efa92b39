#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <laptime/profiling/error.hpp>

#include "model/text.hpp"
#include "runtime/file_names.hpp"
#include "runtime/process.hpp"

namespace laptime::detail {
namespace {

// In the order of FileFormat. An ending comes before any shorter one that it contains.
constexpr std::array<std::string_view, 5> endings{".trace.json", ".json", ".html", ".csv", ".txt"};

struct ExpandedName {
  std::string text;
  bool has_rank = false;
};

ExpandedName expand(const std::string& pattern) {
  ExpandedName name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char code = pattern[at] == '%' ? pattern[at + 1] : '\0';
    if (code == 'p') {
      name.text += std::to_string(getpid());
    } else if (code == 'r') {
      name.text += std::to_string(launcher_rank().value_or(0));
      name.has_rank = true;
    } else {
      name.text += pattern[at];
    }
    if (code == 'p' || code == 'r' || code == '%') ++at;
  }
  return name;
}

}  // namespace

std::optional<FileFormat> format_named_by(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (std::size_t index = 0; index < endings.size(); ++index) {
    const std::size_t size = endings[index].size();
    if (name.size() >= size && name.compare(name.size() - size, size, endings[index]) == 0) {
      return static_cast<FileFormat>(index);
    }
  }
  return std::nullopt;
}

FileFormat output_format(const std::filesystem::path& path) {
  if (const std::optional<FileFormat> format = format_named_by(path)) return *format;
  std::string known;
  for (const std::string_view ending : endings)
    known.append(known.empty() ? "" : ", ").append(ending);
  throw InputError(
      fmt::format("cannot write {}: the name must end in one of {}", path.string(), known));
}

std::string expand_file_name(const std::string& pattern) { return expand(pattern).text; }

std::string expand_file_name_for_rank(const std::string& pattern) {
  ExpandedName name = expand(pattern);
  const std::optional<int> rank = launcher_rank();
  // Even with %p: processes on two hosts can have one id.
  if (rank && !name.has_rank) {
    const std::string_view ending = endings[static_cast<std::size_t>(output_format(name.text))];
    name.text.insert(name.text.size() - ending.size(), ".rank" + std::to_string(*rank));
  }
  return name.text;
}

}  // namespace laptime::detail
