#include "formats/text/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/formats.hpp"
#include "formats/text/section_report.hpp"
#include "formats/written_text.hpp"
#include "model/open_regions.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

std::string run_sentence(const WholeRun& run) {
  std::string text = describe(run);
  const char* separator = ": ";
  for (const auto& [name, figure] : figures_of(run)) {
    text += std::exchange(separator, ", ");
    text += name == "threads" ? fmt::format("{} thread{}", figure, figure == "1" ? "" : "s")
                              : fmt::format("{} {}", name, figure);
  }
  return text + (run.ending.empty() ? "." : ". " + run.ending);
}

/// A report with a limit on its lines gives each entry one at most.
std::vector<std::string> metadata_lines(const Profile& profile, const ReportOptions& options) {
  constexpr std::size_t most_entries = 12;
  constexpr std::size_t longest_line = 96;
  std::vector<std::string> lines;
  if (!options.with_metadata) return lines;
  for (const auto& [key, value] : profile.metadata) {
    if (options.most_lines && lines.size() == most_entries &&
        profile.metadata.size() > most_entries + 1) {
      lines.push_back(fmt::format("and {} more", profile.metadata.size() - most_entries));
      break;
    }
    std::string line = fmt::format("{:<10} {}", printable(key) + ':', printable(value.text()));
    if (options.most_lines && line.size() > longest_line) {
      line = fmt::format("{:.{}}...", line, longest_line);
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

/// What belongs to the whole profile, and stands before and after its sections.
struct Surroundings {
  std::vector<std::string> open;
  std::optional<WholeRun> run;
  std::vector<std::string> metadata;

  void write_start(Page& page) const {
    page.list(open, "Open regions:");
    if (run) page.paragraph(run_sentence(*run));
  }

  /// With the blank lines around the sections.
  std::size_t lines() const {
    const auto write = [&](std::ostream& out) {
      Page page(out, Page::Style::terminal);
      write_start(page);
      page.paragraph("-");
      page.list(metadata);
    };
    return lines_written_by(write) - 1;
  }
};

}  // namespace

void write_report(std::ostream& out, const Profile& profile, const ReportOptions& options) {
  const std::vector<Section> sections = make_sections(profile);
  Page page(out, options.as_markdown ? Page::Style::markdown : Page::Style::terminal);
  if (options.names_only && !sections.empty()) {
    for (const Section& section : sections) {
      if (sections.size() > 1) page.heading(describe(section, Ranks::compared));
      write_names_only(page, section, options);
    }
    return;
  }
  const Surroundings around{open_regions(profile, sections), whole_run(profile),
                            metadata_lines(profile, options)};
  around.write_start(page);
  if (sections.empty()) page.paragraph("No executors were profiled.");
  for (const Section& section : sections) {
    const SectionReport report(section, options);
    const std::optional<std::size_t>& most = options.most_lines;
    report.write(page,
                 most ? report.detail_for(*most - std::min(around.lines(), *most)) : Detail{});
  }
  page.list(around.metadata);
}

void write_table(std::ostream& out, const Profile& profile) { write_report(out, profile, {}); }

}  // namespace laptime::detail
