#include "engine/counter_store.hpp"

#include <algorithm>
#include <laptime/profiling/options.hpp>

#include "engine/lock.hpp"

namespace laptime::detail {

bool CounterStore::add(List& list, std::string_view name, double amount) {
  for (List at = list; at != 0; at = sums_[at - 1].next) {
    if (names_[sums_[at - 1].name] != name) continue;
    sums_[at - 1].amount += amount;
    return true;
  }
  const Reshaping reshaping;
  auto known = std::find(names_.begin(), names_.end(), name);
  if (known == names_.end()) {
    if (names_.size() == limits::counters_per_thread) return false;
    known = names_.emplace(known, name);
  }
  sums_.push_back({static_cast<std::uint32_t>(known - names_.begin()), list, amount});
  list = static_cast<List>(sums_.size());
  return true;
}

void CounterStore::add_to(std::map<std::string, double>& sums, List list) const {
  for (List at = list; at != 0; at = sums_[at - 1].next) {
    sums[names_[sums_[at - 1].name]] += sums_[at - 1].amount;
  }
}

}  // namespace laptime::detail
