#include "formats/text/section_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/text/side_tables.hpp"
#include "formats/written_text.hpp"
#include "model/answer.hpp"
#include "model/findings.hpp"
#include "model/lanes.hpp"
#include "model/legend.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// The first `most` texts, each of bounded length unless all are wanted.
std::vector<std::string> first_of(std::vector<std::string> texts, std::size_t most,
                                  const char* kind) {
  constexpr std::size_t longest = 280;
  if (most == Detail::all) return texts;
  if (texts.size() > most + 1) {
    texts[most] = fmt::format("And {} more {}.", texts.size() - most, kind);
    texts.resize(most + 1);
  }
  for (std::string& text : texts) {
    if (text.size() > longest) text = fmt::format("{:.{}}...", valid_utf8(text), longest);
  }
  return texts;
}

std::vector<const Row*> listed_rows(const Trees& trees) {
  std::vector<const Row*> rows;
  for (const std::vector<TreeLine>& lines : trees) {
    for (const TreeLine& line : lines) {
      if (!line.is_folded) rows.push_back(line.rows[0]);
    }
  }
  return rows;
}

/// Such as "Solver<...>::apply = Solver<double, int>::apply". Lost blanks are not worth a line.
std::vector<std::string> full_names(const Section& section,
                                    const std::vector<const Region*>& regions, bool with_kernels) {
  std::vector<std::string> lines;
  std::set<std::string_view> listed;
  const auto add = [&](const std::string& full) {
    const std::string name = section.short_names.of(full);
    if (name != without_outer_blanks(full) && listed.insert(full).second) {
      lines.push_back(fmt::format("{} = {}", name, full));
    }
  };
  for (const Region* region : regions) {
    add(region->name);
    if (!with_kernels) continue;
    for (const KernelTimes& kernel : region->kernels) add(kernel.name);
  }
  return lines;
}

void write_name_grid(Page& page, const ThreadGroup& group, const Grid& grid) {
  if (!grid.has_rows()) return;
  if (group.threads == ThreadGroup::Threads::workers) page.paragraph("Names on worker threads:");
  page.table(grid);
}

std::string no_match(const ReportOptions& options) {
  return fmt::format("No region matches \"{}\".", options.filter);
}

}  // namespace

SectionReport::SectionReport(const Section& section, const ReportOptions& options)
    : section_(section), options_(options), findings_(findings(section)) {
  // A filter may ask for one shape.
  const Shapes shapes = options.filter.empty() ? Shapes::summed : Shapes::apart;
  for (const ThreadGroup& group : section.groups) {
    names_.push_back(chosen_names(section, group, options, shapes));
  }
  // The answer is about all regions. Summing them is costly, so it is not done a second time.
  const bool has_all_names = options.filter.empty() && !options.least_share;
  answer_ = has_all_names ? answer(section, names_) : answer(section);
}

/// True of a tree that is taken in at a glance, in which no name has two rows.
bool SectionReport::names_add_nothing() const {
  constexpr std::size_t at_a_glance = 8;
  std::size_t names = 0;
  for (const std::vector<NameSum>& of_group : names_) names += of_group.size();
  return !options_.top && names == section_.rows.size() && names <= at_a_glance;
}

void SectionReport::write_opening(Page& page, const Detail& detail) const {
  page.heading(describe(section_, detail.has_every_table ? Ranks::summed : Ranks::compared));
  if (section_.is_empty()) page.paragraph("No regions were recorded.");
  for (const std::string& paragraph : answer_) page.paragraph(paragraph);
  for (const std::string& finding : findings_) page.paragraph(finding);
}

/// They come last, where a terminal leaves them in view.
void SectionReport::write_warnings(Page& page, const Detail& detail) const {
  std::vector<std::string> warnings;
  for (const std::string& warning : section_.summary.warnings)
    warnings.push_back("Warning: " + warning);
  page.list(first_of(std::move(warnings), detail.entries, "warnings"));
}

std::size_t SectionReport::listed_names(const std::vector<NameSum>& names,
                                        const Detail& detail) const {
  if (names_add_nothing()) return 0;
  if (options_.top) return std::min(*options_.top, names.size());
  // One name takes no more room than a line that stands for it.
  return names.size() - 1 == detail.names ? names.size() : std::min(detail.names, names.size());
}

/// How many names are worth a line where there is a limit on lines.
std::size_t SectionReport::hot_names(std::size_t fewest, std::size_t most) const {
  if (!options_.filter.empty()) return most;
  const auto is_hot = [](const NameSum& name) { return name.self_ms() >= 0.01 * name.base.ms; };
  std::size_t hot = 0;
  for (const std::vector<NameSum>& names : names_) {
    hot =
        std::max(hot, static_cast<std::size_t>(std::count_if(names.begin(), names.end(), is_hot)));
  }
  return std::clamp(hot, fewest, most);
}

void SectionReport::write_names(Page& page, const Detail& detail) const {
  if (names_add_nothing()) return;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const std::vector<NameSum>& names = names_[index];
    write_name_grid(page, section_.groups[index],
                    name_grid(section_, names, listed_names(names, detail), true));
  }
}

void SectionReport::write_tables(Page& page, const Detail& detail, const Trees& trees) const {
  const bool has_ranks = section_.ranks > 1;
  if (detail.has_every_table) {
    if (has_ranks) write_per_rank(page, section_, trees);
    write_totals(page, section_, trees, Columns::all);
  } else if (has_ranks) {
    write_rank_summary(page, section_, trees);
  } else {
    write_totals(page, section_, trees, Columns::those_that_fit);
  }
  page.list(first_of(describe_lanes(section_), detail.entries, "lanes"));
  if (detail.has_every_table) write_per_call(page, section_, trees);
  write_device_use(page, section_, listed_rows(trees), detail.entries);
  write_kernels(page, section_, listed_rows(trees), detail.names);
  write_counters(page, section_, listed_rows(trees), detail.entries);
  write_spans(page, section_, detail.entries);
  write_timer(page, section_);
}

