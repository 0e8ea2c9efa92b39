#include "model/answer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/name_sums.hpp"
#include "model/rank_spread.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr double more_than_half = 0.5;
constexpr double mostly_itself = 0.9;  // Self time as a part of the total.

/// The rows of a group that are shares of one total.
struct Scope {
  const Section& section;
  const ThreadGroup& group;
  std::string lane;  ///< Empty for the executor's own rows.
  Total total;

  bool has(const Row& row) const {
    return row.times() != nullptr && (row.on_device ? row.region.lane : "") == lane;
  }

  std::string percent(double ms, const Times& times) const {
    return fmt::format("{}{:.0f}%{}", estimate_mark(times.estimated || total.estimated),
                       std::min(100 * ms / total.ms, 100.0), is_unbounded(times) ? "?" : "");
  }

  /// The subject of a sentence on more than half of the total. Shares over ranks are of their mean.
  std::string most(double ms, const Times& times) const {
    const char* whole = section.ranks > 1 ? "the mean" : "it";
    if (ms < 0.995 * total.ms) return fmt::format("Most of {}, {},", whole, percent(ms, times));
    const bool is_all = ms >= (1 - 1e-9) * total.ms && !times.estimated && !total.estimated;
    return is_all ? "All of it" : fmt::format("Nearly all of {}", whole);
  }
};

std::string describe_total(const Scope& scope) {
  const Section& section = scope.section;
  const bool is_lane = !scope.lane.empty();
  const std::string regions =
      is_lane ? fmt::format("Regions on the lane \"{:.60}\"", valid_utf8(scope.lane)) : "Regions";
  const std::string time = describe_time(scope.group, is_lane ? "device" : section.clock());
  const auto marked = [&](double ms) {
    return format_total({ms, scope.total.error_ms, scope.total.estimated});
  };
  if (section.ranks == 1) {
    return fmt::format("{} take {} of {}.", regions, marked(scope.total.ms), time);
  }
  if (is_lane) {
    return fmt::format("{} take a mean of {} of {} on each rank.", regions,
                       marked(scope.total.ms / static_cast<double>(section.ranks)), time);
  }
  const RankSpread& spread = scope.group.spread;
  return fmt::format("{} take at most {} of {} (rank {}{}), and a mean of {}.", regions,
                     marked(spread.max_ms), time, spread.slowest_rank,
                     section.earlier_ranks.count(spread.slowest_rank) > 0
                         ? ", which may be left from an earlier run"
                         : "",
                     marked(spread.mean_ms));
}

/// The innermost region that holds most of the time, unless it holds so nearly all that this is no
/// news.
std::string describe_phase(const Scope& scope) {
  constexpr double nearly_all = 0.98;
  const Row* phase = nullptr;
  for (std::size_t index = scope.group.first_row; index < scope.group.end_row; ++index) {
    const Row& row = scope.section.rows[index];
    if (scope.has(row) && row.times()->total_ms > more_than_half * scope.total.ms) phase = &row;
  }
  if (phase == nullptr || phase->times()->total_ms > nearly_all * scope.total.ms) return "";
  return fmt::format(" {} is inside {}.", scope.most(phase->times()->total_ms, *phase->times()),
                     scope.section.quoted_path(*phase));
}

/// With "itself" where the self time is well below the total.
std::string as_owner_of_self_time(const Scope& scope, const NameSum& name) {
  const bool has_much_inside = name.self_ms() < mostly_itself * name.sum.times()->total_ms;
  return scope.section.quoted_name(name.sum.region) + (has_much_inside ? " itself" : "");
}

std::string describe_hottest(const Scope& scope, const std::vector<NameSum>& names) {
  constexpr std::size_t most_named = 3;
  constexpr double worth_naming = 0.05;
  const NameSum& first = names[0];
  const auto share = [&](const NameSum& name) {
    return scope.percent(name.self_ms(), *name.sum.times());
  };
  if (first.self_ms() > more_than_half * scope.total.ms) {
    const std::uint64_t calls = first.sum.region.calls;
    std::string text = fmt::format(" {} is in {}", scope.most(first.self_ms(), *first.sum.times()),
                                   as_owner_of_self_time(scope, first));
    if (first.shapes > 1) return text + fmt::format(" ({} calls, {} shapes).", calls, first.shapes);
    return text + (calls > 1 ? fmt::format(" ({} calls).", calls) : ".");
  }
  std::size_t named = 1;
  while (named < std::min(names.size(), most_named) &&
         names[named].self_ms() >= worth_naming * scope.total.ms) {
    ++named;
  }
  std::string text = describe_phase(scope) +
                     (scope.section.ranks > 1 ? " On average the hottest " : " The hottest ") +
                     (named > 1 ? "are " : "is ");
  for (std::size_t index = 0; index < named; ++index) {
    if (index > 0) text += index + 1 < named ? ", " : " and ";
    text += fmt::format("{} ({})", as_owner_of_self_time(scope, names[index]), share(names[index]));
  }
  return text + '.';
}

