#include "runtime/saving/saved_report.hpp"

#include <algorithm>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/complain.hpp"

namespace laptime::detail {
namespace {

using Kind = Occasion::Kind;

bool has_recorded(const ExecutorProfile& executor) {
  return !executor.regions.empty() || executor.timer || !executor.timeline.empty();
}

/// The regions matter more than the timeline, and take far less memory.
ExecutorProfile last_snapshot(ProfilerState& profiler) {
  try {
    return profiler.snapshot({});
  } catch (const std::bad_alloc&) {
    ExecutorProfile executor = profiler.snapshot({false, true, {}, nullptr});
    executor.warnings.emplace_back("Memory ran out, so the timeline is missing.");
    return executor;
  }
}

}  // namespace

SavedReport::SavedReport(const AutosaveOptions& options, const char* subject, std::string& problems)
    : options_(options), subject_(subject), saves_at_intervals_(options.interval_seconds > 0) {
  for (const std::string& entry : options.files) {
    // Twice the same name would make the report compete with itself.
    if (&entry != &*std::find(options.files.begin(), options.files.end(), entry)) continue;
    try {
      destinations_.emplace_back(entry, options.exact_names);
    } catch (const std::runtime_error& error) {
      problems.append(problems.empty() ? "" : "; ").append(error.what());
    }
  }
}

void SavedReport::claim_names() {
  if (has_names_ || has_ended_) return;
  launch_ = Launch::from_environment();
  for (Destination& destination : destinations_) destination.claim();
  has_names_ = true;
}

bool SavedReport::needs_timeline() const noexcept {
  return std::any_of(destinations_.begin(), destinations_.end(),
                     [](const Destination& destination) { return destination.is_trace(); });
}

void SavedReport::enlist(const std::shared_ptr<ProfilerState>& profiler) {
  const Runtime::Change change;
  living_.try_emplace(profiler.get(),
                      std::make_shared<Enlisted>(Enlisted{profiler, enlisted_so_far_++, {}}));
}

void SavedReport::set_metadata(std::map<std::string, MetadataValue> metadata) {
  const Runtime::Change change;
  metadata_.swap(metadata);
}

std::vector<std::shared_ptr<SavedReport::Enlisted>> SavedReport::enlisted() const {
  std::vector<std::shared_ptr<Enlisted>> all;
  for (const auto& [key, one] : living_) all.push_back(one);
  std::sort(all.begin(), all.end(),
            [](const auto& left, const auto& right) { return left->order < right->order; });
  return all;
}

void SavedReport::retire(ProfilerState& profiler) noexcept {
  if (const Runtime::Change change; living_.count(&profiler) == 0) return;
  try {
    std::optional<ExecutorProfile> executor;
    if (!has_ended_) {
      profiler.read_pending();
      executor = last_snapshot(profiler);
    }
    // In one step, so that a save finds the profiler either among the living or in the totals.
    const Runtime::Change change;
    living_.erase(&profiler);
    if (executor) retired_.add(*executor);
  } catch (const std::exception&) {
    const Runtime::Change change;
    living_.erase(&profiler);
    has_lost_regions_ = true;
  }
}

void SavedReport::read_devices(bool streams_may_be_gone) noexcept try {
  std::vector<std::shared_ptr<Enlisted>> living;
  if (const Runtime::Change change; !has_ended_) living = enlisted();
  for (const auto& one : living) {
    if (streams_may_be_gone) one->profiler->forget_stream();
    one->profiler->read_pending(Saver::patience());
  }
} catch (const std::bad_alloc&) {
  // The report says how many spans were not read.
}

Profile SavedReport::gather(const Occasion& occasion, bool with_timelines) {
  if (has_lost_regions_) throw Error("memory ran out while an executor's regions were being kept");
  Profile profile;
  LabelTotals totals;
  std::vector<std::shared_ptr<Enlisted>> living;
  {
    const Runtime::Change change;
    profile.metadata = metadata_;
    totals = retired_.copy(with_timelines);
    living = enlisted();
  }
  for (const auto& one : living) {
    totals.add(one->profiler->snapshot({with_timelines, occasion.has_read_device, occasion.patience,
                                        occasion.is_on_saving_thread ? &one->earlier : nullptr}));
  }
  for (ExecutorProfile& executor : std::move(totals).merged()) {
    if (executor.label == process_label && !has_recorded(executor)) continue;
    profile.executors.push_back(std::move(executor));
  }
  Runtime::instance().describe_process(profile, launch_, occasion.ended);
  return profile;
}

/// A timeline can take seconds and much memory, and neither may be left at the end. So a first pass
/// saves the regions alone, and a second one follows only where there is a timeline.
bool SavedReport::write(const Occasion& occasion, bool with_timelines) {
  const Profile profile = gather(occasion, with_timelines);
  const auto& executors = profile.executors;
  const bool has_timeline = std::any_of(executors.begin(), executors.end(), [](const auto& one) {
    return !one.timeline.empty() || one.timeline.dropped > 0;
  });
  const bool is_empty = std::none_of(executors.begin(), executors.end(), has_recorded);
  bool is_complete = true;
  for (const Destination& destination : destinations_) {
    const bool needs_second_pass =
        destination.is_trace() || (destination.holds_timeline() && destination.is_stream());
    const bool is_due = with_timelines
                            ? needs_second_pass || (destination.holds_timeline() && has_timeline)
                            : !needs_second_pass;
    if (!is_due || (occasion.kind == Kind::interval && destination.is_stream())) continue;
    if (is_empty && (is_inherited_ || !destination.is_owned())) continue;
    try {
      destination.save(profile);
    } catch (const std::exception& error) {
      complain_once(error, occasion);
      is_complete = false;
    }
  }
  return is_complete;
}

bool SavedReport::save(const Occasion& occasion) noexcept {
  const KeptCallerState kept;
  // A thread that a signal has stopped in mid-save will never write, so it need not be waited for.
  const Lock::Reading saving(saving_lock_, {Patience{}.until, occasion.patience.is_stopped});
  if (!has_names_ || has_ended_) return false;
  if (occasion.kind == Kind::interval && !saves_at_intervals_) return false;
  const bool any_holds_timeline =
      std::any_of(destinations_.begin(), destinations_.end(),
                  [](const Destination& destination) { return destination.holds_timeline(); });
  bool is_complete = false;
  try {
    Occasion timed = occasion;
    timed.patience.until = Saver::patience().until;
    is_complete = write(timed, false);
    if (occasion.kind != Kind::interval && any_holds_timeline) is_complete &= write(timed, true);
  } catch (const std::exception& error) {
    complain_once(error, occasion);
    is_complete = false;
  }
  if (occasion.kind == Kind::end) has_ended_ = true;
  return is_complete;
}

/// A full disk would otherwise fill the job's log with a line for each interval.
void SavedReport::complain_once(const std::exception& error, const Occasion& occasion) noexcept {
  if (occasion.kind == Kind::interval && has_complained_.exchange(true)) return;
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  complain(subject_, lacks_memory ? "there is not enough memory to save the report" : error.what());
}

void SavedReport::stop_intervals() noexcept {
  saves_at_intervals_ = false;
  const std::lock_guard wait(saving_lock_);
}

void SavedReport::stop() noexcept {
  has_ended_ = true;
  const std::lock_guard wait(saving_lock_);
}

void SavedReport::restart_in_child() noexcept {
  new (&saving_lock_) Lock;
  is_inherited_ = true;
  has_names_ = false;
  has_lost_regions_ = has_complained_ = false;
  if (options_.exact_names) has_ended_ = true;
  retired_ = {};
  for (const auto& [key, one] : living_) abandon(one->earlier);
}

}  // namespace laptime::detail
