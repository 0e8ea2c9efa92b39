#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace laptime::detail {

/// The named sums of one thread's regions. Each region has a short list of them.
class CounterStore {
 public:
  /// Where a region's list starts; 0 while it is empty.
  using List = std::uint32_t;

  /// False, with nothing added, past the limit on names.
  bool add(List& list, std::string_view name, double amount);

  void add_to(std::map<std::string, double>& sums, List list) const;

 private:
  struct Sum {
    std::uint32_t name;
    List next;
    double amount;
  };

  std::vector<std::string> names_;
  std::vector<Sum> sums_;
};

}  // namespace laptime::detail
