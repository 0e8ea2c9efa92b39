#pragma once

#include <type_traits>

namespace laptime::attach::gpu {

/// Whether one argument type can be passed for the other. void* stands for any pointer.
template <class Ours, class Theirs>
constexpr bool is_passed_alike() {
  if constexpr (std::is_same_v<Ours, void*>) {
    return std::is_pointer_v<Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return is_passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> &&
           sizeof(Ours) == sizeof(Theirs) &&  // NOLINT(bugprone-sizeof-expression)
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

/// A function of the program's own CUDA or HIP libraries that gives a status, of which 0 is
/// success. The vendors' functions match each other but for their types' names, so all that calls
/// them is written once, without their headers.
template <class... Arguments>
class VendorFunction {
 public:
  /// Compiles only if `Declared`, the function's type in the vendor's header, fits `Arguments`.
  /// `find(name)` gives an address or null. A function that has been found stays.
  template <class Declared, class Find>
  bool load(const char* name, Find find) noexcept {
    static_assert(fits(static_cast<Declared*>(nullptr)));
    if (function_ != nullptr) return true;
    function_ = reinterpret_cast<int (*)(Arguments...)>(find(name));
    name_ = name;
    return function_ != nullptr;
  }

  explicit operator bool() const noexcept { return function_ != nullptr; }
  const char* name() const noexcept { return name_; }

  /// A function that was not found fails.
  int operator()(Arguments... arguments) const noexcept {
    return function_ != nullptr ? function_(arguments...) : -1;
  }

 private:
  template <class Result, class... Declared>
  static constexpr bool fits(Result (* /*function*/)(Declared...)) {
    return is_passed_alike<int, Result>() && (is_passed_alike<Arguments, Declared>() && ...);
  }

  int (*function_)(Arguments...) = nullptr;
  const char* name_ = "";
};

}  // namespace laptime::attach::gpu
