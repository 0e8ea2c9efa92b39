#include <fmt/format.h>

#include <iostream>
#include <laptime/laptime.hpp>

#include "formats/replace_file.hpp"
#include "formats/text/report.hpp"
#include "outcome.hpp"
#include "output.hpp"
#include "peaks/executor_peaks.hpp"
#include "problem.hpp"
#include "progress.hpp"
#include "runtime/environment.hpp"
#include "solve.hpp"

namespace laptime::cli {
namespace {

constexpr int warm_up_iterations = 3;
constexpr std::size_t lines_around_report = 12;

/// Everything that can be refused before the matrix is read.
void check_arguments(const SolveArguments& arguments) {
  if (arguments.solver.tolerance < 0) throw InputError("--tolerance must not be negative");
  if (arguments.solver.max_iterations < 0)
    throw InputError("--max-iterations must not be negative");
  if (!(arguments.overhead_percent >= 0 && arguments.overhead_percent <= 100)) {
    throw InputError("--overhead must be a percentage from 0 to 100");
  }
  std::vector<std::string> written = arguments.outputs;
  written.push_back(arguments.solution);
  refuse_overwriting({arguments.matrix, arguments.rhs}, written);
  for (const std::string& output : arguments.outputs) Profile::check_destination(output);
  if (!arguments.solution.empty()) detail::check_writable(arguments.solution);
}

std::shared_ptr<Executor> take_executor(std::optional<ExecutorKind> wanted) {
  std::vector<std::string> passed_over;
  std::shared_ptr<Executor> executor =
      wanted ? Executor::create(*wanted) : Executor::create(passed_over);
  print_field("executor", fmt::format("{} ({})", executor->label(), executor->device_name()));
  if (executor->kind() == ExecutorKind::host) {
    if (wanted) passed_over = {"--executor host was given"};
    for (const std::string& reason : passed_over) print_field("no GPU", reason);
  }
  return executor;
}

ProfilingOptions profiling_options(const SolveArguments& arguments) {
  ProfilingOptions options;
  options.operations = true;
  options.overhead_budget = arguments.overhead_percent / 100;
  options.timeline = keeps_timeline(arguments.outputs);
  return options;
}

/// One run of the command, from the problem on the device to the saved profile.
class TimedSolve {
 public:
  TimedSolve(const SolveArguments& arguments, const std::shared_ptr<Executor>& executor,
             const Problem& problem)
      : arguments_(arguments),
        executor_(*executor),
        matrix_(executor, problem.matrix),
        b_(executor, problem.rhs),
        x_(executor, problem.rhs.size()),
        trace_(executor) {
    facts_.metadata = {{"matrix", arguments.matrix},
                       {"rows", matrix_.rows()},
                       {"nonzeros", matrix_.nonzeros()},
                       {"input_digest", input_digest(problem)},
                       {"tolerance", arguments.solver.tolerance},
                       {"converged", false}};
  }

  ExitStatus run() {
    start_autosave();
    share_metadata();
    SolveResult result;
    try {
      result = solve();
    } catch (const DeviceError&) {
      save_all(final_profile(), arguments_.outputs);
      throw;
    }
    const Profile measured = final_profile();
    detail::ReportOptions report;
    report.most_lines = detail::default_report_lines - lines_around_report;
    detail::write_report(std::cout << '\n', measured, report);
    if (arguments_.activity) std::cout << '\n' << trace_.activity();
    if (!arguments_.outputs.empty() || !arguments_.solution.empty()) std::cout << '\n';
    const bool saved = save_all(measured, arguments_.outputs);
    if (!arguments_.solution.empty()) {
      write_matrix_market(arguments_.solution, x_.to_host());
      print_field("wrote", arguments_.solution);
    }
    if (!saved) return bad_input;
    return result.converged() ? done : not_converged;
  }

