#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "families.hpp"
#include "installation.hpp"
#include "number_option.hpp"
#include "options.hpp"
#include "signals.hpp"

namespace laptime::cli {
namespace {

CLI::App* add_report(CLI::App& app, ReportArguments& arguments) {
  CLI::App& report =
      *app.add_subcommand("report", "Print or convert saved profiles, all ranks together");
  report.add_option("PROFILE", arguments.profiles, "Saved .json profiles")->required();
  add_outputs(report, arguments.outputs);
  detail::ReportOptions& options = arguments.options;
  report.add_flag("--all", arguments.all, "List every region and table, not only 80 lines");
  report.add_flag("--by-name", options.names_only,
                  "Print only the table of names, each summed over its paths");
  add_count(report, "--top", options.top, "List this many names");
  add_count(report, "--depth", options.levels, "List this many levels of the tree");
  add_number_function<double>(
      report, "--min-share", [&](double percent) { options.least_share = percent / 100; },
      "Fold the regions with a smaller share")
      ->type_name("PERCENT");
  report.add_option("--filter", options.filter, "List only the paths that hold this, in any case")
      ->type_name("TEXT");
  report.add_option("--format", arguments.format, "What to print")
      ->transform(CLI::IsMember({"table", "json", "csv", "markdown"}, CLI::ignore_case))
      ->type_name("WORD");
  return &report;
}

CLI::App* add_diff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& diff = *app.add_subcommand("diff", "Show what got slower or faster");
  diff.add_option("BEFORE", arguments.before,
                  "A profile, or a folder of repeated runs; with --run, a shell command")
      ->required();
  diff.add_option("AFTER", arguments.after, "Likewise")->required();
  add_number(diff, "--fail-above", arguments.fail_above_percent,
             "Exit with 1 if a region got slower by more than this")
      ->type_name("PERCENT");
  diff.add_flag("--strict", arguments.strict,
                "Exit with 4 if the comparison is inconclusive; implies --fail-above 5");
  diff.add_option("--filter", arguments.filter, "Compare only regions whose path contains this")
      ->type_name("TEXT");
  add_number(diff, "--min-ms", arguments.min_ms,
             "Ignore smaller changes (default: 0.1% of the run)")
      ->type_name("MS");
  diff.add_option("--format", arguments.format, "Of standard output (default: table)")
      ->transform(CLI::IsMember({"table", "json", "markdown"}, CLI::ignore_case))
      ->type_name("WORD");
  CLI::Option* run = diff.add_flag("--run", arguments.run,
                                   "Run both commands in pairs until the verdict is clear");
  add_number(diff, "--max-seconds", arguments.max_seconds,
             "Start no pair that would end later (default: 300)")
      ->needs(run)
      ->type_name("S");
  return &diff;
}

CLI::App* add_run(CLI::App& app, RunArguments& arguments) {
  CLI::App& run =
      *app.add_subcommand("run", "Profile the library calls of any program, with no rebuild");
  run.add_option("COMMAND", "The program and its arguments, after --")
      ->expected(1, -1)
      ->allow_extra_args()
      ->required();
  run.add_option("-o,--output", arguments.outputs,
                 "Save the profile as one of " + detail::format_endings() +
                     "; repeatable. Under a launcher the name gets the rank")
      ->allow_extra_args(false)
      ->type_name("FILE");
  add_number(run, "--overhead", arguments.overhead_percent,
             "Sample short calls to keep profiling within this share (default 0: time every call)")
      ->check(CLI::Range(0.0, 100.0).description(""))
      ->type_name("PERCENT");
  run.add_flag("--kernels", arguments.kernels,
               "List each region's CUDA kernels, and take its device time from them");
  run.add_option("--without", arguments.without, "Leave out a family of calls; repeatable")
      ->transform(CLI::IsMember(
          std::vector<std::string>(attach::family_names.begin(), attach::family_names.end()),
          CLI::ignore_case))
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("WORD");
  run.footer("Exit status: that of COMMAND; 127 if it is missing, 126 if it cannot be executed.");
  run.positionals_at_end();
  return &run;
}

/// The command's words as they were typed. CLI11 itself would split one such as [a,b].
std::vector<std::string> command_among(const CLI::App& run, char** end_of_words) {
  const std::vector<CLI::Option*>& parsed = run.parse_order();
  return {end_of_words - std::count(parsed.begin(), parsed.end(), run.get_option("COMMAND")),
          end_of_words};
}

/// `solve` and `devices` are in a program of their own, because loading the GPU libraries is slow
/// and OpenMP may pin the process, which the command of `run` would inherit.
[[noreturn]] void hand_over_to_solver(char** words) {
  const std::string solver = installed_file("laptime-solve");
  restore_inherited_signals();
  execv(solver.c_str(), words);
  throw std::system_error(errno, std::generic_category(), "cannot start " + solver);
}

int run(int count, char** words) {
  CLI::App app("Where the time goes in linear algebra on GPUs.", "laptime");
  app.set_version_flag("--version", "laptime " LAPTIME_VERSION);
  app.footer(
      "Exit status: 0 done; 1 not converged, or a regression; 2 bad arguments or input; 3 device "
      "failure; 4 an inconclusive diff --strict.");
  app.require_subcommand(0, 1);
  ReportArguments report_arguments;
  DiffArguments diff_arguments;
  RunArguments run_arguments;
  const CLI::App* command = add_run(app, run_arguments);
  const CLI::App* solve = app.add_subcommand("solve", solve_summary);
  const CLI::App* report = add_report(app, report_arguments);
  const CLI::App* diff = add_diff(app, diff_arguments);
  const CLI::App* devices = app.add_subcommand("devices", devices_summary);
  if (count > 1 && (solve->check_name(words[1]) || devices->check_name(words[1]))) {
    hand_over_to_solver(words);
  }
  if (!parse(app, count, words)) return done;
  if (command->parsed()) {
    run_arguments.command = command_among(*command, words + count);
    return run_command(run_arguments);
  }
  if (report->parsed()) return run_report(report_arguments);
  if (diff->parsed()) return run_diff(diff_arguments);
  std::cerr << app.help();
  return bad_input;
}

}  // namespace
}  // namespace laptime::cli

int main(int count, char** words) {
  return laptime::cli::exit_status_of([&] { return laptime::cli::run(count, words); });
}
