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

/// The variable as a number from 0 to `most`, which `unit` may follow. Empty if it is unset or bad.
std::optional<double> number_in(const char* variable, double most, char unit, const char* what) {
  const std::string text = setting_of(variable);
  if (text.empty()) return std::nullopt;
  const char* const end = text.data() + text.size() - (text.back() == unit ? 1 : 0);
  double number = -1;
  if (std::from_chars(text.data(), end, number).ptr == end && number >= 0 && number <= most) {
    return number;
  }
  complain(variable, fmt::format("\"{}\" is not {}, and is ignored", text, what));
  return std::nullopt;
}

struct Settings {
  std::shared_ptr<SavedReport> report;
  double overhead_budget = 0;
};

Settings read_settings() {
  const KeptCallerState kept;
  std::vector<std::string> files;
  std::istringstream list(setting_of("LAPTIME_PROFILE"));
  for (std::string entry; std::getline(list, entry, ',');) {
    if (!trimmed(entry).empty()) files.push_back(trimmed(entry));
  }
  if (files.empty()) return {};
  AutosaveOptions options = AutosaveOptions::from_environment();
  options.files = files;
  std::string problems;
  Settings settings{std::make_shared<SavedReport>(options, "LAPTIME_PROFILE", problems)};
  if (!problems.empty()) complain("LAPTIME_PROFILE", problems);
  if (!settings.report->has_destination()) return {};
  settings.overhead_budget =
      number_in("LAPTIME_OVERHEAD", 100, '%', "a percentage from 0 to 100").value_or(0) / 100;
  Runtime::instance().saver().add(settings.report);
  return settings;
}

MadeOnce<Settings> settings_once;

const Settings& settings() {
  Runtime::instance();  // Its fork handlers must be in place before there is anything to restart.
  return settings_once.get(read_settings);
}

}  // namespace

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

bool has_report() { return settings().report != nullptr; }

void restart_in_child() noexcept {
  const Settings* inherited = settings_once.if_made();
  if (inherited == nullptr || inherited->report != nullptr) return;
  new (&settings_once) MadeOnce<Settings>;
  markers::set_sink(markers::variables_unread, true);
}

}  // namespace detail::environment

AutosaveOptions AutosaveOptions::from_environment() {
  using namespace detail;
  AutosaveOptions options;
  options.interval_seconds =
      environment::number_in("LAPTIME_INTERVAL", SavedReport::longest_interval_seconds, 's',
                             "a number of seconds from 0 to a year")
          .value_or(options.interval_seconds);
  const std::string signal = environment::setting_of("LAPTIME_SIGNAL");
  options.signal = signal_named(signal);
  if (options.signal == 0 && !signal.empty()) {
    complain(
        "LAPTIME_SIGNAL",
        fmt::format("\"{}\" is not a signal to save on, such as USR1, and is ignored", signal));
  }
  return options;
}

}  // namespace laptime
