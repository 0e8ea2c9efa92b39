// The program to which `laptime` hands the commands that need an executor.

#include "number_option.hpp"
#include "options.hpp"
#include "solve.hpp"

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
      ->type_name("WORD");
}

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& solve = *app.add_subcommand("solve", solve_summary);
  solve
      .add_option("MATRIX", arguments.matrix,
                  "A Matrix Market file, an archive with one, - for standard input, poisson2d:N or "
                  "poisson3d:N")
      ->required();
  add_choice(solve, "--executor", arguments.executor, {"auto"}, executor_kinds(),
             "auto: CUDA, else HIP, else the host");
  add_choice(
      solve, "--solver", arguments.solver.method, {},
      std::vector{Method::automatic, Method::cg, Method::bicgstab, Method::gmres},
      "auto: cg if symmetric with a positive diagonal, else bicgstab; gmres if that gives up");
  add_choice(solve, "--preconditioner", arguments.solver.preconditioner, {},
             std::vector{Preconditioner::automatic, Preconditioner::none, Preconditioner::jacobi},
             "auto: jacobi unless the diagonal has a zero");
  add_number(solve, "--tolerance", arguments.solver.tolerance, "On |b - Ax| / |b| (default 1e-8)");
  add_number(solve, "--max-iterations", arguments.solver.max_iterations,
             "Give up after this many (default 10000)");
  add_count(solve, "--restart", arguments.solver.restart, "The size of GMRES's basis (default 30)");
  solve
      .add_option("--rhs", arguments.rhs,
                  "b, as Matrix Market, or an archive with NAME_b.mtx (default: ones)")
      ->type_name("FILE");
  add_count(solve, "--rhs-column", arguments.rhs_column,
            "Which of several right-hand sides (default 1)")
      ->needs("--rhs");
  solve.add_option("--solution", arguments.solution, "Write x as Matrix Market")
      ->transform(detail::expand_file_name)
      ->type_name("FILE");
  add_outputs(solve, arguments.outputs);
  add_number(
      solve, "--overhead", arguments.overhead_percent,
      "Sample short regions to keep profiling within this share (default 0: time every call)")
      ->type_name("PERCENT");
  solve.add_flag("--activity", arguments.activity,
                 "Also list the kernels, copies and API calls that ran (CUDA)");
  return &solve;
}

int run(int count, char** words) {
  CLI::App app("", "laptime");
  app.require_subcommand(1);
  SolveArguments arguments;
  const CLI::App* solve = add_solve(app, arguments);
  app.add_subcommand("devices", devices_summary);
  int threads = 1;
  std::string file;
  CLI::App* probe = app.add_subcommand("probe")->group("");
  probe->add_option("THREADS", threads)->required();
  probe->add_option("FILE", file)->required();
  if (!parse(app, count, words)) return done;
  if (probe->parsed()) return run_host_probe(threads, file);
  return solve->parsed() ? run_solve(arguments) : run_devices();
}

}  // namespace
}  // namespace laptime::cli

int main(int count, char** words) {
  return laptime::cli::exit_status_of([&] { return laptime::cli::run(count, words); });
}
