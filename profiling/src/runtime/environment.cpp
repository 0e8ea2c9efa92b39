#include "runtime/environment.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <sstream>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/complain.hpp"

namespace laptime {
namespace detail::environment {
namespace {

std::string trimmed(std::string text) {
  constexpr const char* spaces = " \t\r\n";
  text.erase(text.find_last_not_of(spaces) + 1);
  return text.erase(0, text.find_first_not_of(spaces));
}

std::string setting_of(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? trimmed(text) : "";
}

std::atomic<bool> has_read_saving_variables{false};

/// The variable as a number from 0 to `most`, which `unit` may follow. Empty if it is unset or bad.
std::optional<double> number_in(const char* variable, double most, char unit) {
  const std::string text = setting_of(variable);
  if (text.empty()) return std::nullopt;
  const char* const end = text.data() + text.size() - (text.back() == unit ? 1 : 0);
  double number = -1;
  const bool is_good =
      std::from_chars(text.data(), end, number).ptr == end && number >= 0 && number <= most;
  return is_good ? std::optional(number) : std::nullopt;
}

void complain_if_set(const char* variable, const char* what_it_should_be) {
  const std::string text = setting_of(variable);
  if (text.empty()) return;
  complain(variable, fmt::format("\"{}\" is not {}, and is ignored", text, what_it_should_be));
}

struct Settings {
  std::shared_ptr<SavedReport> report;
  double overhead_budget = 0;
};

Settings read_settings() {
  const KeptCallerState kept;
  const std::vector<std::string> files = named_files();
  if (files.empty()) return {};
  AutosaveOptions options = AutosaveOptions::from_environment();
  options.files = files;
  std::string problems;
  Settings settings{std::make_shared<SavedReport>(options, "LAPTIME_PROFILE", problems)};
  if (!problems.empty()) complain("LAPTIME_PROFILE", problems);
  if (!settings.report->has_destination()) return {};
  settings.overhead_budget = overhead_budget();
  Runtime::instance().saver().add(settings.report);
  markers::set_sink(markers::variables_unread, true);
  return settings;
}

MadeOnce<Settings> settings_once;

const Settings& settings() {
  Runtime::instance();  // Its fork handlers must be in place before there is anything to restart.
  return settings_once.get(read_settings);
}

}  // namespace

std::vector<std::string> files_in_list(const std::string& text) {
  std::vector<std::string> files;
  std::istringstream list(text);
  for (std::string entry; std::getline(list, entry, ',');) {
    if (!trimmed(entry).empty()) files.push_back(trimmed(entry));
  }
  return files;
}

std::vector<std::string> named_files() { return files_in_list(setting_of("LAPTIME_PROFILE")); }

double overhead_budget() {
  const std::optional<double> percent = number_in("LAPTIME_OVERHEAD", 100, '%');
  if (!percent) complain_if_set("LAPTIME_OVERHEAD", "a percentage from 0 to 100");
  return percent.value_or(0) / 100;
}

bool enlist(const std::shared_ptr<ProfilerState>& profiler) {
  const std::shared_ptr<SavedReport>& report = settings().report;
  if (report != nullptr) Runtime::instance().saver().enlist(*report, profiler);
  return report != nullptr;
}

ProfilingOptions extend(ProfilingOptions chosen) {
  chosen.operations = true;
  chosen.timeline |= settings().report->needs_timeline();
  if (chosen.overhead_budget == 0) chosen.overhead_budget = settings().overhead_budget;
  return chosen;
}

/// An unset variable is not remembered, as the program may yet set it for its first executor.
bool has_report() {
  if (settings_once.if_made() == nullptr && setting_of("LAPTIME_PROFILE").empty()) return false;
  return settings().report != nullptr;
}

void set_metadata(std::map<std::string, MetadataValue> metadata) {
  if (has_report()) settings().report->set_metadata(std::move(metadata));
}

void restart_in_child() noexcept {
  const Settings* inherited = settings_once.if_made();
  if (inherited == nullptr || inherited->report != nullptr) return;
  new (&settings_once) MadeOnce<Settings>;
  markers::set_sink(markers::variables_unread, true);
}

}  // namespace detail::environment

AutosaveOptions AutosaveOptions::from_environment() {
  using namespace detail::environment;
  AutosaveOptions options;
  const std::optional<double> seconds =
      number_in("LAPTIME_INTERVAL", detail::SavedReport::longest_interval_seconds, 's');
  options.interval_seconds = seconds.value_or(options.interval_seconds);
  options.signal = detail::signal_named(setting_of("LAPTIME_SIGNAL"));
  if (has_read_saving_variables.exchange(true)) return options;
  if (!seconds) complain_if_set("LAPTIME_INTERVAL", "a number of seconds from 0 to a year");
  if (options.signal == 0) complain_if_set("LAPTIME_SIGNAL", "a signal to save on, such as USR1");
  return options;
}

}  // namespace laptime
