#include "engine/incidents.hpp"

#include <fmt/format.h>

#include <laptime/profiling/options.hpp>

#include "engine/thread_copy.hpp"

namespace laptime::detail {
namespace {

const char* reason_unread(const ClockStatus& status) {
  switch (status.code) {
    case ClockStatus::Code::capturing:
      return "the stream is being captured into a graph";
    case ClockStatus::Code::declined:
      return status.reason;
    default:
      return "the device had not finished them";
  }
}

}  // namespace

void IncidentReport::NamedCount::add(const Incidents::Count& count, const CallTree::Figures& tree) {
  if (times == 0) first = tree.nodes[count.first].name;
  times += count.times;
}

void IncidentReport::add(const ThreadCopy& thread) {
  stray_pops_.add(thread.incidents.stray_pops, thread.tree);
  missing_pops_.add(thread.incidents.missing_pops, thread.tree);
  cut_short_.add(thread.incidents.cut_short, thread.tree);
  homeless_work_ += thread.incidents.homeless_work;
  open_at_reset_.add(thread.incidents.open_at_reset, thread.tree);
  spans_.merge(thread.span_losses);
  const CallTree::LimitsPassed& limits = thread.tree.limits_passed;
  limits_.depth |= limits.depth;
  limits_.regions |= limits.regions;
  limits_.name |= limits.name;
  limits_.counters |= limits.counters;
  limits_.memory |= limits.memory;
  if (thread.unread_spans > 0) unread_because_ = thread.unread_because;
  unread_ += thread.unread_spans;
}

std::vector<std::string> IncidentReport::warnings(bool has_read_device) const {
  std::vector<std::string> lines;
  const auto say_if = [&](bool happened, const char* sentence, const auto&... values) {
    if (happened) lines.push_back(fmt::vformat(sentence, fmt::make_format_args(values...)));
  };
  say_if(!spans_.failure.ok(), "Some calls have no device time: {}.",
         describe_failure(spans_.failure));
  say_if(!spans_.refusal.ok(), "Some calls have no device time: {}.", spans_.refusal.reason);
  say_if(
      unread_ > 0, "{} call(s) have no device time in this snapshot: {}.", unread_,
      has_read_device ? reason_unread(unread_because_) : "it was taken without asking the device");
  say_if(spans_.overflowed > 0, "{} call(s) have no device time: {} spans were already pending.",
         spans_.overflowed, limits::pending_spans_per_thread);
  say_if(spans_.impossible > 0,
         "{} call(s) have no device time: the runtime returned an impossible span.",
         spans_.impossible);
  say_if(stray_pops_.times > 0, "{} pop_region call(s) had no matching push and were ignored{}.",
         stray_pops_.times,
         stray_pops_.first.empty() ? "" : ", first inside \"" + stray_pops_.first + '"');
  say_if(missing_pops_.times > 0,
         "{} region(s), first \"{}\", were never popped and ended with their scope or thread.",
         missing_pops_.times, missing_pops_.first);
  say_if(cut_short_.times > 0,
         "{} region(s), first \"{}\", outlived the region around them and were cut short at its "
         "end. Use span() to time what does not nest.",
         cut_short_.times, cut_short_.first);
  say_if(homeless_work_ > 0,
         "{} add_work or count call(s) were outside any region and were ignored.", homeless_work_);
  say_if(open_at_reset_.times > 0,
         "{} region(s), first \"{}\", were open at the reset; those calls count from the reset on.",
         open_at_reset_.times, open_at_reset_.first);
  say_if(limits_.depth, "Regions deeper than the depth limit of {} count in their ancestor.",
         limits::region_depth);
  say_if(limits_.regions,
         "Regions past the limit of {} distinct regions on a thread count in their parent.",
         limits::regions_per_thread);
  say_if(limits_.name, "Names longer than the limit of {} bytes were cut.", limits::name_bytes);
  say_if(limits_.counters, "Counters past the limit of {} names on a thread were ignored.",
         limits::counters_per_thread);
  say_if(limits_.memory, "Memory ran out: some calls are untimed, or count in their parent.");
  return lines;
}

}  // namespace laptime::detail