std::vector<std::string> SectionReport::notes(const Detail& detail, const Trees& trees) const {
  std::vector<std::string> notes;
  if (detail.has_notes && !section_.is_empty()) {
    if (!names_add_nothing()) {
      notes.push_back(
          fmt::format("Name: {} time over all its {}paths, recursion counted once. Self leaves out "
                      "the regions inside.",
                      section_.has_both_clocks() ? "own" : section_.clock(),
                      options_.filter.empty() ? "" : "matching "));
    }
    if (section_.ranks > 1 && !names_add_nothing()) {
      notes.emplace_back(
          "Max and Mean are over the ranks. A name's Self is the mean; Calls are summed.");
    }
    std::vector<const Row*> shown = listed_rows(trees);
    for (const std::vector<NameSum>& names : names_) {
      for (std::size_t index = 0; index < listed_names(names, detail); ++index) {
        shown.push_back(&names[index].sum);
      }
    }
    for (std::string& note : legend(section_, shown)) notes.push_back(std::move(note));
  }
  const std::size_t listed = listed_rows(trees).size();
  if (listed < section_.rows.size()) {
    notes.push_back(
        fmt::format("{} of {} regions are listed; (+n) counts those inside. laptime report --all "
                    "lists everything.",
                    listed, section_.rows.size()));
  } else if (!detail.has_every_table) {
    notes.emplace_back("laptime report --all adds the times of single calls, and any full names.");
  }
  return notes;
}

void SectionReport::write(Page& page, const Detail& detail) const {
  write_opening(page, detail);
  write_body(page, detail);
  write_warnings(page, detail);
}

void SectionReport::write_body(Page& page, const Detail& detail) const {
  const Trees trees =
      fold(section_, {options_.filter, options_.levels, options_.least_share, detail.rows});
  const std::vector<const Row*> rows = listed_rows(trees);
  const auto is_empty = [](const std::vector<TreeLine>& lines) { return lines.empty(); };
  if (!options_.filter.empty() && std::all_of(trees.begin(), trees.end(), is_empty)) {
    return page.paragraph(no_match(options_));
  }
  write_names(page, detail);
  write_tables(page, detail, trees);
  page.list(notes(detail, trees));
  if (!detail.has_every_table) return;
  std::vector<const Region*> regions;
  for (const Row* row : rows) regions.push_back(&row->region);
  for (const Region& span : section_.summary.spans) regions.push_back(&span);
  page.list(full_names(section_, regions, true), "Full names:");
}

std::size_t SectionReport::lines_of(const Detail& detail) const {
  return lines_written_by([&](std::ostream& out) {
    Page page(out, Page::Style::terminal);
    write(page, detail);
  });
}

/// By bisection. `detail` must fit as it is.
Detail SectionReport::with_most_rows(Detail detail, std::size_t lines) const {
  for (std::size_t step = 64; step > 0; step /= 2) {
    Detail more = detail;
    more.rows = detail.rows.value_or(0) + step;
    if (lines_of(more) <= lines) detail = more;
  }
  return detail;
}

Detail SectionReport::detail_for(std::size_t lines) const {
  constexpr std::size_t few_names = 5, many_entries = 5, fewest_rows = 10;
  const std::size_t many_names = hot_names(few_names, 15);
  // The names that were asked for take nothing from the tree.
  if (options_.top > many_names) {
    for (const std::vector<NameSum>& names : names_) {
      lines += std::clamp(names.size(), many_names, options_.top.value_or(many_names)) - many_names;
    }
  }
  const Trees whole = fold(section_, {options_.filter, options_.levels, options_.least_share, {}});
  if (listed_rows(whole).size() < lines) {
    for (const Detail& unfolded : {Detail{true, many_names, {}}, Detail{false, many_names, {}},
                                   Detail{false, many_names, {}, many_entries},
                                   Detail{false, few_names, {}, many_entries}}) {
      if (lines_of(unfolded) <= lines) return unfolded;
    }
  }
  // A least share says itself where to fold.
  if (options_.least_share) return {false, many_names, {}, many_entries};
  const Detail least{false, 3, 1, 1, false};
  for (const Detail& folded : {Detail{false, many_names, fewest_rows, many_entries},
                               Detail{false, few_names, fewest_rows / 2, 2}, least}) {
    if (lines_of(folded) <= lines) return with_most_rows(folded, lines);
  }
  return least;
}

void write_names_only(Page& page, const Section& section, const ReportOptions& options) {
  std::vector<const Region*> regions;
  for (const ThreadGroup& group : section.groups) {
    const std::vector<NameSum> names = chosen_names(section, group, options, Shapes::apart);
    const std::size_t most = std::min(options.top.value_or(names.size()), names.size());
    write_name_grid(page, group, name_grid(section, names, most, false));
    for (std::size_t index = 0; index < most; ++index)
      regions.push_back(&names[index].rows[0]->region);
  }
  if (regions.empty()) {
    page.paragraph(options.filter.empty() ? "There are no names to list." : no_match(options));
  }
  if (!options.most_lines) page.list(full_names(section, regions, false), "Full names:");
}

}  // namespace laptime::detail
