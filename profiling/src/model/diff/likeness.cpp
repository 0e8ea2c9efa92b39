#include "model/diff/likeness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "model/diff/estimate.hpp"
#include "model/diff/judge.hpp"
#include "model/median.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

template <class Texts>
std::string first_few(const Texts& texts) {
  constexpr std::size_t most = 4;
  std::string list;
  std::size_t listed = 0;
  for (const std::string& text : texts) {
    if (listed == most) return fmt::format("{} and {} more", list, texts.size() - most);
    list.append(listed++ == 0 ? "" : ", ").append(text);
  }
  return list;
}

struct ComparedRun {
  const Profile* profile;
  const std::vector<Section>* sections;
  std::string name;
  std::optional<WholeRun> whole;

  /// Empty if there is no such key.
  std::string metadata(const char* key) const {
    const auto entry = profile->metadata.find(key);
    return entry == profile->metadata.end() ? "" : entry->second.text();
  }

  std::string matrix_name() const {
    return std::filesystem::path(metadata("matrix")).filename().string();
  }

  /// The distinct values of `describe(section)`. The process profiler and executors that have only
  /// a timer or spans count only in a run that has nothing else.
  template <class Describe>
  std::string of_sections(Describe describe) const {
    const bool has_others = std::any_of(sections->begin(), sections->end(), is_summed);
    std::set<std::string> values;
    for (const Section& section : *sections) {
      if (!has_others || is_summed(section)) values.insert(describe(section));
    }
    return fmt::format("{}", fmt::join(values, ", "));
  }
};

class Circumstances {
 public:
  Circumstances(const ProfileSides& profiles, const Sides<Runs>& sections,
                const DiffOptions& options) {
    for (const std::size_t side : {0, 1}) {
      for (std::size_t run = 0; run < sections[side].size(); ++run) {
        const Profile& profile = (*profiles[side])[run];
        sides_[side].push_back(
            {&profile, &sections[side][run], run_name(options, side, run), whole_run(profile)});
      }
    }
  }

  Likeness compare() && {
    compare_endings();
    compare_convergence();
    compare_inputs();
    compare_tolerances();
    compare_threads();
    compare_ranks();
    compare_executors();
    differ("solvers", [](const ComparedRun& run) { return run.metadata("solver"); });
    differ("preconditioners",
           [](const ComparedRun& run) { return run.metadata("preconditioner"); });
    return std::move(result_);
  }

 private:
  using Values = Sides<std::set<std::string>>;

  /// A run for which `describe` gives no text does not say, and is taken to agree.
  template <class Describe>
  Values values_of(Describe describe) const {
    Values values;
    for (const std::size_t side : {0, 1}) {
      for (const ComparedRun& run : sides_[side]) values[side].insert(describe(run));
      values[side].erase("");
    }
    return values;
  }

  static bool varies(const Values& values) {
    std::set<std::string> all = values[0];
    all.insert(values[1].begin(), values[1].end());
    return all.size() > 1;
  }

  void warn_of(const char* what, const Values& values) {
    const auto list = [&](std::size_t side) {
      return values[side].empty() ? "not recorded" : first_few(values[side]);
    };
    result_.warnings.push_back(
        fmt::format("The {} differ: {} before, {} after.", what, list(0), list(1)));
  }

  /// Warns unless all runs agree.
  template <class Describe>
  bool differ(const char* what, Describe describe) {
    const Values values = values_of(describe);
    if (!varies(values)) return false;
    warn_of(what, values);
    if (values[0].size() > 1 || values[1].size() > 1)
      result_.warnings.back() += " The runs of a side should be repeats of each other.";
    return true;
  }

  template <class Describe>
  bool must_agree(const char* what, Describe describe) {
    if (!differ(what, describe)) return false;
    result_.obstacles.push_back(fmt::format("the {} differ", what));
    return true;
  }

  template <class Condition>
  std::vector<std::string> names_where(Condition condition) const {
    std::vector<std::string> names;
    for (const auto& runs : sides_) {
      for (const ComparedRun& run : runs) {
        if (condition(run)) names.push_back(run.name);
      }
    }
    return names;
  }

  std::size_t all_runs() const { return sides_[0].size() + sides_[1].size(); }

  /// A program that saves its own profile is still "running" then, which is sound if all are.
  void compare_endings() {
    const auto ending = [](const ComparedRun& run) {
      return run.whole ? run.whole->most.ended : "";
    };
    const auto killed =
        names_where([](const ComparedRun& run) { return run.whole && run.whole->ended_by_signal; });
    if (killed.empty()) {
      must_agree("runs' endings", ending);
      return;
    }
    result_.warnings.push_back(fmt::format("Ended by a signal: {}.", first_few(killed)));
    differ("runs' endings", ending);
    result_.obstacles.push_back(fmt::format("{} run(s) ended by a signal", killed.size()));
  }

  void compare_convergence() {
    // A run of several solves lists the values of all.
    const auto failed = names_where([](const ComparedRun& run) {
      return run.metadata("converged").find("false") != std::string::npos;
    });
    if (failed.empty()) return;
    const auto iterations = [](const ComparedRun& run) { return run.metadata("iterations"); };
    const std::string count = iterations(sides_[0].front());
    const auto agrees = [&](const ComparedRun& run) { return iterations(run) == count; };
    if (failed.size() == all_runs() && !count.empty() && names_where(agrees).size() == all_runs()) {
      result_.warnings.push_back(fmt::format(
          "No run converged, but each made {} iterations, so their times are compared.", count));
      return;
    }
    result_.warnings.push_back(fmt::format(
        "Did not converge: {}. A solve that gives up can take any time.", first_few(failed)));
    result_.obstacles.push_back(fmt::format("{} run(s) did not converge", failed.size()));
    result_.solve_gave_up = true;
  }

