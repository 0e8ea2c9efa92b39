#include "arguments.hpp"
#include "executor.hpp"
#include "handles.hpp"
#include "program_copy.hpp"

namespace laptime::bindings {
namespace {

// Unlike executors, threads do not remember lanes: the look-up is cheap beside a device event.
constexpr handles::Of<Lane> living_lanes("lane");

void push_on_lane(laptime_lane handle, std::string_view name) noexcept {
  const std::shared_ptr<Lane> lane = living_lanes.find(handle.id);
  if (lane == nullptr) return;
  program_copy::align_tokens();
  ignoring_errors([&] { lane->push_region(name); });
}

}  // namespace
}  // namespace laptime::bindings

using namespace laptime::bindings;

laptime_status laptime_lane_create(laptime_lane* lane, laptime_executor executor, const char* name,
                                   void* stream) {
  return with_status(__func__, [&] {
    laptime_lane& handle = cleared(lane, "lane");
    const std::shared_ptr<Executor> owner = executor_of(executor);
    if (!owner->gpu) throw laptime::InputError("a host executor has no streams, so no lanes");
    handle.id = living_lanes.add(std::make_shared<laptime::Lane>(
        owner->profiler.lane(not_null(name, "name"), owner->gpu->make_lane_clock(stream))));
  });
}

laptime_status laptime_lane_close(laptime_lane lane) {
  return with_status(__func__, [&] { living_lanes.get(lane.id)->close(); });
}

laptime_status laptime_lane_destroy(laptime_lane lane) {
  return with_status(__func__, [&] { living_lanes.remove(lane.id); });
}

void laptime_lane_push(laptime_lane lane, const char* name) { push_on_lane(lane, name_of(name)); }

void laptime_lane_push_padded(laptime_lane lane, const char* name, size_t length) {
  push_on_lane(lane, unpadded(name, length));
}

void laptime_lane_pop(laptime_lane lane) {
  if (const std::shared_ptr<laptime::Lane> found = living_lanes.find(lane.id)) found->pop_region();
}

laptime_status laptime_wait_for(laptime_executor executor, laptime_lane lane) {
  return with_status(__func__, [&] {
    const std::shared_ptr<Executor> owner = executor_of(executor);
    owner->profiler.wait_for(*living_lanes.get(lane.id));
  });
}
