#include "run/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <laptime/profiling/autosave.hpp>

#include "installation.hpp"
#include "runtime/file_names.hpp"
#include "variables.hpp"

namespace laptime::cli {
namespace {

namespace fs = std::filesystem;

class Variables {
 public:
  Variables() {
    for (char** entry = environ; *entry != nullptr; ++entry) entries_.emplace_back(*entry);
  }

  static std::string inherited(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? value : "";
  }

  /// An empty value removes the variable.
  void set(const std::string& name, const std::string& value) {
    const auto has_name = [&](const std::string& entry) { return entry.rfind(name + '=', 0) == 0; };
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), has_name), entries_.end());
    if (!value.empty()) entries_.push_back(name + '=' + value);
  }

  /// Adds `item` to the end of a list, unless the user's list mentions `key` already.
  void append(const std::string& name, const std::string& item, const std::string& key) {
    const std::string list = inherited(name);
    if (list.find(key) == std::string::npos) set(name, list.empty() ? item : list + ':' + item);
  }

  std::vector<std::string> entries() && { return std::move(entries_); }

 private:
  std::vector<std::string> entries_;
};

/// The dynamic linker splits its lists at spaces and colons, so such a path needs a link.
std::string loadable_path(const char* library, const fs::path& folder) {
  constexpr const char* separators = " :;";
  const fs::path file = installed_file(library);
  if (file.string().find_first_of(separators) == std::string::npos) return file;
  if (folder.string().find_first_of(separators) != std::string::npos) {
    throw InputError(
        fmt::format("cannot load {} into a program: both that path and TMPDIR have a space, a "
                    "colon or a semicolon",
                    file.string()));
  }
  fs::create_symlink(file, folder / library);
  return folder / library;
}

void ask_for_saves(Variables& variables, const WatchOptions& options, const fs::path& folder) {
  if (folder.string().find(',') != std::string::npos) {
    throw InputError("TMPDIR has a comma, which LAPTIME_PROFILE cannot hold");
  }
  variables.set(attach::folder_variable, folder);
  variables.set(attach::without_variable, fmt::format("{}", fmt::join(options.without, ",")));
  variables.set(attach::timeline_variable, options.timeline ? "1" : "");
  // This switches on any laptime that the program links itself. Only a trace asks for a timeline.
  const std::string linked = detail::as_file_name_pattern(folder) + "/linked-%p-%r";
  variables.set("LAPTIME_PROFILE",
                linked + ".json" + (options.timeline ? ',' + linked + ".trace.json" : ""));
  if (options.overhead_percent)
    variables.set("LAPTIME_OVERHEAD", fmt::format("{}", *options.overhead_percent));
  const AutosaveOptions asked = AutosaveOptions::from_environment();
  variables.set("LAPTIME_INTERVAL",
                fmt::format("{}", std::min(asked.interval_seconds, seconds_between_process_saves)));
  variables.set("LAPTIME_SIGNAL", asked.signal != 0 ? std::to_string(asked.signal) : "");
}

}  // namespace

AttachedEnvironment attached_environment(const WatchOptions& options, const fs::path& folder) {
  Variables variables;
  ask_for_saves(variables, options, folder);
  constexpr const char* auditor = "liblaptime_audit.so";
  constexpr const char* attached = "liblaptime_attach.so";
  const std::string attached_path = loadable_path(attached, folder);
  variables.append("LD_AUDIT", loadable_path(auditor, folder), auditor);
  variables.append("LD_PRELOAD", attached_path, attached);
  // With an auditor, glibc sets aside thread-local storage before it knows what the libraries need.
  constexpr const char* spare_storage = "glibc.rtld.optional_static_tls=";
  variables.append("GLIBC_TUNABLES", fmt::format("{}16384", spare_storage), spare_storage);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  variables.append("ASAN_OPTIONS", "verify_asan_link_order=0", "verify_asan_link_order");
  return {std::move(variables).entries(), {}};
}

}  // namespace laptime::cli
