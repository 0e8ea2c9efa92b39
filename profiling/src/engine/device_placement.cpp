#include "engine/device_placement.hpp"

#include <algorithm>
#include <limits>

namespace laptime::detail {
namespace {

// Twice what cheap crystals differ by.
constexpr double largest_drift = 200e-6;
// Over a longer span, drift could exceed what its start says about the epoch's offset.
constexpr std::int64_t longest_trusted_span_ns = 1'000'000'000;

/// The host time of each epoch's anchor.
std::vector<std::int64_t> place_epochs(const std::vector<TimelineLog::DeviceSpan>& device_spans,
                                       const std::vector<std::int64_t>& gaps_ns,
                                       const std::vector<Timeline::Span>& spans) {
  std::vector<std::int64_t> anchors(gaps_ns.size(), 0);
  for (const TimelineLog::DeviceSpan& device : device_spans) {
    const Timeline::Span& span = spans[device.span];
    std::int64_t earliest_end = span.host_end_ns;
    if (device.duration_ns < longest_trusted_span_ns) {
      earliest_end = std::max(earliest_end, span.host_begin_ns + device.duration_ns);
    }
    anchors[device.epoch] = std::max(anchors[device.epoch], earliest_end - device.end_ns);
  }
  // That earliest time is right unless the stream was behind throughout the epoch. Then the chain
  // from the last anchor comes out later, and by more than drift can explain.
  double possible_drift_ns = 0;
  for (std::size_t epoch = 1; epoch < anchors.size(); ++epoch) {
    const std::int64_t chained = anchors[epoch - 1] + gaps_ns[epoch];
    possible_drift_ns += largest_drift * static_cast<double>(gaps_ns[epoch]);
    if (gaps_ns[epoch] >= 0 && static_cast<double>(chained - anchors[epoch]) > possible_drift_ns) {
      anchors[epoch] = chained;
    } else {
      possible_drift_ns = 0;
    }
  }
  return anchors;
}

struct Edge {
  std::int64_t* device_ns;
  std::int64_t recorded_ns;
};

/// Every begin and end in the order in which they entered the stream.
std::vector<Edge> edges_in_stream_order(const TimelineLog::Track& track,
                                        const std::vector<std::uint32_t>& depths,
                                        std::vector<Timeline::Span>& spans) {
  std::vector<Edge> edges;
  std::vector<std::size_t> open;
  const auto close_while = [&](auto has_ended) {
    for (; !open.empty() && has_ended(open.back()); open.pop_back()) {
      edges.push_back({&spans[open.back()].device_end_ns, spans[open.back()].host_end_ns});
    }
  };
  std::vector<std::size_t> slots;
  for (const TimelineLog::DeviceSpan& device : track.spans) slots.push_back(device.span);
  std::sort(slots.begin(), slots.end());
  for (const std::size_t slot : slots) {
    close_while([&](std::size_t earlier) {
      return depths[earlier] >= depths[slot] ||
             spans[earlier].host_end_ns < spans[slot].host_end_ns;
    });
    edges.push_back({&spans[slot].device_begin_ns, spans[slot].host_begin_ns});
    open.push_back(slot);
  }
  close_while([](std::size_t) { return true; });
  return edges;
}

}  // namespace

void place_on_host_clock(const TimelineLog::Track& track, const std::vector<std::uint32_t>& depths,
                         std::vector<Timeline::Span>& spans) {
  const std::vector<std::int64_t> anchors = place_epochs(track.spans, track.epoch_gaps_ns, spans);
  for (const TimelineLog::DeviceSpan& device : track.spans) {
    Timeline::Span& span = spans[device.span];
    span.device_end_ns = anchors[device.epoch] + device.end_ns;
    span.device_begin_ns = span.device_end_ns - device.duration_ns;
  }

  // The start of a long span has drifted most, so it gives way to its neighbours, not they to it.
  const std::vector<Edge> edges = edges_in_stream_order(track, depths, spans);
  std::int64_t next = std::numeric_limits<std::int64_t>::max();
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    next = *edge->device_ns = std::min(*edge->device_ns, next);
  }
  std::int64_t previous = 0;
  for (const Edge& edge : edges) {
    previous = *edge.device_ns = std::max({*edge.device_ns, edge.recorded_ns, previous});
  }
}

}  // namespace laptime::detail