/// The mean hides what holds up a rank that is far above it.
std::string describe_slowest_rank(const Scope& scope, const std::vector<NameSum>& names) {
  constexpr double far_above = 0.2;
  const Section& section = scope.section;
  const RankSpread& spread = scope.group.spread;
  if (!scope.lane.empty() || spread.imbalance() < far_above || !section.earlier_ranks.empty())
    return "";
  const std::vector<double> self = self_times_on_rank(section, spread.slowest_rank);
  const Row* hottest = nullptr;
  double hottest_ms = 0;
  for (const NameSum& name : names) {
    double ms = 0;
    for (const Row* row : name.rows)
      ms += self[static_cast<std::size_t>(row - section.rows.data())];
    if (!scope.has(name.sum) || ms <= hottest_ms) continue;
    hottest = &name.sum;
    hottest_ms = ms;
  }
  if (hottest == nullptr) return "";
  const Scope on_rank{
      section, scope.group, "", {spread.max_ms, spread.error_ms, scope.total.estimated}};
  return fmt::format(" On rank {} the hottest is {} ({}).", spread.slowest_rank,
                     section.quoted_name(hottest->region),
                     on_rank.percent(hottest_ms, *hottest->times()));
}

std::string describe_rates(const Rates& rates, const char* mark, const HardwareLimits& hardware) {
  const char* limit = limit_in_words(rates.limit);
  const char* doubt = hardware.unsteady_low_gbs > 0 ? " (the probe was unsteady)" : "";
  if (rates.has_share()) {
    return fmt::format("{0}{1}, {0}{2} of the {3}{4}{5}", mark, describe_rate(rates),
                       describe_share(rates), limit, doubt,
                       rates.limit == Rates::Limit::memory && rates.may_fit_cache
                           ? ", though its data may fit in the cache"
                           : "");
  }
  if (rates.beats_peak) {
    return fmt::format("{}{}, more than the measured {} of {}{}", mark, describe_rate(rates), limit,
                       describe_peak(rates), doubt);
  }
  std::string text;
  if (rates.gbs > 0) text += fmt::format("{}{} GB/s", mark, format_number(rates.gbs));
  if (rates.gbs > 0 && rates.gflops > 0) text += " and ";
  if (rates.gflops > 0) text += fmt::format("{}{} GFLOP/s", mark, format_number(rates.gflops));
  if (rates.limit == Rates::Limit::per_thread)
    return text + " on each thread, which has no limit of its own";
  return text + (rates.limit == Rates::Limit::cache
                     ? " from the cache, whose bandwidth was not measured"
                     : ", and its limit is not known");
}

/// What follows the name in a sentence on how far it is from its limit.
std::string describe_distance(const Section& section, const Row& row) {
  const Region& region = row.region;
  if (!row.on_device && region.wait_ms > more_than_half * region.host.total_ms) {
    return "spends most of its time waiting";
  }
  if (region.bytes <= 0 && region.flops <= 0) {
    return "declares no bytes or flops, so its limit is not known";
  }
  if (!row.rates) return "has no rates that could be set against a limit";
  if (row.near_resolution) return "is too short for the clock to give it a rate";
  const Times& times = *row.times();
  return fmt::format(
      "reaches {}{}",
      describe_rates(*row.rates, estimate_mark(times.estimated), section.summary.hardware),
      times.self_ms < mostly_itself * times.total_ms ? " (with the regions inside it)" : "");
}

/// Such a name's rates say nothing of its self time, which is what made it the hottest.
bool only_inherits_work(const Section& section, const NameSum& name) {
  constexpr double rounding = 1e-9;
  std::vector<double> inside(section.rows.size());
  for (const Row& row : section.rows) {
    if (row.depth > 0) inside[row.parent] += row.region.bytes + row.region.flops;
  }
  return name.sum.region.bytes + name.sum.region.flops > 0 &&
         std::all_of(name.rows.begin(), name.rows.end(), [&](const Row* row) {
           const auto index = static_cast<std::size_t>(row - section.rows.data());
           return row->region.bytes + row->region.flops <= (1 + rounding) * inside[index];
         });
}

