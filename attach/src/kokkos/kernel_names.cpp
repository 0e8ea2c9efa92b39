#include "kokkos/kernel_names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "model/text.hpp"
#include "ranges/shared_map.hpp"

namespace laptime::attach::kokkos {
namespace {

/// Only classes are functors and tags. Labels such as "f", "Pi" or "1D" are mangled types too.
bool may_be_class(std::string_view name) noexcept {
  return name.size() > 2 &&
         (name.find_first_of("123456789NZ") == 0 || detail::starts_with(name, "St"));
}

std::optional<std::string> demangled(std::string_view type) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(std::string(type).c_str(), nullptr, nullptr, nullptr), std::free);
  return text != nullptr ? std::optional<std::string>(text.get()) : std::nullopt;
}

std::optional<std::string> demangled_with_tag(std::string_view name) {
  const std::size_t slash = name.find('/');
  std::optional<std::string> functor = demangled(name.substr(0, slash));
  if (!functor || slash == std::string_view::npos) return functor;
  const std::optional<std::string> tag = demangled(name.substr(slash + 1));
  return tag ? std::optional(*functor + '/' + *tag) : std::nullopt;
}

}  // namespace

std::string_view readable_kernel_name(std::string_view name) noexcept try {
  if (!may_be_class(name)) return name;
  // Labels are not kept here, since a program may make up any number of them.
  static SharedMap<std::string, std::string> known;
  return known.locked([&](auto& map) -> std::string_view {
    if (const auto found = map.find(name); found != map.end()) return found->second;
    std::optional<std::string> readable = demangled_with_tag(name);
    if (!readable) return name;
    return map.emplace(name, std::move(*readable)).first->second;
  });
} catch (const std::bad_alloc&) {
  return name;
}

}  // namespace laptime::attach::kokkos
