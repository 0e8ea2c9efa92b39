#include <fmt/format.h>

#include <algorithm>
#include <laptime/profiling/profile.hpp>

namespace laptime {
namespace {

// find() also takes an initializer list, because a vector of strings could take {"a", "b"} for the
// begin and end pointers of a single string.
std::vector<std::string> to_strings(std::initializer_list<RegionName> path) {
  std::vector<std::string> names;
  for (const RegionName& name : path) names.emplace_back(name.text());
  return names;
}

}  // namespace

const Region* ExecutorProfile::find(std::initializer_list<RegionName> path) const {
  return find(to_strings(path));
}

const Region* Profile::find(std::initializer_list<RegionName> path) const {
  return find(to_strings(path));
}

const Region* ExecutorProfile::find(const std::vector<std::string>& path) const {
  const std::vector<Region>* level = &regions;
  const Region* found = nullptr;
  for (const std::string& name : path) {
    const auto match = std::find_if(level->begin(), level->end(),
                                    [&](const Region& region) { return region.name == name; });
    if (match == level->end()) return nullptr;
    found = &*match;
    level = &found->children;
  }
  return found;
}

const Region* Profile::find(const std::vector<std::string>& path) const {
  for (const ExecutorProfile& executor : executors) {
    if (const Region* region = executor.find(path)) return region;
  }
  return nullptr;
}

void Profile::append(Profile other) {
  metadata.merge(other.metadata);
  std::move(other.executors.begin(), other.executors.end(), std::back_inserter(executors));
  if (residuals.empty()) residuals = std::move(other.residuals);
}

std::string MetadataValue::text() const {
  return std::visit(
      [](const auto& value) {
        if constexpr (std::is_same_v<decltype(value), const Json&>) {
          return value.text;
        } else {
          return fmt::format("{}", value);
        }
      },
      value_);
}

}  // namespace laptime
