#include "formats/html/page_data.hpp"

#include "formats/html/page_json.hpp"
#include "formats/html/region_data.hpp"
#include "model/answer.hpp"
#include "model/findings.hpp"
#include "model/lanes.hpp"
#include "model/legend.hpp"
#include "model/open_regions.hpp"
#include "model/rank_spread.hpp"
#include "model/rates.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail::page {
namespace {

/// `spread` is null where it is not known.
std::string total_json(const Section& section, const Total& total, const RankSpread* spread) {
  Object object;
  object.duration("total", total.ms);
  object.flag("estimated", total.estimated);
  if (spread != nullptr && section.ranks > 1) {
    object.add("spread", spread_json(*spread, section.ranks));
  }
  return object.json();
}

std::string host_total_json(const Section& section, const ThreadGroup& group) {
  if (!section.on_device) return total_json(section, group.host_total, &group.spread);
  // A rank's rows do not tell what part of them the main thread ran.
  if (group.threads == ThreadGroup::Threads::main) {
    return total_json(section, group.host_total, nullptr);
  }
  const RankSpread spread =
      spread_over_ranks(section, outermost_rows(section, group), RankFigure::host);
  return total_json(section, group.host_total, &spread);
}

std::string group_json(const Section& section, const ThreadGroup& group) {
  Object object;
  object.add("firstRow", fmt::format("{}", group.first_row));
  object.add("endRow", fmt::format("{}", group.end_row));
  if (group.threads == ThreadGroup::Threads::workers)
    object.add("heading", text("On worker threads"));
  object.add("host", host_total_json(section, group));
  if (section.on_device) object.add("device", total_json(section, group.total, &group.spread));
  object.add("lanes", json_list(group.lane_totals, [&](const auto& lane) {
               return fmt::format(R"({{"name":{},"device":{}}})", text(lane.first),
                                  total_json(section, lane.second, nullptr));
             }));
  return object.json();
}

/// The notes for the clock that is not the section's own. The marks mean the same on both.
std::vector<std::string> other_clock_legend(const Section& section,
                                            const std::vector<std::string>& own_legend) {
  std::vector<std::string> notes;
  if (section.on_device) {
    for (const ThreadGroup& group : section.groups) {
      notes.push_back(fmt::format("Share: of the {} of {} in all outermost regions{}.",
                                  format_total(group.host_total), describe_time(group, "host"),
                                  section.sums_threads() ? ", summed over threads" : ""));
    }
    notes.emplace_back("No rates: the host only queues the work and waits for it.");
  } else {
    notes.emplace_back("Share: of the device time of the region's lane. Only lanes have one.");
  }
  for (const std::string& note : own_legend) {
    if (note.find_first_of("~?*=[") == 0) notes.push_back(note);
  }
  return notes;
}

std::string legends_json(const Section& section) {
  const std::vector<std::string> own = legend(section);
  Object object;
  object.add(section.clock(), json_list(own, text));
  object.add(section.on_device ? "host" : "device",
             json_list(other_clock_legend(section, own), text));
  return object.json();
}

/// The measured limits of the section's own rows, in GB/s and GFLOP/s.
std::string peaks_json(const Section& section) {
  const HardwareLimits hardware = hardware_of(section, section.on_device);
  Object object;
  for (const auto& [key, peak] : {std::pair{"memory", hardware.bandwidth_gbs},
                                  {"cache", hardware.cache_gbs},
                                  {"link", hardware.link_gbs},
                                  {"fp64", hardware.gflops.fp64},
                                  {"fp32", hardware.gflops.fp32}}) {
    if (peak > 0) object.figure(key, peak, format_number(peak));
  }
  return object.json();
}

std::string timer_json(const Section& section, const TimerSpans& timer) {
  Object object;
  object.count("calls", timer.calls);
  object.add("times", times_json(timer));
  if (section.ranks > 1) object.add("spread", spread_json(section.timer_spread, section.ranks));
  return object.json();
}

std::string span_json(const Section& section, const Region& span) {
  Object object;
  object.add("name", text(section.short_names.of(span.name)));
  object.add("fullName", text(span.name));
  object.count("calls", span.calls);
  if (span.open_calls > 0) object.count("open", span.open_calls);
  object.add("times", times_json(span.host));
  return object.json();
}

std::string run_json(const WholeRun& run) {
  Object object;
  object.add("heading", text(describe(run)));
  object.add("figures", json_list(figures_of(run), [](const auto& figure) {
               return fmt::format("[{},{}]", text(figure.first), text(figure.second));
             }));
  object.add("ending", text(run.ending));
  object.flag("endedBySignal", run.ended_by_signal);
  return object.json();
}

std::string section_json(const Section& section) {
  const ExecutorProfile& summary = section.summary;
  Object object;
  object.add("label", text(summary.label));
  object.add("heading", text(describe(section)));
  object.add("clock", text(section.clock()));
  object.add("groups", json_list(section.groups, [&](const ThreadGroup& group) {
               return group_json(section, group);
             }));
  if (summary.timer) object.add("timer", timer_json(section, *summary.timer));
  if (summary.overhead_ms > 0) object.duration("overhead", summary.overhead_ms);
  object.add("ranks", fmt::format("{}", section.ranks));
  object.add("peaks", peaks_json(section));
  object.add("lanes", json_list(describe_lanes(section), text));
  object.add("spans", json_list(summary.spans,
                                [&](const Region& span) { return span_json(section, span); }));
  object.add("warnings", json_list(summary.warnings, text));
  object.add("answer", json_list(answer(section), text));
  object.add("findings", json_list(findings(section), text));
  object.add("legends", legends_json(section));
  object.add("rows", rows_json(section));
  object.add("sums", sums_json(section, Shapes::apart));
  object.add("routines", sums_json(section, Shapes::summed));
  return object.json();
}

/// [key, value in brief, value in full].
std::string metadata_json(const std::string& key, const MetadataValue& value) {
  const auto* real = std::get_if<double>(&value.value());
  const std::string brief = real != nullptr ? fmt::format("{:.6g}", *real) : value.text();
  return fmt::format("[{},{},{}]", text(key), text(brief), text(value.text()));
}

}  // namespace

std::string profile_json(const Profile& profile, const std::vector<Section>& sections) {
  Object object;
  object.add("metadata", json_list(profile.metadata, [](const auto& entry) {
               return metadata_json(entry.first, entry.second);
             }));
  object.add("residuals", json_list(profile.residuals, [](const ResidualSample& sample) {
               return fmt::format("[{},{}]", number(sample.ms), number(sample.residual));
             }));
  if (const auto run = whole_run(profile)) object.add("run", run_json(*run));
  object.add("open", json_list(open_regions(profile, sections), text));
  object.add("sections", json_list(sections, section_json));
  return object.json();
}

}  // namespace laptime::detail::page