 private:
  /// Keeps the outputs up to date in case the solve is killed.
  void start_autosave() try {
    if (arguments_.outputs.empty()) return;
    AutosaveOptions options = AutosaveOptions::from_environment();
    options.files = arguments_.outputs;
    options.exact_names = true;
    options.at_end = false;
    autosave_.emplace(executor_.profiler(), options);
  } catch (const Error& error) {
    print_error(std::string(error.what()) + ": the outputs are saved only at the end");
  }

  /// Gives the metadata so far to the profiles that are saved elsewhere.
  void share_metadata() {
    if (autosave_) autosave_->set_metadata(facts_.metadata);
    detail::environment::set_metadata(facts_.metadata);
  }

  SolveResult solve() {
    std::optional<Progress> progress;
    SolverOptions solver_options = arguments_.solver;
    solver_options.on_iteration = [&](int iteration, double residual) {
      if (progress) progress->note(iteration, residual);
    };
    ProfilingOptions options = profiling_options(arguments_);
    executor_.enable_profiling(options);
    Solver solver(matrix_, solver_options);
    facts_.metadata["solver"] = to_string(solver.method());
    facts_.metadata["preconditioner"] = to_string(solver.preconditioner());
    share_metadata();
    print_field("solver", fmt::format("{}, preconditioner {}", to_string(solver.method()),
                                      to_string(solver.preconditioner())));

    // Loads the kernels and wakes the threads.
    executor_.disable_profiling();
    solver.solve(b_, x_, warm_up_iterations);
    x_.fill(0);
    executor_.synchronize();
    options.kernels = arguments_.activity && executor_.kind() != ExecutorKind::host;
    executor_.enable_profiling(options);

    progress.emplace();
    if (arguments_.activity) trace_.start();
    progress->restart_clock();
    executor_.start_timer();
    const SolveResult result = solver.solve(b_, x_);
    executor_.stop_timer();
    trace_.stop();
    facts_.residuals = progress->finish();
    solver_options.method = solver.method();
    print_outcome(result, solver_options);
    report(result, executor_.get_time_ms());
    return result;
  }

  void report(const SolveResult& result, double ms) {
    facts_.metadata["iterations"] = result.iterations;
    facts_.metadata["converged"] = result.converged();
    facts_.metadata["relative_residual"] = result.relative_residual;
    facts_.metadata["solve_ms"] = ms;
    facts_.metadata["row_scaled_residual"] = result.row_scaled_residual;
    if (!result.converged()) facts_.metadata["stop_reason"] = to_string(result.reason);
    if (result.fallback) facts_.metadata["fallback"] = to_string(Method::gmres);
    const bool calls_were_traced =
        executor_.kind() != ExecutorKind::host && trace_.activity().unavailable.empty();
    if (calls_were_traced) facts_.metadata["activity_traced"] = true;
    print_field("time", fmt::format("{:.3f} ms{}", ms,
                                    calls_were_traced ? ", slowed by tracing every call" : ""));
  }

  Profile final_profile() {
    if (autosave_) autosave_->stop_intervals();
    share_metadata();
    Profile all = facts_;
    all.executors = executor_.profile().executors;
    all.executors[0].run->ended = "exit";
    return all;
  }

  const SolveArguments& arguments_;
  Executor& executor_;
  Csr matrix_;
  Vector b_;
  Vector x_;
  ActivityTrace trace_;
  Profile facts_;
  std::optional<Autosave> autosave_;
};

}  // namespace

ExitStatus run_solve(const SolveArguments& arguments) {
  check_arguments(arguments);
  const std::shared_ptr<Executor> executor = take_executor(arguments.executor);
  Problem problem = load_problem(arguments.matrix, arguments.rhs, arguments.rhs_column);
  print_field("matrix", fmt::format("{}: {} rows, {} nonzeros", problem.matrix_origin,
                                    problem.matrix.rows, problem.matrix.values.size()));
  if (!problem.rhs_note.empty()) print_field("rhs", problem.rhs_note);
  const int threads = host_solver_threads(problem.matrix.values.size());
  for (const std::string& note : use_kept_peaks(*executor, threads)) print_field("peaks", note);
  TimedSolve solve(arguments, executor, problem);
  problem = {};
  return solve.run();
}

}  // namespace laptime::cli
