// A random sample gives the total and its standard error, but cannot know of a rare long call that
// it missed. The gaps between timed calls hold every call, so such a call makes them uneven.

#include "engine/untimed_calls.hpp"

#include <cmath>

namespace laptime::detail {
namespace {

constexpr double standard_errors = 3;
// A smaller sample does not tell its own standard error.
constexpr double fewest_samples = 8;
// Both follow from letting the bound fail in 2% of runs. A sample that should meet four calls of
// some kind meets none that often (e to the power -4). And if 2% of the calls are unseen, the run's
// longest call is among them that often.
constexpr double missed_samples = 4;
constexpr double largest_unseen_share = 0.02;
// Where long calls recur within a gap, gaps differ only by one such call more or less. The gaps'
// standard deviation is then that call's length divided by the root of 6.
constexpr double recurring_call_in_deviations = 2.5;

/// Allows for calls of a kind that the sample never met. `jitter` is the variance that it
/// found in ordinary calls.
void widen_by_gaps(UntimedCalls& untimed, const Gaps& gaps, double sample_size, double jitter) {
  const double calls = untimed.calls;
  const double mean = untimed.total / calls;
  const double pace = gaps.time / gaps.stride_calls();
  const double deviation =
      std::sqrt(std::max(gaps.variance() - jitter * gaps.stride_calls() / gaps.count, 0.0));
  const double missed_calls = missed_samples * calls / sample_size;
  // The gaps hold all calls, so this standard error is right even if the sample met no long one.
  const double uneven = deviation * std::hypot(standard_errors * std::sqrt(calls),
                                               recurring_call_in_deviations * missed_calls);
  // That overstates one very long call. All long calls together added at most the time by which the
  // run was slower than it would have been at the pace of its fastest gap.
  const double lost = (pace - gaps.fastest_pace) * (calls + gaps.count);
  const double slack = std::max(pace - mean, 0.0) * gaps.length_with_slack / gaps.length;
  const double trailing = gaps.trailing_length - pace * gaps.trailing_calls;
  untimed.unexplained =
      std::hypot(std::min(uneven, lost), missed_calls * slack) + std::max(trailing, 0.0);
  // Short calls that were missed took no less than nothing.
  untimed.below = std::hypot(untimed.below, std::min(uneven, missed_calls * mean));
}

}  // namespace

UntimedCalls estimate_untimed(double calls, const DurationSums& timed,
                              const WeightedSamples& samples, const Gaps& gaps) {
  const bool is_sampled = samples.weight > 0;
  const double sample_size =
      is_sampled ? samples.weight * samples.weight / samples.squared_weight : 0;
  const double mean = is_sampled ? samples.sum / samples.weight : timed.later_mean();
  const double correction = is_sampled ? samples.corrections / samples.weight : 0;
  const double to_shortest =
      std::max(mean + correction - static_cast<double>(timed.later_min), 0.0);
  const double to_longest = std::max(static_cast<double>(timed.later_max) - mean, 0.0);
  // Calls in no known gap: their spans are still unread, or no event has followed them.
  const double unseen = std::max(calls - gaps.skipped_calls - gaps.trailing_calls, 0.0);
  const double most = gaps.length + gaps.trailing_length;

  UntimedCalls untimed{calls, calls * mean, calls * to_shortest, calls * to_longest, 0};
  if (sample_size >= fewest_samples && gaps.count >= fewest_samples && gaps.length > 0) {
    const double variance = std::max(samples.squared_sum / samples.weight - mean * mean, 0.0);
    // Taking 2 off the size makes up for how little a small sample knows of its variance.
    const double error =
        standard_errors * std::sqrt(variance / (sample_size - 2) + variance / calls);
    untimed.below = calls * std::min(error, to_shortest) + unseen * to_shortest;
    untimed.above = calls * (error + correction) + unseen * to_longest;
    // Jitter goes both ways, unlike outliers. The factor allows for a sample that saw too little.
    const double both_ways = std::min(to_shortest, to_longest);
    widen_by_gaps(untimed, gaps, sample_size, std::min(both_ways * both_ways, 3 * variance));
  } else {
    untimed.below += std::clamp(gaps.slowest_pace * (calls - unseen) - most, 0.0, untimed.total);
    untimed.unexplained = most;
  }

  if (unseen > largest_unseen_share * (calls + static_cast<double>(timed.count))) {
    untimed.unexplained = std::numeric_limits<double>::infinity();
  } else if (unseen == 0) {
    // The calls took no longer than the gaps that hold them, less our own share of those.
    const double excess = std::max(untimed.total - most, 0.0);
    untimed.total -= excess;
    if (most > 0) untimed.below += gaps.own_cost * untimed.total / most;
    // An estimate that exceeds the gaps shows that timing slows a call. Then the timed calls are
    // too long by as much, and so are the gaps that follow them.
    untimed.below += 2 * excess * static_cast<double>(timed.count) / calls;
    untimed.above = std::min(untimed.above, most - untimed.total);
    untimed.unexplained = std::min(untimed.unexplained, most - untimed.total - untimed.above);
  }
  // The timed calls keep the cost of timing them. One call more keeps the bound from being 0, which
  // stands for no bound.
  untimed.below += static_cast<double>(timed.count) * correction + std::max(mean, 1.0);
  return untimed;
}

}  // namespace laptime::detail
