#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.hpp"
#include "families.hpp"
#include "formats/formats.hpp"
#include "output.hpp"
#include "runtime/file_names.hpp"
#include "signals.hpp"

namespace laptime::cli {
namespace {

/// An option whose words are the names of `choices`, and which stores the matching one.
template <class Value, class Choice>
void add_choice(CLI::App& command, const char* flag, Value& value, std::vector<std::string> words,
                const std::vector<Choice>& choices, const char* help) {
  for (const Choice choice : choices) words.emplace_back(to_string(choice));
  const auto store = [&value, choices](const std::string& word) {
    for (const Choice choice : choices) {
      if (word == to_string(choice)) value = choice;
    }
  };
  command.add_option_function<std::string>(flag, store, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->type_name("");
}

void add_outputs(CLI::App& command, std::vector<std::string>& outputs) {
  command
      .add_option("-o,--output", outputs,
                  "Save the profile as one of " + detail::format_endings() +
                      "; repeatable. %r is the rank and %p the process id")
      ->transform(detail::expand_file_name)
      ->allow_extra_args(false)
      ->type_name("FILE");
}

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& solve = *app.add_subcommand("solve", "Solve A x = b and show where the time went");
  solve
      .add_option("MATRIX", arguments.matrix,
                  "A Matrix Market file, - for standard input, poisson2d:N or poisson3d:N")
      ->required();
  add_choice(solve, "--executor", arguments.executor, {"auto"}, executor_kinds(),
             "auto: CUDA, else HIP, else the host");
  add_choice(solve, "--solver", arguments.solver.method, {},
             std::vector{Method::automatic, Method::cg, Method::bicgstab, Method::gmres},
             "auto: cg if symmetric with a positive diagonal, else bicgstab");
  add_choice(solve, "--preconditioner", arguments.solver.preconditioner, {},
             std::vector{Preconditioner::automatic, Preconditioner::none, Preconditioner::jacobi},
             "auto: jacobi unless the diagonal has a zero");
  solve.add_option("--tolerance", arguments.solver.tolerance, "On |b - Ax| / |b|")
      ->capture_default_str();
  solve.add_option("--max-iterations", arguments.solver.max_iterations, "Give up after this many")
      ->capture_default_str();
  solve.add_option("--rhs", arguments.rhs, "b, as Matrix Market (default: ones)")
      ->type_name("FILE");
  solve.add_option("--solution", arguments.solution, "Write x as Matrix Market")
      ->transform(detail::expand_file_name)
      ->type_name("FILE");
  add_outputs(solve, arguments.outputs);
  solve
      .add_option(
          "--overhead", arguments.overhead_percent,
          "Sample short regions to keep profiling within this share (default 0: time every call)")
      ->type_name("PERCENT");
  solve.add_flag("--activity", arguments.activity,
                 "Also list the kernels, copies and API calls that ran (CUDA)");
  return &solve;
}

CLI::App* add_report(CLI::App& app, ReportArguments& arguments) {
  CLI::App& report =
      *app.add_subcommand("report", "Print or convert saved profiles, all ranks together");
  report.add_option("PROFILE", arguments.profiles, "Saved .json profiles")->required();
  add_outputs(report, arguments.outputs);
  return &report;
}

CLI::App* add_diff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& diff = *app.add_subcommand("diff", "Show what got slower or faster");
  diff.add_option("BEFORE", arguments.before, "A profile, or a folder of repeated runs")
      ->required();
  diff.add_option("AFTER", arguments.after, "Likewise")->required();
  diff.add_option_function<double>(
          "--fail-above", [&](double percent) { arguments.fail_above_percent = percent; },
          "Exit with 1 if a region got slower by more than this")
      ->type_name("PERCENT");
  return &diff;
}

CLI::App* add_run(CLI::App& app, RunArguments& arguments) {
  CLI::App& run =
      *app.add_subcommand("run", "Profile the library calls of any program, with no rebuild");
  run.add_option("COMMAND", arguments.command, "The program and its arguments, after --")
      ->required();
  run.add_option("-o,--output", arguments.outputs,
                 "Save the profile as one of " + detail::format_endings() +
                     "; repeatable. Under a launcher the name gets the rank")
      ->allow_extra_args(false)
      ->type_name("FILE");
  run.add_option_function<double>(
         "--overhead", [&](double percent) { arguments.overhead_percent = percent; },
         "Sample short calls to keep profiling within this share (default 0: time every call)")
      ->check(CLI::Range(0.0, 100.0).description(""))
      ->type_name("PERCENT");
  run.add_option("--without", arguments.without, "Leave out a family of calls; repeatable")
      ->transform(CLI::IsMember(
          std::vector<std::string>(attach::family_names.begin(), attach::family_names.end()),
          CLI::ignore_case))
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("");
  run.positionals_at_end();
  return &run;
}

int run(int count, char** words) {
  CLI::App app("Where the time goes in linear algebra on GPUs.", "laptime");
  app.set_version_flag("--version", "laptime " LAPTIME_VERSION);
  app.footer(
      "Exit status: 0 done; 1 not converged, or a regression; 2 bad arguments or input; 3 device "
      "failure.");
  app.require_subcommand(0, 1);
  SolveArguments solve_arguments;
  ReportArguments report_arguments;
  DiffArguments diff_arguments;
  RunArguments run_arguments;
  const CLI::App* command = add_run(app, run_arguments);
  const CLI::App* solve = add_solve(app, solve_arguments);
  const CLI::App* report = add_report(app, report_arguments);
  const CLI::App* diff = add_diff(app, diff_arguments);
  const CLI::App* devices =
      app.add_subcommand("devices", "List the devices and measure their memory bandwidth");
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
  if (command->parsed()) return run_command(run_arguments);
  if (solve->parsed()) return run_solve(solve_arguments);
  if (report->parsed()) return run_report(report_arguments);
  if (diff->parsed()) return run_diff(diff_arguments);
  if (devices->parsed()) return run_devices();
  std::cerr << app.help();
  return bad_input;
}

}  // namespace
}  // namespace laptime::cli

int main(int count, char** words) {
  using namespace laptime::cli;
  set_up_signals();
  try {
    const int status = run(count, words);
    if (!std::cout.flush() && !has_reader_left())
      throw laptime::InputError("cannot write to standard output");
    return status;
  } catch (const laptime::DeviceError& error) {
    print_error(error.what());
    return device_failure;
  } catch (const laptime::TimerNotReady& error) {
    print_error(error.what());
    return device_failure;
  } catch (const std::bad_alloc&) {
    print_error("the problem does not fit in this machine's memory");
    return bad_input;
  } catch (const std::exception& error) {
    print_error(error.what());
    return bad_input;
  }
}
