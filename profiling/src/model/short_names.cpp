#include "model/short_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

// In bytes, which are never fewer than the columns that a name takes.
constexpr std::size_t longest_plain_name = 32;
constexpr std::size_t longest_with_namespaces = 40;
constexpr std::size_t longest_short_name = 56;
constexpr std::size_t longest_difference = 24;
constexpr std::size_t longest_short_path = 90;

bool is_in_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || (letter & 0x80) != 0;
}

/// Whether the bracket at `at` follows a name, unlike those in "a < b" and "operator<<".
bool opens_arguments(std::string_view name, std::size_t at) {
  constexpr std::string_view keyword = "operator";
  const bool is_operator =
      at >= keyword.size() && name.substr(at - keyword.size(), keyword.size()) == keyword;
  return at > 0 && is_in_word(name[at - 1]) && !is_operator;
}

/// Puts "..." for what stands between each outermost pair of brackets.
std::string collapsed(std::string_view name, char open, char close) {
  constexpr std::string_view dots = "...";
  std::string text;
  std::size_t copied = 0;
  std::size_t inside = 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == open && (depth > 0 || opens_arguments(name, at))) {
      if (depth++ == 0) inside = at + 1;
    } else if (name[at] == close && depth > 0 && name[at - 1] != '-') {
      if (--depth > 0 || at - inside <= dots.size()) continue;
      text.append(name.substr(copied, inside - copied)).append(dots);
      copied = at;
    }
  }
  return text.append(name.substr(copied));
}

/// Keeps more of the end, where qualified names differ. `text` must be valid UTF-8.
std::string without_middle(const std::string& text, std::size_t longest) {
  if (text.size() <= longest) return text;
  const auto continues_letter = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  std::size_t head = longest / 3;
  std::size_t tail = text.size() - (longest - head - 3);
  while (continues_letter(head)) --head;
  while (continues_letter(tail)) ++tail;
  return text.substr(0, head) + "..." + text.substr(tail);
}

/// Keeps the last two parts of a name such as "a::b::c<...>::d".
std::string without_namespaces(const std::string& name) {
  const std::size_t last = name.rfind("::");
  const std::size_t before =
      last == 0 || last == std::string::npos ? last : name.rfind("::", last - 1);
  if (before == std::string::npos || name.find_first_of(" <(") < before) return name;
  return name.substr(before + 2);
}

std::string short_form_of(std::string_view name) {
  const std::string_view trimmed = without_outer_blanks(name);
  if (trimmed.empty() && !name.empty()) return "(blank)";
  if (trimmed.size() <= longest_plain_name) return std::string(trimmed);
  std::string text = collapsed(valid_utf8(trimmed), '<', '>');
  if (text.size() > longest_short_name) text = collapsed(text, '(', ')');
  if (text.size() > longest_with_namespaces) text = without_namespaces(text);
  return without_middle(text, longest_short_name);
}

std::vector<std::string_view> words_in(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = ++end) {
    while (end < name.size() && is_in_word(name[end])) ++end;
    if (end > begin) words.push_back(name.substr(begin, end - begin));
  }
  return words;
}

/// For each name, the words that some other lacks. A word's second use counts as another word.
std::vector<std::string> differences(const std::vector<std::string_view>& names) {
  using Use = std::pair<std::string_view, std::size_t>;
  std::vector<std::vector<Use>> uses(names.size());
  std::map<Use, std::size_t> names_with;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::map<std::string_view, std::size_t> seen;
    for (const std::string_view word : words_in(names[index])) {
      ++names_with[uses[index].emplace_back(word, seen[word]++)];
    }
  }
  std::vector<std::string> texts;
  for (const std::vector<Use>& of_name : uses) {
    std::string text;
    for (const Use& use : of_name) {
      if (names_with[use] < names.size()) text.append(text.empty() ? "" : ", ").append(use.first);
    }
    texts.push_back(without_middle(valid_utf8(text), longest_difference));
  }
  return texts;
}

}  // namespace

ShortNames::ShortNames(std::vector<std::string_view> names) {
  const auto is_plain = [](std::string_view name) {
    return name.size() <= longest_plain_name && without_outer_blanks(name) == name;
  };
  if (std::all_of(names.begin(), names.end(), is_plain)) return;
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::map<std::string, std::vector<std::string_view>> alike;
  for (const std::string_view name : names) alike[short_form_of(name)].push_back(name);

  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, std::size_t> last_numbers;
  for (const auto& [form, group] : alike) {
    const std::vector<std::string> words =
        group.size() > 1 ? differences(group) : std::vector<std::string>(1);
    for (std::size_t index = 0; index < group.size(); ++index) {
      if (group[index] == form) continue;
      const std::string wanted =
          words[index].empty() ? form : fmt::format("{} [{}]", form, words[index]);
      std::string unique = wanted;
      while (!taken.insert(unique).second) {
        unique = fmt::format("{} #{}", wanted, ++last_numbers[wanted] + 1);
      }
      changed_.emplace(group[index], std::move(unique));
    }
  }
}

std::string ShortNames::of(std::string_view name) const {
  const auto found = changed_.find(name);
  return found == changed_.end() ? std::string(name) : found->second;
}

std::string short_path(const std::vector<std::string>& outermost_first) {
  std::string path;
  for (auto name = outermost_first.rbegin(); name != outermost_first.rend(); ++name) {
    if (name == outermost_first.rbegin()) {
      path = *name;
    } else if (name->size() + path.size() > longest_short_path) {
      return "... > " + path;
    } else {
      path.insert(0, *name + " > ");
    }
  }
  return path;
}

}  // namespace laptime::detail
