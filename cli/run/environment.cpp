#include "run/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <laptime/profiling/autosave.hpp>

#include "installation.hpp"
#include "kokkos/tool_settings.hpp"
#include "model/text.hpp"
#include "runtime/file_names.hpp"
#include "runtime/launch.hpp"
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
    const auto has_name = [&](const std::string& entry) {
      return detail::starts_with(entry, name + '=');
    };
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
  if (detail::Launch::from_environment().is_one_of_several()) {
    variables.set(detail::inside_rank_variable, "1");
  }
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

/// NVTX, Kokkos and CUDA each load one tool, which a variable names. The user's own comes first.
class ToolPlaces {
 public:
  ToolPlaces(Variables& variables, const WatchOptions& options, std::string attached_path)
      : variables_(variables), options_(options), attached_path_(std::move(attached_path)) {}

  void take_nvtx() {
    constexpr const char* variable = "NVTX_INJECTION64_PATH";
    if (is_left_out(attach::Family::ranges)) return leave(variable);
    if (is_free(variable, "NVTX ranges")) variables_.set(variable, attached_path_);
  }

  void take_cuda() {
    if (!options_.kernels) return leave(attach::cuda_tool_variable);
    if (is_free(attach::cuda_tool_variable, "CUDA kernels"))
      variables_.set(attach::cuda_tool_variable, attached_path_);
  }

  void take_kokkos() {
    namespace kokkos = attach::kokkos;
    if (is_left_out(attach::Family::kokkos)) {
      leave(kokkos::old_tool_variable);
      return leave(kokkos::tool_variable);
    }
    constexpr const char* calls = "Kokkos regions and kernels";
    const std::vector<std::string>& words = options_.command;
    const auto flag = std::find_if(words.begin(), words.end(), kokkos::is_tool_flag);
    if (flag != words.end()) return note_conflict(*flag, calls);
    if (is_free(kokkos::tool_variable, calls) && is_free(kokkos::old_tool_variable, calls))
      variables_.set(kokkos::tool_variable, attached_path_);
  }

  std::vector<std::string> conflicts() && { return std::move(conflicts_); }

 private:
  static bool names_laptime(const std::string& text) {
    return text.find(attach::library_name) != std::string::npos;
  }

  bool is_left_out(attach::Family family) const {
    const std::string_view name = attach::family_names[static_cast<std::size_t>(family)];
    return std::count(options_.without.begin(), options_.without.end(), name) > 0;
  }

  /// Removes a setting that names laptime and no other tool.
  void leave(const char* variable) {
    const std::string value = Variables::inherited(variable);
    if (names_laptime(value) && value.find(';') == std::string::npos) variables_.set(variable, "");
  }

  bool is_free(const char* variable, const char* calls) {
    const std::string value = Variables::inherited(variable);
    if (!value.empty()) note_conflict(fmt::format("{}={}", variable, value), calls);
    return value.empty();
  }

  void note_conflict(const std::string& setting, const char* calls) {
    if (names_laptime(setting)) return;
    conflicts_.push_back(
        fmt::format("{} was kept, so {} go to that tool and not to laptime.", setting, calls));
  }

  Variables& variables_;
  const WatchOptions& options_;
  std::string attached_path_;
  std::vector<std::string> conflicts_;
};

}  // namespace

AttachedEnvironment attached_environment(const WatchOptions& options, const fs::path& folder) {
  Variables variables;
  ask_for_saves(variables, options, folder);
  constexpr const char* auditor = "liblaptime_audit.so";
  constexpr const char* attached = attach::library_name;
  const std::string attached_path = loadable_path(attached, folder);
  variables.append("LD_AUDIT", loadable_path(auditor, folder), auditor);
  variables.append("LD_PRELOAD", attached_path, attached);
  // With an auditor, glibc sets aside thread-local storage before it knows what the libraries need.
  constexpr const char* spare_storage = "glibc.rtld.optional_static_tls=";
  variables.append("GLIBC_TUNABLES", fmt::format("{}16384", spare_storage), spare_storage);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  variables.append("ASAN_OPTIONS", "verify_asan_link_order=0", "verify_asan_link_order");
  ToolPlaces tools(variables, options, attached_path);
  tools.take_nvtx();
  tools.take_kokkos();
  tools.take_cuda();
  return {std::move(variables).entries(), std::move(tools).conflicts()};
}

}  // namespace laptime::cli
