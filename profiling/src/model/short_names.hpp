#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace laptime::detail {

/// Forms of a set of names that fit a table or a sentence. Blanks at the ends go, a long name's
/// template arguments become "<...>", and what is still too long loses its namespaces and then its
/// middle. Names that would then look alike get the words in which they differ, as in
/// "Solver<...>::apply [float]", or else a number.
class ShortNames {
 public:
  ShortNames() = default;
  /// A name may occur more than once.
  explicit ShortNames(std::vector<std::string_view> names);

  /// Most names stay as they are, and so does any that is not in the set.
  std::string of(std::string_view name) const;

 private:
  std::map<std::string, std::string, std::less<>> changed_;  ///< By their full names.
};

/// Such as "solve > iteration > spmv". A long path loses its outer names, never the innermost.
std::string short_path(const std::vector<std::string>& outermost_first);

}  // namespace laptime::detail
