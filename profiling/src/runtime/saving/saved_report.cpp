#include "runtime/saving/saved_report.hpp"

#include <algorithm>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "model/figures.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/complain.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime::detail {
namespace {

using Kind = Occasion::Kind;

/// The regions matter more than the timeline, and take far less memory.
ExecutorProfile last_snapshot(ProfilerState& profiler) {
  try {
    return kernel_sums::snapshot(profiler, {});
  } catch (const std::bad_alloc&) {
    ExecutorProfile executor = kernel_sums::snapshot(profiler, {false, true, {}, nullptr});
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
  const Patience patience = Saver::patience();
  for (const auto& one : living) {
    totals.add(kernel_sums::snapshot(*one->profiler,
                                     {with_timelines, occasion.has_read_device, patience,
                                      occasion.is_on_saving_thread ? &one->earlier : nullptr}));
  }
  for (ExecutorProfile& executor : std::move(totals).merged()) {
    if (executor.label == process_label && !has_recorded(executor)) continue;
    profile.executors.push_back(std::move(executor));
  }
  Runtime::instance().describe_process(profile, launch_, occasion.ended);
  return profile;
}

bool SavedReport::has_timeline() const {
  const Runtime::Change change;
  return retired_.has_timeline() ||
         std::any_of(living_.begin(), living_.end(),
                     [](const auto& one) { return one.second->profiler->has_kept_timeline(); });
}

/// Streams come last, since one that nobody reads would hold up the files.
template <class IsDue>
bool SavedReport::write(const Profile& profile, const Occasion& occasion, IsDue is_due) {
  const bool is_empty =
      std::none_of(profile.executors.begin(), profile.executors.end(), has_recorded);
  bool is_complete = true;
  for (const bool streams : {false, true}) {
    for (const Destination& destination : destinations_) {
      if (destination.is_stream() != streams || !is_due(destination)) continue;
      if (is_empty && (is_inherited_ || !destination.is_owned())) continue;
      try {
        destination.save(profile);
      } catch (const std::exception& error) {
        complain_once(error, occasion);
        is_complete = false;
      }
    }
  }
  return is_complete;
}

bool SavedReport::gather_and_write(const Occasion& occasion) {
  const auto is_brief = [](const Destination& one) { return !one.is_stream() && !one.is_trace(); };
  const auto always = [](const Destination& /*one*/) { return true; };
  const Profile regions = gather(occasion, false);
  if (occasion.kind == Kind::interval) return write(regions, occasion, is_brief);
  if (!has_timeline()) return write(regions, occasion, always);
  // A timeline can take seconds and much memory, and a dying job may have neither. So the regions
  // are first saved without it.
  write(regions, occasion, is_brief);
  try {
    return write(gather(occasion, true), occasion, always);
  } catch (const std::bad_alloc&) {
    complain(subject_, "there is not enough memory to save the timeline");
    write(regions, occasion, [](const Destination& one) { return one.is_stream(); });
    return false;
  }
}

bool SavedReport::save(const Occasion& occasion) noexcept {
  const KeptCallerState kept;
  // A thread that a signal has stopped in mid-save will never write, so it need not be waited for.
  const Lock::Reading saving(saving_lock_, {Patience{}.until, Saver::patience().is_stopped});
  if (!has_names_ || has_ended_) return false;
  if (occasion.kind == Kind::interval && !saves_at_intervals_) return false;
  bool is_complete = false;
  try {
    is_complete = gather_and_write(occasion);
  } catch (const std::exception& error) {
    complain_once(error, occasion);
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
  next_interval.reset();
  is_inherited_ = true;
  has_names_ = false;
  has_lost_regions_ = has_complained_ = false;
  if (options_.exact_names) has_ended_ = true;
  retired_ = {};
  for (const auto& [key, one] : living_) abandon(one->earlier);
}

}  // namespace laptime::detail
