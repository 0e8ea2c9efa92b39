#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

#include "formats/json_document.hpp"

namespace laptime::detail {

/// What is wrong with a document that claims to be a profile.
struct JsonDamage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void must_be(std::string_view key, std::string_view what) {
  throw JsonDamage(fmt::format("\"{}\" must be {}", key, what));
}

/// Reads the value of `key`. Numbers must not be negative, and must be small enough that their
/// sums and differences cannot overflow.
template <class Value>
void read_value(JsonValue json, std::string_view key, Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    if (!json.is_string()) must_be(key, "a string");
    value = std::string_view(json);
  } else if constexpr (std::is_same_v<Value, bool>) {
    if (json.get(value) != simdjson::SUCCESS) must_be(key, "true or false");
  } else if constexpr (std::is_integral_v<Value>) {
    constexpr auto largest = static_cast<std::int64_t>(
        std::min<std::uint64_t>(std::numeric_limits<Value>::max(), std::uint64_t{1} << 62));
    std::int64_t whole = -1;
    if (json.get(whole) != simdjson::SUCCESS && json.is_double()) {
      const auto real = double(json);
      if (real >= 0 && real <= double(largest) && real == std::floor(real))
        whole = std::int64_t(real);
    }
    if (whole < 0 || whole > largest)
      must_be(key, "a whole number, not negative and not too large");
    value = static_cast<Value>(whole);
  } else if (json.get(value) != simdjson::SUCCESS || value < 0 || value > 1e100) {
    must_be(key, "a number, not negative and not too large");
  }
}

template <class Value>
void read_value(JsonValue json, std::string_view key, std::optional<Value>& value) {
  if (!json.is_null()) read_value(json, key, value.emplace());
}

/// Reads the first entries of a list, such as [1, 2.5].
template <class... Values>
void read_row(JsonValue json, std::string_view key, Values&... values) {
  simdjson::dom::array row;
  if (json.get(row) != simdjson::SUCCESS || row.size() < sizeof...(values)) {
    must_be(key, "a list of full rows");
  }
  auto column = row.begin();
  ((read_value(*column, key, values), ++column), ...);
}

/// Typed access to an object's members. Of a repeated key the last counts, null is the same as
/// absent, and a value that is no object has no members. Throws JsonDamage.
class JsonObject {
 public:
  explicit JsonObject(JsonValue json) {
    simdjson::dom::object object;
    if (json.get(object) != simdjson::SUCCESS) return;
    members_.reserve(object.size());
    for (const auto member : object) members_.push_back(member);
  }

  /// Whether the key is there, even if with null.
  bool has_key(std::string_view key) const { return last(key) != nullptr; }

  const JsonValue* find(std::string_view key) const {
    const JsonValue* value = last(key);
    return value == nullptr || value->is_null() ? nullptr : value;
  }

  JsonValue require(std::string_view key) const {
    const JsonValue* value = find(key);
    if (value == nullptr) throw JsonDamage(fmt::format("\"{}\" is missing", key));
    return *value;
  }

  template <class Value>
  void read(std::string_view key, Value& value) const {
    read_value(require(key), key, value);
  }

  template <class Value>
  void read_if_present(std::string_view key, Value& value) const {
    if (const JsonValue* json = find(key)) read_value(*json, key, value);
  }

  std::optional<simdjson::dom::array> find_list(std::string_view key) const {
    const JsonValue* json = find(key);
    if (json == nullptr) return std::nullopt;
    if (!json->is_array()) must_be(key, "a list");
    return simdjson::dom::array(*json);
  }

  /// Calls `read_item(json, item)` for each entry of the list, if there is one.
  template <class Item, class ReadItem>
  void read_list(std::string_view key, std::vector<Item>& items, ReadItem read_item) const {
    const std::optional<simdjson::dom::array> list = find_list(key);
    if (!list) return;
    items.reserve(list->size());
    for (const JsonValue json : *list) read_item(json, items.emplace_back());
  }

  void read_strings(std::string_view key, std::vector<std::string>& texts) const {
    read_list(key, texts, [&](JsonValue json, std::string& text) { read_value(json, key, text); });
  }

  /// Reads a list of rows, such as [[1, 2], [3, 4]], into the given members.
  template <class Item, class... Members>
  void read_rows(std::string_view key, std::vector<Item>& items, Members Item::*... members) const {
    read_list(key, items, [&](JsonValue row, Item& item) { read_row(row, key, item.*members...); });
  }

 private:
  const JsonValue* last(std::string_view key) const {
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      if (member->key == key) return &member->value;
    }
    return nullptr;
  }

  std::vector<simdjson::dom::key_value_pair> members_;
};

}  // namespace laptime::detail
