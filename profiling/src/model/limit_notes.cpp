#include "model/limit_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

using Limit = Rates::Limit;

using Shown = std::vector<const Row*>;

/// The first rates to which `applies`, or null.
template <class Applies>
const Rates* find_rates(const Shown& shown, Applies applies) {
  for (const Row* row : shown) {
    if (row->rates && applies(*row->rates)) return &*row->rates;
  }
  return nullptr;
}

const char* why_beaten(Limit limit, bool on_device) {
  switch (limit) {
    case Limit::memory:
      return "part of the data came from cache";
    case Limit::cache:
      return "the data was in a nearer cache";
    case Limit::link:
      return "the copy returned before it was complete";
    default:
      return on_device ? "tensor or matrix cores did the work"
                       : "more threads or a matrix unit did the work";
  }
}

void add_notes_on_peaks(std::vector<std::string>& notes, const Section& section,
                        const Shown& shown) {
  std::string peaks;
  std::vector<std::string> beaten;
  for (const Limit limit : {Limit::memory, Limit::cache, Limit::link, Limit::fp64, Limit::fp32}) {
    const auto is_against = [&](const Rates& one) { return one.limit == limit && one.peak > 0; };
    const Rates* rates = find_rates(shown, is_against);
    if (rates == nullptr) continue;
    peaks +=
        fmt::format("{}{} {}", peaks.empty() ? "" : ", ", limit_name(limit), describe_peak(*rates));
    if (find_rates(shown, [&](const Rates& one) { return is_against(one) && one.beats_peak; })) {
      beaten.push_back(
          fmt::format(">{}: beats the measured peak, so has no share: {}, the probe read low, or "
                      "too much work is declared.{}",
                      limit_name(limit), why_beaten(limit, section.on_device),
                      section.on_device && rates->is_set_against_arithmetic()
                          ? " Nor has any other region a share of that peak."
                          : ""));
    }
  }
  if (peaks.empty()) return;
  const int threads = section.summary.hardware.gflops.threads;
  notes.push_back(fmt::format("Peak: of the limit named, as measured{}: {}.",
                              threads > 0 ? " for " + counted(threads, "thread") : "", peaks));
  notes.insert(notes.end(), beaten.begin(), beaten.end());
}

}  // namespace

void add_limit_notes(std::vector<std::string>& notes, const Section& section, const Shown& shown) {
  const HardwareLimits& hardware = section.summary.hardware;
  const auto note_if_any = [&](auto applies, std::string note) {
    if (find_rates(shown, applies) != nullptr) notes.push_back(std::move(note));
  };
  add_notes_on_peaks(notes, section, shown);
  note_if_any(
      [&](const Rates& rates) { return hardware.unsteady_low_gbs > 0 && rates.peak > 0; },
      fmt::format("The bandwidth probe was unsteady, from {} to {} GB/s, so Peak may read high. "
                  "Measure again (laptime devices) when the machine is quiet.",
                  format_number(hardware.unsteady_low_gbs), format_number(hardware.bandwidth_gbs)));
  const std::string cache = format_bytes(hardware.cache_bytes);
  note_if_any(
      [](const Rates& rates) { return rates.limit == Limit::cache && rates.has_share(); },
      fmt::format("cache: beats memory's {} GB/s, and a call's data fits in {}.{}",
                  format_number(hardware.bandwidth_gbs), cache,
                  section.on_device
                      ? ""
                      : " The peak is the second level's, which larger data cannot reach."));
  note_if_any(
      [](const Rates& rates) { return rates.limit == Limit::cache && rates.peak <= 0; },
      fmt::format(
          "in cache: beats memory's {} GB/s from the {} cache, whose bandwidth was not measured.",
          format_number(hardware.bandwidth_gbs), cache));
  note_if_any(
      [](const Rates& rates) { return rates.limit == Limit::memory && rates.may_fit_cache; },
      fmt::format(
          "c: the data may fit in the {} cache; if calls reuse it, memory is not their limit.",
          cache));
  note_if_any(
      [&](const Rates& rates) {
        return section.on_device && rates.is_set_against_arithmetic() && rates.has_share();
      },
      "The arithmetic peaks are without tensor or matrix cores, which may reach more.");
  note_if_any(
      [&](const Rates& rates) {
        return rates.limit == Limit::unknown && rates.gflops > 0 && hardware.bandwidth_gbs > 0 &&
               !section.has_both_clocks();
      },
      "No Peak where arithmetic may be the limit, but the precision or its peak is not known.");
  note_if_any(
      [](const Rates& rates) { return rates.limit == Limit::per_thread; },
      "/thread: several threads ran the region; its rates are per thread, so have no peak.");
}

}  // namespace laptime::detail
