#include "formats/json_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/options.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// simdjson does not say where a text is wrong. This listener to nlohmann's parser, which does,
/// ignores every value and throws at the first error.
struct SyntaxErrorFinder {
  std::string_view text;
  const std::string& source;

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*digits*/) { return true; }
  static bool string(const std::string& /*value*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return true; }
  static bool key(const std::string& /*name*/) { return true; }
  static bool start_object(std::size_t /*size*/) { return true; }
  static bool end_object() { return true; }
  static bool start_array(std::size_t /*size*/) { return true; }
  static bool end_array() { return true; }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) const {
    constexpr int number_overflow = 406;
    if (text.empty()) throw InputError(source + " is empty, not a laptime profile");
    if (starts_with(text, "\x1f\x8b")) throw InputError(source + " is compressed: gunzip it first");
    if (bytes_read > text.size()) throw InputError(source + " is cut off: its JSON ends too soon");
    const auto line = 1 + std::count(text.begin(), text.begin() + bytes_read - 1, '\n');
    if (error.id == number_overflow) {
      throw InputError(fmt::format("{} is damaged: it holds a number too large to read, in line {}",
                                   source, line));
    }
    throw InputError(fmt::format("{} is not a laptime profile: line {} is not valid JSON in UTF-8",
                                 source, line));
  }
};

bool is_integer_beyond_64_bits(std::string_view token) {
  if (token.find_first_not_of("-0123456789") != std::string_view::npos) return false;
  const auto overflows = [&](auto value) {
    return std::from_chars(token.data(), token.data() + token.size(), value).ec != std::errc{};
  };
  return overflows(std::int64_t{}) && overflows(std::uint64_t{});
}

/// Valid JSON with ".0" after each integer that needs more than 64 bits, which simdjson refuses.
std::string with_big_integers_as_reals(std::string_view json) {
  std::string result;
  for (std::size_t at = 0; at < json.size();) {
    std::size_t end = at + 1;
    const bool is_number = json[at] == '-' || (json[at] >= '0' && json[at] <= '9');
    if (is_number) end = std::min(json.find_first_not_of("+-.eE0123456789", at), json.size());
    if (json[at] == '"') {
      while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
      ++end;
    }
    const std::string_view token = json.substr(at, end - at);
    result.append(token).append(is_number && is_integer_beyond_64_bits(token) ? ".0" : "");
    at = end;
  }
  return result;
}

}  // namespace

JsonDocument::JsonDocument(std::string_view text, const std::string& source) {
  // Each level of regions is an object in a list.
  constexpr std::size_t levels_of_a_profile = 2 * limits::region_depth + 16;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string_view json = text.substr(text.substr(0, 3) == byte_order_mark ? 3 : 0);
  if (parse(json, levels_of_a_profile)) return;

  SyntaxErrorFinder finder{text, source};
  nlohmann::json::sax_parse(text, &finder);
  // The text is valid, but holds a big integer, nests very deeply, or ends as a C string does.
  const std::string adapted = with_big_integers_as_reals(json.substr(0, json.find('\0')));
  if (!parse(adapted, adapted.size() / 2 + 2)) {
    throw InputError(source + " is not a laptime profile: its JSON is too large to read");
  }
}

bool JsonDocument::parse(std::string_view text, std::size_t most_levels) {
  if (text.empty()) return false;
  simdjson::error_code error = parser_.allocate(text.size(), most_levels);
  if (error == simdjson::SUCCESS) error = parser_.parse(text.data(), text.size()).get(root_);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  return error == simdjson::SUCCESS;
}

bool nests_at_most(JsonValue value, int levels) {
  if (!value.is_array() && !value.is_object()) return true;
  if (levels == 0) return false;
  bool all_do = true;
  if (value.is_array()) {
    for (const JsonValue item : simdjson::dom::array(value)) {
      all_do = all_do && nests_at_most(item, levels - 1);
    }
  } else {
    for (const auto member : simdjson::dom::object(value)) {
      all_do = all_do && nests_at_most(member.value, levels - 1);
    }
  }
  return all_do;
}

std::string compact_json(JsonValue value) {
  std::string inside;
  if (value.is_array()) {
    for (const JsonValue item : simdjson::dom::array(value)) {
      inside.append(inside.empty() ? "" : ",").append(compact_json(item));
    }
    return '[' + inside + ']';
  }
  if (value.is_object()) {
    std::map<std::string_view, JsonValue> sorted;
    for (const auto member : simdjson::dom::object(value)) sorted[member.key] = member.value;
    for (const auto& [key, item] : sorted) {
      inside.append(inside.empty() ? "" : ",").append(json_string(key) + ':' + compact_json(item));
    }
    return '{' + inside + '}';
  }
  if (value.is_string()) return json_string(std::string_view(value));
  if (value.is_int64()) return std::to_string(std::int64_t(value));
  if (value.is_uint64()) return std::to_string(std::uint64_t(value));
  if (value.is_double()) return nlohmann::json(double(value)).dump();
  return value.is_null() ? "null" : bool(value) ? "true" : "false";
}

}  // namespace laptime::detail