  /// Older profiles have no tolerance, but a much looser one shows in the residual.
  void compare_tolerances() {
    const auto tolerance = [](const ComparedRun& run) { return run.metadata("tolerance"); };
    if (must_agree("tolerances", tolerance) || result_.solve_gave_up ||
        names_where([&](const ComparedRun& run) { return tolerance(run).empty(); }).empty()) {
      return;
    }
    const auto residual = [](const ComparedRun& run) { return run.metadata("relative_residual"); };
    std::set<double> residuals;
    for (const auto& side : values_of(residual)) {
      for (const std::string& text : side) {
        double value = 0;
        std::from_chars(text.data(), text.data() + text.size(), value);
        // Below the default tolerance, how far a solve overshoots is luck.
        if (value > 0) residuals.insert(std::max(value, 1e-8));
      }
    }
    if (!residuals.empty() && *residuals.rbegin() > 100 * *residuals.begin())
      must_agree("residuals", residual);
  }

  /// The digest knows one matrix under two names, and two under one. Older profiles have none.
  void compare_inputs() {
    const auto digest = [](const ComparedRun& run) { return run.metadata("input_digest"); };
    const bool all_have_digests =
        names_where([&](const ComparedRun& run) { return digest(run).empty(); }).empty();
    const bool digests_vary = varies(values_of(digest));
    if (all_have_digests && !digests_vary) return;
    const auto name = [](const ComparedRun& run) { return run.matrix_name(); };
    const auto size_in = [](const char* key) {
      return [key](const ComparedRun& run) {
        return run.metadata(key).empty() ? "" : run.metadata(key) + ' ' + key;
      };
    };
    if (must_agree("inputs", name) || must_agree("inputs", size_in("rows")) ||
        must_agree("inputs", size_in("nonzeros"))) {
      return;
    }
    must_agree("inputs", [&](const ComparedRun& run) {
      return digest(run).empty() ? "" : "digest " + digest(run);
    });
  }

  /// The count is of the threads that happened to be seen, so it may be off by one among repeats.
  void compare_threads() {
    Sides<std::vector<double>> counts;
    for (const std::size_t side : {0, 1}) {
      for (const ComparedRun& run : sides_[side]) {
        if (run.whole && run.whole->most.threads > 0)
          counts[side].push_back(static_cast<double>(run.whole->most.threads));
      }
    }
    const auto threads = [](const ComparedRun& run) {
      return run.whole && run.whole->most.threads > 0 ? std::to_string(run.whole->most.threads)
                                                      : "";
    };
    const Values values = values_of(threads);
    if (!varies(values)) return;
    bool is_real = values[0].size() == 1 && values[1].size() == 1;
    const double usual = median_or_zero(counts[counts[0].empty() ? 1 : 0]);
    for (const auto& side : counts) {
      for (const double count : side) is_real |= count > usual + 1 || count < usual - 1;
    }
    is_real ? must_agree("numbers of threads", threads) : differ("numbers of threads", threads);
  }

  void compare_ranks() {
    const auto recorded = [](const ComparedRun& run) {
      return run.of_sections([](const Section& section) { return std::to_string(section.ranks); });
    };
    const auto launched = [](const ComparedRun& run) {
      return run.whole && run.whole->most.ranks > 0 ? std::to_string(run.whole->most.ranks) : "";
    };
    if (!must_agree("numbers of ranks", recorded)) must_agree("numbers of ranks", launched);

    const Values lowest_ranks = values_of([](const ComparedRun& run) -> std::string {
      const auto& executors = run.profile->executors;
      const auto lowest = std::min_element(
          executors.begin(), executors.end(),
          [](const auto& left, const auto& right) { return left.rank < right.rank; });
      return lowest == executors.end() ? "" : std::to_string(lowest->rank);
    });
    if (lowest_ranks[0].size() <= 1 && lowest_ranks[1].size() <= 1) return;
    result_.warnings.emplace_back(
        "Profiles of different ranks are taken for repeated runs. Join each run's ranks first, "
        "with `laptime report rank*.json --output run.json`.");
    result_.obstacles.emplace_back("ranks are taken for repeated runs");
  }

  void compare_executors() {
    must_agree("devices", [](const ComparedRun& run) {
      return run.of_sections([](const Section& section) { return section.summary.device; });
    });
    differ("executors", [](const ComparedRun& run) {
      return run.of_sections([](const Section& section) { return section.summary.label; });
    });
    // Recording them slows every launch, and frees Kokkos of its fences.
    must_agree("recordings", [](const ComparedRun& run) {
      const bool with = std::any_of(run.sections->begin(), run.sections->end(), has_kernels);
      return with ? "with kernels" : "without kernels";
    });
    const auto clocks = [](const ComparedRun& run) {
      return run.of_sections([](const Section& section) {
        return section.has_both_clocks() ? "host with device on lanes" : section.clock();
      });
    };
    if (must_agree("clocks", clocks))
      result_.warnings.back() += " Host times are compared where a run has no device times.";
  }

  Sides<std::vector<ComparedRun>> sides_;
  Likeness result_;
};

}  // namespace

Likeness compare_circumstances(const ProfileSides& profiles, const Sides<Runs>& sections,
                               const DiffOptions& options) {
  return Circumstances(profiles, sections, options).compare();
}

}  // namespace laptime::detail
