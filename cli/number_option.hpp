#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <laptime/profiling/error.hpp>
#include <limits>
#include <optional>
#include <string>

namespace laptime::cli {

/// All of `text` as a finite decimal number; 1e4 is also a whole one. Throws InputError.
template <class Number>
Number parse_number(const std::string& flag, const std::string& text) {
  const auto refusal = [&](const std::string& wanted) {
    return InputError(flag + " needs " + wanted + ", not \"" + text + '"');
  };
  const char* const end = text.data() + text.size();
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data() + (has_plus ? 1 : 0), end, value);
  const bool is_number = error == std::errc{} && stop == end && std::isfinite(value);
  if constexpr (std::is_integral_v<Number>) {
    if (!is_number || value != std::floor(value)) throw refusal("a whole number");
    using Limits = std::numeric_limits<Number>;
    if (value < static_cast<double>(Limits::min()))
      throw refusal("a number of at least " + std::to_string(Limits::min()));
    if (value >= std::ldexp(1.0, Limits::digits))
      throw refusal("a number of at most " + std::to_string(Limits::max()));
  } else if (!is_number) {
    throw refusal("a finite decimal number");
  }
  return static_cast<Number>(value);
}

/// Every numeric option is added so, because CLI11's own conversion reads '' as 0 and 010 as 8.
template <class Number, class Store>
CLI::Option* add_number_function(CLI::App& command, const std::string& flag, Store store,
                                 const std::string& help) {
  const auto parse = [flag, store](const std::string& text) {
    store(parse_number<Number>(flag, text));
  };
  return command.add_option_function<std::string>(flag, parse, help)->type_name("NUMBER");
}

template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value,
                        const std::string& help) {
  return add_number_function<Number>(
      command, flag, [&value](Number given) { value = given; }, help);
}

/// The same for an option without a default.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, std::optional<Number>& value,
                        const std::string& help) {
  return add_number_function<Number>(
      command, flag, [&value](Number given) { value = given; }, help);
}

/// The same for a whole number from 1 up.
template <class Count>
CLI::Option* add_count(CLI::App& command, const std::string& flag, Count& value,
                       const std::string& help) {
  const auto store = [flag, &value](int given) {
    if (given < 1) throw InputError(flag + " must be at least 1");
    value = given;
  };
  return add_number_function<int>(command, flag, store, help)->type_name("N");
}

}  // namespace laptime::cli
