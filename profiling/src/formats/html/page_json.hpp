#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "formats/json.hpp"
#include "model/text.hpp"

/// The pieces of the JSON that the HTML report embeds. A figure is [value, text], so that the
/// page's scripts neither compute nor format one.
namespace laptime::detail::page {

/// Without a "<", no text can end the script element or open a comment in it.
inline std::string text(std::string_view any) {
  std::string escaped;
  for (const char byte : json_string(any)) {
    if (byte == '<') {
      escaped += "\\u003c";
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

inline std::string number(double value) {
  return std::isfinite(value) ? fmt::format("{:.9g}", value) : "null";
}

/// A JSON object that lacks the members which do not apply.
class Object {
 public:
  void add(const char* key, std::string_view json) {
    json_ += fmt::format("{}\"{}\":{}", json_.empty() ? "" : ",", key, json);
  }
  void flag(const char* key, bool is_set) {
    if (is_set) add(key, "true");
  }
  void figure(const char* key, double value, std::string_view shown) {
    add(key, fmt::format("[{},\"{}\"]", number(value), shown));
  }
  void duration(const char* key, double ms) { figure(key, ms, format_duration(ms)); }
  void count(const char* key, std::uint64_t value) {
    figure(key, static_cast<double>(value), fmt::format("{}", value));
  }
  std::string json() const { return '{' + json_ + '}'; }

 private:
  std::string json_;
};

}  // namespace laptime::detail::page
