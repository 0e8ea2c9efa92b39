#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <laptime/profiling/error.hpp>

#include "formats/formats.hpp"
#include "runtime/file_names.hpp"
#include "runtime/launch.hpp"

namespace laptime::detail {
namespace {

constexpr std::string_view part_mark = ".part-";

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
      name.text += std::to_string(Launch::from_environment().rank.value_or(0));
      name.has_rank = true;
    } else {
      name.text += pattern[at];
    }
    if (code == 'p' || code == 'r' || code == '%') ++at;
  }
  return name;
}

}  // namespace

std::string expand_file_name(const std::string& pattern) { return expand(pattern).text; }

std::string as_file_name_pattern(const std::string& name) {
  std::string pattern;
  for (const char letter : name) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

std::string expand_file_name_for_rank(const std::string& pattern) {
  ExpandedName name = expand(pattern);
  const std::optional<int> rank = Launch::from_environment().rank;
  // Even with %p: processes on two hosts can have one id.
  if (rank && !name.has_rank) {
    const std::string_view ending = output_format(name.text).ending;
    name.text.insert(name.text.size() - ending.size(), ".rank" + std::to_string(*rank));
  }
  return name.text;
}

std::filesystem::path part_of(const std::filesystem::path& file, int copy) {
  std::string name = file.string();
  return name.insert(
      name.size() - output_format(file).ending.size(),
      fmt::format("{}{}{}", part_mark, getpid(), copy > 1 ? '-' + std::to_string(copy) : ""));
}

std::filesystem::path without_part(const std::filesystem::path& file) {
  const Format* format = format_named_by(file);
  std::string name = file.string();
  const std::size_t mark = name.rfind(part_mark);
  if (format == nullptr || mark == std::string::npos) return file;
  const std::size_t number = mark + part_mark.size();
  const std::size_t ending = name.size() - format->ending.size();
  if (number == ending || name.find_first_not_of("0123456789-", number) != ending) return file;
  return name.erase(mark, ending - mark);
}

}  // namespace laptime::detail