/// Where a name's shapes or paths have different limits, the longest one speaks for it.
std::string describe_limit_of(const Section& section, const NameSum& name,
                              const std::string& subject) {
  if (only_inherits_work(section, name)) {
    return fmt::format(" {} declares no work of its own, so its limit is not known.", subject);
  }
  const auto total_ms = [](const Row* row) {
    return row->times() != nullptr ? row->times()->total_ms : 0;
  };
  const Row& longest = **std::max_element(
      name.rows.begin(), name.rows.end(),
      [&](const Row* left, const Row* right) { return total_ms(left) < total_ms(right); });
  const auto has_peak = [](const Row& row) { return row.rates && row.rates->peak > 0; };
  if (has_peak(name.sum) || !has_peak(longest)) {
    return fmt::format(" {} {}.", subject, describe_distance(section, name.sum));
  }
  return fmt::format(" {} takes longest as {}, which {}.", subject, section.quoted_path(longest),
                     describe_distance(section, longest));
}

/// Regions without a device time are in no share of it, however long the host spends in them.
std::string describe_host_only(const Section& section, const ThreadGroup& group) {
  constexpr double worth_saying = 0.2;
  std::vector<const Row*> rows;
  std::vector<bool> is_inside_one(section.rows.size());
  Total total;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    const bool is_inner = row.depth > 0 && is_inside_one[row.parent];
    is_inside_one[index] = is_inner || (!row.region.device && !row.device_sum);
    if (is_inner || !is_inside_one[index]) continue;
    rows.push_back(&row);
    total.add(row.region.host);
  }
  if (total.ms <= worth_saying * std::max(group.total.ms, group.host_total.ms)) return "";
  const Row* longest = *std::max_element(rows.begin(), rows.end(), [](auto* left, auto* right) {
    return left->region.host.total_ms < right->region.host.total_ms;
  });
  total.ms /= static_cast<double>(section.ranks);
  return fmt::format(" Regions with no device time take the host {}{}, {} the longest.",
                     section.ranks > 1 ? "a mean of " : "", format_total(total),
                     section.quoted_path(*longest));
}

std::string paragraph(const Scope& scope, const std::vector<NameSum>& all_names) {
  constexpr std::size_t most_needed = 3;
  std::vector<NameSum> names;
  for (const NameSum& name : all_names) {
    if (names.size() < most_needed && scope.has(name.sum)) names.push_back(name);
  }
  std::string text = describe_total(scope);
  if (names.empty() || names[0].self_ms() <= 0) return text;
  const bool is_only_one_named = names[0].self_ms() > more_than_half * scope.total.ms;
  const std::string subject =
      is_only_one_named ? "It" : scope.section.quoted_name(names[0].sum.region);
  return text + describe_hottest(scope, names) +
         describe_limit_of(scope.section, names[0], subject) +
         describe_slowest_rank(scope, all_names);
}

}  // namespace

std::vector<std::string> answer(const Section& section) {
  std::vector<std::vector<NameSum>> names_by_group;
  names_by_group.reserve(section.groups.size());
  for (const ThreadGroup& group : section.groups) {
    names_by_group.push_back(sum_by_name(section, group, Shapes::summed));
  }
  return answer(section, names_by_group);
}

std::vector<std::string> answer(const Section& section,
                                const std::vector<std::vector<NameSum>>& names_by_group) {
  constexpr double part_that_matters = 0.1;
  std::vector<std::string> paragraphs;
  for (std::size_t index = 0; index < section.groups.size(); ++index) {
    const ThreadGroup& group = section.groups[index];
    if (group.total.ms < part_that_matters * section.all.total.ms &&
        group.threads == ThreadGroup::Threads::workers) {
      continue;
    }
    const std::vector<NameSum>& names = names_by_group[index];
    if (group.total.ms > 0) {
      paragraphs.push_back(paragraph({section, group, "", group.total}, names));
      if (section.on_device) paragraphs.back() += describe_host_only(section, group);
    }
    const auto busiest = std::max_element(
        group.lane_totals.begin(), group.lane_totals.end(),
        [](const auto& left, const auto& right) { return left.second.ms < right.second.ms; });
    if (busiest != group.lane_totals.end() &&
        busiest->second.ms > part_that_matters * group.total.ms) {
      paragraphs.push_back(paragraph({section, group, busiest->first, busiest->second}, names));
    }
  }
  return paragraphs;
}

}  // namespace laptime::detail
