#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

namespace laptime::detail {

using JsonValue = simdjson::dom::element;

/// A parsed JSON text. Its values live as long as it does.
class JsonDocument {
 public:
  /// Throws an InputError that names `source` and the line if `text` is not JSON.
  JsonDocument(std::string_view text, const std::string& source);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  JsonValue root() const noexcept { return root_; }

 private:
  bool parse(std::string_view text, std::size_t most_levels);

  simdjson::dom::parser parser_;
  JsonValue root_;
};

/// Whether `value` nests lists and objects at most `levels` deep.
bool nests_at_most(JsonValue value, int levels);

/// `value` without spaces, with its keys sorted and the last of any repeated key. It recurses, so
/// check the depth first.
std::string compact_json(JsonValue value);

}  // namespace laptime::detail
