// Snapshots: saving them, printing them and reading their figures.

#include <system_error>

#include "executor.hpp"
#include "formats/written_text.hpp"
#include "handles.hpp"

namespace laptime::bindings {
namespace {

constexpr handles::Of<Profile> living_profiles("profile");

std::string table_of(const Profile& profile) {
  return detail::text_written_by([&](std::ostream& out) { out << profile; });
}

[[noreturn]] void not_found(const char* what, std::string_view name) {
  throw StatusError(LAPTIME_NOT_FOUND,
                    std::string("there is no ") + what + " \"" + std::string(name) + '"');
}

/// A name may itself contain slashes, so the path is matched against the names, and not split.
const Region& region_at(const Profile& profile, std::string_view path) {
  std::vector<std::pair<const std::vector<Region>*, std::string_view>> to_search;
  for (const ExecutorProfile& executor : profile.executors) {
    to_search.emplace_back(&executor.regions, path);
    while (!to_search.empty()) {
      const auto [regions, rest] = to_search.back();
      to_search.pop_back();
      for (const Region& region : *regions) {
        const std::size_t length = region.name.size();
        if (rest.substr(0, length) != region.name) continue;
        if (rest.size() == length) return region;
        if (rest[length] == '/') to_search.emplace_back(&region.children, rest.substr(length + 1));
      }
    }
  }
  not_found("region", path);
}

const Region& span_named(const Profile& profile, std::string_view name) {
  for (const ExecutorProfile& executor : profile.executors) {
    for (const Region& span : executor.spans) {
      if (span.name == name) return span;
    }
  }
  not_found("span", name);
}

laptime_times times_of(const Times& times) {
  return {times.total_ms, times.self_ms, times.first_ms, times.min_ms,           times.median_ms,
          times.p99_ms,   times.max_ms,  times.error_ms, times.estimated ? 1 : 0};
}

laptime_figures figures_of(const Region& region) {
  return {region.calls,          region.timed_calls,
          region.open_calls,     region.bytes,
          region.flops,          region.wait_ms,
          times_of(region.host), region.device ? times_of(*region.device) : laptime_times{},
          region.device ? 1 : 0};
}

}  // namespace
}  // namespace laptime::bindings

using namespace laptime::bindings;

laptime_status laptime_save(laptime_executor executor, const char* path) {
  return with_status(
      __func__, [&] { executor_of(executor)->profiler.profile().save(not_null(path, "path")); });
}

laptime_status laptime_print(laptime_executor executor, FILE* file) {
  return with_status(__func__, [&] {
    const std::string table = table_of(executor_of(executor)->profiler.profile());
    FILE* out = file != nullptr ? file : stdout;
    if (std::fwrite(table.data(), 1, table.size(), out) != table.size() || std::fflush(out) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the table");
  });
}

laptime_status laptime_profile_create(laptime_profile* profile, const laptime_executor* executors,
                                      size_t count) {
  return with_status(__func__, [&] {
    laptime_profile& handle = cleared(profile, "profile");
    const auto snapshot = std::make_shared<laptime::Profile>();
    for (const auto& executor : executors_of(executors, count))
      snapshot->append(executor->profiler.profile());
    handle.id = living_profiles.add(snapshot);
  });
}

laptime_status laptime_profile_destroy(laptime_profile profile) {
  return with_status(__func__, [&] { living_profiles.remove(profile.id); });
}

laptime_status laptime_profile_save(laptime_profile profile, const char* path) {
  return with_status(__func__,
                     [&] { living_profiles.get(profile.id)->save(not_null(path, "path")); });
}

laptime_status laptime_profile_table(laptime_profile profile, char* buffer, size_t capacity,
                                     size_t* length) {
  return with_status(__func__, [&] {
    std::size_t& full_length = cleared(length, "length");
    if (capacity > 0) cleared(buffer, "buffer");
    const std::string table = table_of(*living_profiles.get(profile.id));
    if (capacity > 0) buffer[table.copy(buffer, capacity - 1)] = '\0';
    full_length = table.size();
  });
}

laptime_status laptime_profile_region(laptime_profile profile, const char* path,
                                      laptime_figures* figures) {
  return with_status(__func__, [&] {
    laptime_figures& result = cleared(figures, "figures");
    result = figures_of(region_at(*living_profiles.get(profile.id), not_null(path, "path")));
  });
}

laptime_status laptime_profile_counter(laptime_profile profile, const char* path, const char* name,
                                       double* sum) {
  return with_status(__func__, [&] {
    double& result = cleared(sum, "sum");
    const std::shared_ptr<laptime::Profile> snapshot = living_profiles.get(profile.id);
    const auto& counters = region_at(*snapshot, not_null(path, "path")).counters;
    const auto counter = counters.find(not_null(name, "name"));
    if (counter == counters.end()) not_found("counter", name);
    result = counter->second;
  });
}

laptime_status laptime_profile_span(laptime_profile profile, const char* name,
                                    laptime_figures* figures) {
  return with_status(__func__, [&] {
    laptime_figures& result = cleared(figures, "figures");
    result = figures_of(span_named(*living_profiles.get(profile.id), not_null(name, "name")));
  });
}
